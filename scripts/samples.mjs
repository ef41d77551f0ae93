// Writes samples of the stored formats with the current build: node scripts/samples.mjs NAME
// `__test__/durable/samples.test.ts` opens every set of them, for ever.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createConversations, createSandbox, restoreSandbox } from 'sandkeep'
import { askThroughAiSdk, fillMount, key, sampleOptions } from '../__test__/durable/sample-options.mjs'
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

const mount = fillMount(mkdtempSync(join(tmpdir(), 'sandkeep-')))
const withFiles = { mounts: { '/data': mount }, files: { 'long.txt': 'A line of a long file.\n'.repeat(10_000) } }

// It has open files, and has been restored once already.
const reader = createSandbox({ ...sampleOptions(), ...withFiles })
await reader.run('ln long.txt same.txt; chmod 600 long.txt; echo mine > /data/own; rm /data/gone', shell)
await reader.run(
  `exec 3< /data/link 4>> log; read -r first <&3; echo before >&4; read -r given; tool pay --cents 1 > /dev/null
  read -r second <&3; echo after >&4; echo $first $second $given; cat log; ls /data; stat -c '%h %a %s' same.txt`,
  { ...shell, stdin: 'given\n' },
)
const again = await restoreSandbox(await reader.snapshot({ key }), { key, ...sampleOptions() })
save('paused-files.snapshot', await again.snapshot({ key }))

// It has every kind of change to files, of answer from a mounted folder, and of failure.
const worker = createSandbox({ ...sampleOptions(), ...withFiles, record: true })
await worker.fs.mkdir('a/b', { recursive: true })
await worker.fs.mkdir('c')
await worker.fs.writeFile('a/b/d', 'written')
await worker.fs.writeFile('c/e', 'removed')
await worker.fs.rm('c/e')
await worker.run('cat a/b/d -; ls -R c; ls /data; cat /data/link; cat /data/missing 2> /dev/null || echo none', {
  ...shell,
  stdin: ' and given\n',
})
await worker.fs.rm('a', { recursive: true })
await worker.run('return [fs.existsSync("a"), await look({ id: 2n ** 64n, data: Uint8Array.of(1, 255) })]')
const asked = await worker.run('return pay({ cents: 1 }).catch((error) => error.code)')
await worker.resume({ [asked.pending[0].id]: false })
await worker.run('new Uint8Array(1e9)')
save('files.recording', await worker.recording())
rmSync(mount, { recursive: true })

const store = new Map()
const messages = [{ role: 'user', content: 'Pay.' }]
const conversations = createConversations(sampleOptions(), { key, store })
await askThroughAiSdk(conversations, messages, 'await look({}); return (await pay({ cents: 700 })).cents')
save('paused-ai-sdk.snapshot', store.get('sample'))
save('paused-ai-sdk.json', `${JSON.stringify(messages, null, 2)}\n`)
