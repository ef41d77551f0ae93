// Writes samples of the stored formats with the current build: node scripts/samples.mjs NAME
// `__test__/durable/samples.test.ts` opens every set of them, for ever.

import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { key, sampleOptions } from '../__test__/durable/sample-options.mjs'
import { root } from './programs.mjs'

const folder = join(root, '__test__/durable/samples', process.argv[2])
// This fails if the folder exists, because a sample must never be remade.
mkdirSync(folder)
const save = (name, bytes) => writeFileSync(join(folder, name), bytes)
const shell = { language: 'shell' }

async function prepared(options) {
  const sandbox = createSandbox({
    ...sampleOptions(),
    files: { 'a.txt': 'a\n', 'b.bin': new Uint8Array([0, 255]) },
    env: { WHO: 'me' },
    ...options,
  })
  await sandbox.run(
    'mkdir sub; ln -s ../a.txt sub/link; cd sub; declare -A ages=([x]=1); greet() { echo "$1 $WHO ${ages[x]}"; }',
    shell,
  )
  await sandbox.run(`class Cart { constructor(items) { this.items = items } get size() { return this.items.size } }
    const cart = new Cart(new Map([['a', 2n]]))
    const since = new Date(0)
    function cents(dollars) { return dollars * 100 }
    const next = ((n) => () => ++n)(0)
    await look({})`)
  return sandbox
}

async function saveSnapshot(name, code, options) {
  const sandbox = await prepared()
  if (code) await sandbox.run(code, options)
  save(name, await sandbox.snapshot({ key }))
}

const PAYMENT = `const add = ((sum) => (n) => (sum += n))(1)
  await new Promise((resolve) => setTimeout(resolve, 5))
  const [seen, paid] = await Promise.all([look({ n: add(1) }), pay({ cents: cents(42), at: Date.now(), nonce: crypto.randomUUID() })])
  return [seen.n, paid.cents, add(1), cart.size]`

await saveSnapshot('idle.snapshot')
await saveSnapshot('paused-javascript.snapshot', PAYMENT)
await saveSnapshot(
  'paused-shell.snapshot',
  'greet hi; seq 2 | while read n; do tool pay --cents $n; done | jq .cents > paid; cat paid',
  shell,
)
await saveSnapshot('needs-closure.snapshot', 'await look({ n: next() }); await pay({ cents: 1 })')

const recorded = await prepared({ record: true })
const { pending } = await recorded.run(PAYMENT)
await recorded.resume({ [pending[0].id]: true })
await recorded.run('for (;;) {}', { limits: { cpuMs: 20 } })
await recorded.run('greet bye', shell)
save('payment.recording', await recorded.recording())

// A fork's recording starts from its parent's memory, whose closure no other build can take over.
const fork = await (await prepared({ record: true })).fork()
await fork.run('await look({ n: next() })')
save('needs-closure.recording', await fork.recording())
