import { setTimeout } from 'node:timers/promises'
import { createSandbox, replay, restoreSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { seededRandom } from '../../examples/sales.mjs'
import { approveAll, key } from '../support/helpers'

// `steady` statements give the same result however long anything takes; `racy` ones need not.
const GRAMMARS = {
  javascript: {
    start: 'let sum = 0; const add = ((count) => (n) => (sum += n * ++count))(0); fs.writeFileSync("log", "")',
    end: 'return [sum, fs.readFileSync("log", "utf8")]',
    steady: [
      (n) => `add(await work({ n: ${n} }))`,
      (n) => `for (const n of await Promise.all([1, 2, 3].map((i) => work({ n: ${n} + i })))) add(n)`,
      (n) => `try { await work({ n: -${n + 1} }) } catch (error) { console.log(error.code) } finally { add(1) }`,
      (n) => `await Promise.all([new Promise((r) => setTimeout(r, ${n % 4})), work({ n: sum % 7 })])`,
      () => 'fs.appendFileSync("log", sum + ","); console.error(sum)',
      (n, inner) => `for (let i = 0; i < ${1 + (n % 2)}; i++) { ${inner()} }`,
    ],
    racy: [
      (n) => `add(await Promise.race([work({ n: ${n} }), work({ n: 1 }), new Promise((r) => setTimeout(r, 2, 5))]))`,
      (n) => `work({ n: ${n} }).then(console.log)`,
      (n) => `setTimeout(() => console.log(performance.now()), ${n % 5})`,
      () => 'console.log(Date.now(), Math.random())',
    ],
  },
  shell: {
    start: 'sum=0; add() { sum=$((sum * 3 % 1000 + $1)); }; : > log',
    end: 'wait; echo $sum; cat log',
    steady: [
      (n) => `add $(tool work --n ${n})`,
      (n) => `seq ${1 + (n % 3)} | while read n; do tool work --n $n; done | sort -rn >> log`,
      (n) => `tool work --n ${n} > a & tool work --n $sum > b; wait; cat a b`,
      (n) => `tool work --n=-${n + 1} || add 1`,
      (n, inner) => `for i in $(seq ${1 + (n % 2)}); do ${inner()}; done`,
    ],
    racy: [
      (n) => `{ tool work --n ${n} & }`,
      () => 'seq 3 | xargs -P 3 -n 1 tool work --n',
      () => 'echo $RANDOM $(date +%s%N) $(shuf -i 1-99 -n 1)',
      (n) => `{ (sleep 0.00${n % 5}; echo late) & }`,
    ],
  },
}

function generate(seed, kinds) {
  const random = seededRandom(Math.imul(seed, 0x9e3779b1))
  const language = seed % 2 === 0 ? 'javascript' : 'shell'
  const grammar = GRAMMARS[language]
  const choices = kinds.flatMap((kind) => grammar[kind])
  const statement = () => choices[random(choices.length)](random(50), statement)
  const code = [grammar.start, ...Array.from({ length: 6 }, statement), grammar.end].join(';\n')
  const effects = []
  const work = async ({ n }) => {
    effects.push(n)
    await setTimeout(random(4))
    if (n < 0) throw new Error('negative')
    return n * 2
  }
  return { code, language, tools: { work }, effects }
}

const seeds = Array.from({ length: 30 }, (_, index) => index + 1)

test.each(seeds)('random script %i replays identically', async (seed) => {
  const { code, language, tools } = generate(seed, ['steady', 'racy'])
  const sandbox = createSandbox({ tools, record: true })
  const results = [await sandbox.run(code, { language }), await sandbox.run(code, { language })]
  expect(results[0].status, results[0].output).toBe('ok')
  expect(await replay(await sandbox.recording())).toEqual(results)
})

test.each(seeds)('random script %i ends alike when it is paused and restored at every call', async (seed) => {
  const essence = ({ stats: _stats, calls, ...result }, effects) => ({
    ...result,
    calls: calls.map(({ input, status }) => `${input.n} ${status}`).toSorted(),
    effects: effects.toSorted(),
  })
  const plain = generate(seed, ['steady'])
  const expected = await createSandbox({ tools: plain.tools }).run(plain.code, { language: plain.language })
  expect(expected.status, expected.output).toBe('ok')
  expect(expected.stderr).not.toContain('not found')

  const { code, language, tools, effects } = generate(seed, ['steady'])
  const options = { tools, capabilities: [{ pattern: '**', approval: true }] }
  let sandbox = createSandbox(options)
  let result = await sandbox.run(code, { language })
  while (result.status === 'paused') {
    const bytes = await sandbox.snapshot({ key })
    await sandbox.dispose()
    sandbox = await restoreSandbox(bytes, { key, ...options })
    result = await sandbox.resume(approveAll(result))
  }
  expect(essence(result, effects)).toEqual(essence(expected, plain.effects))
})
