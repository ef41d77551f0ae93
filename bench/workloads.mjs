// The rows of the comparison. `prepare` gives the tool, the files and the right answer; `per` divides the time;
// `isBusy` has other processes spin on every core meanwhile; `rival` is the peer that the ratio is to.

import { setTimeout } from 'node:timers/promises'
import { salesCsv, transactions } from '../examples/sales.mjs'

const echo = { call: async ({ n }) => n }
const slowEcho = { call: ({ n }) => setTimeout(20, n) }
const disputed = (all) => all.filter((each) => each.disputed).reduce((sum, { amount }) => sum + amount, 0)

const AWAITED_CALLS = 'let sum = 0; for (let n = 0; n < 1000; n++) sum += await call({ n }); return sum'

export const workloads = {
  start: {
    title: 'Start Node, import, first result',
    language: 'javascript',
    rival: 'node:vm',
    code: 'return 1 + 1',
    prepare: () => ({ ...echo, answer: 2 }),
  },
  create: {
    title: 'Create, run `return 1+1`, dispose',
    language: 'javascript',
    rival: 'quickjs-emscripten',
    code: 'return 1 + 1',
    prepare: () => ({ ...echo, answer: 2 }),
  },
  calls: {
    title: 'One of 1,000 awaited tool calls',
    language: 'javascript',
    rival: 'isolated-vm',
    per: 1000,
    code: AWAITED_CALLS,
    prepare: () => ({ ...echo, answer: 499_500 }),
  },
  busyCalls: {
    title: 'Such a call with every core busy',
    language: 'javascript',
    rival: 'isolated-vm',
    per: 1000,
    isBusy: true,
    code: AWAITED_CALLS,
    prepare: () => ({ ...echo, answer: 499_500 }),
  },
  parallel: {
    title: '100 parallel calls of 20 ms',
    language: 'javascript',
    rival: 'isolated-vm',
    code: 'return (await Promise.all(Array.from({ length: 100 }, (_, n) => call({ n })))).reduce((a, b) => a + b)',
    prepare: () => ({ ...slowEcho, answer: 4950 }),
  },
  result: {
    title: 'A 5 MB tool result, filtered and summed',
    language: 'javascript',
    rival: 'quickjs-emscripten',
    code: 'return (await call({})).filter((each) => each.disputed).reduce((sum, each) => sum + each.amount, 0)',
    prepare(scale) {
      const all = transactions(48_000 * scale)
      return { call: async () => all, answer: disputed(all) }
    },
  },
  fib: {
    title: '`fib(30)`',
    language: 'javascript',
    rival: 'quickjs-emscripten',
    code: 'function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } return fib(30)',
    prepare: () => ({ ...echo, answer: 832_040 }),
  },
  sort: {
    title: 'Sort 200,000 numbers',
    language: 'javascript',
    rival: 'quickjs-emscripten',
    code: 'const all = Array.from({ length: 200000 }, (_, i) => (i * 7919) % 200000); return all.sort((a, b) => a - b)[12345]',
    prepare: () => ({ ...echo, answer: 12_345 }),
  },
  json: {
    title: '50,000 objects to JSON and back',
    language: 'javascript',
    rival: 'quickjs-emscripten',
    code: 'const all = Array.from({ length: 50000 }, (_, id) => ({ id, name: "item " + id, tags: ["a", "b"], price: id / 4 })); return JSON.parse(JSON.stringify(all))[400].price',
    prepare: () => ({ ...echo, answer: 100 }),
  },
  waiting: {
    title: 'Memory for each of 200 sandboxes that wait on a tool',
    unit: 'KiB',
    language: 'javascript',
    rival: 'quickjs-emscripten',
    code: 'return await call({ n: 1 })',
    prepare: () => ({ ...echo, answer: 1 }),
  },
  awk: {
    title: 'Top 3 products in a 50 MB CSV: `awk \\| sort \\| head`',
    language: 'shell',
    rival: 'native',
    code: `awk -F, 'NR > 1 { r[$3] += $5 * $6 } END { for (p in r) printf "%.2f %s\\n", r[p], p }' sales.csv | sort -rn | head -3`,
    prepare(scale) {
      const { csv, top } = salesCsv(50_000_000 * scale)
      return {
        files: { 'sales.csv': csv },
        answer: top.map(([name, cents]) => `${(cents / 100).toFixed(2)} ${name}\n`).join(''),
      }
    },
  },
  jq: {
    title: '`jq` select and add on 10 MB',
    language: 'shell',
    rival: 'native',
    code: `jq '[.[] | select(.disputed) | .amount] | add' all.json`,
    prepare(scale) {
      const all = transactions(96_000 * scale)
      return { files: { 'all.json': Buffer.from(JSON.stringify(all)) }, answer: `${disputed(all)}\n` }
    },
  },
  grep: {
    title: '`grep -c north` on the 50 MB CSV',
    language: 'shell',
    rival: 'native',
    code: 'grep -c north sales.csv',
    prepare(scale) {
      const { csv } = salesCsv(50_000_000 * scale)
      return { files: { 'sales.csv': csv }, answer: `${csv.toString('latin1').split('north').length - 1}\n` }
    },
  },
  loop: {
    title: 'One of 1,000 tool calls in a `while` loop',
    language: 'shell',
    rival: 'bashkit',
    without: 'native',
    per: 1000,
    code: 'n=0; sum=0; while [ $n -lt 1000 ]; do x=$(tool call --n $n); sum=$((sum + x)); n=$((n + 1)); done; echo $sum',
    prepare: () => ({ ...echo, answer: '499500\n' }),
  },
  jobs: {
    title: '100 background calls of 20 ms, then `wait`',
    language: 'shell',
    rival: 'bashkit',
    without: 'native',
    code: '{ for n in $(seq 100); do tool call --n $n & done; wait; } | wc -l',
    prepare: () => ({ ...slowEcho, answer: '100\n' }),
  },
}
