// What one host has stored or locked, the other can use.

import { join } from 'node:path'
import { expect, test } from 'vitest'
import { inProcess, key, temporaryFolder } from '../support/helpers'

const PRELUDE = `import { readFileSync, writeFileSync } from 'node:fs'
  import { createFileStore, createSandbox, replay, restoreSandbox } from 'sandkeep'
  const { FOLDER } = process.env
  const key = ${JSON.stringify(key)}
  const budgetStore = createFileStore(FOLDER + '/store')
  const options = { tools: { look: ({ n }) => n * 2, pay: { needsApproval: true, execute: () => 'paid' } }, budgetStore }
`

/** A generator in mid-course and a closure survive only if the memory itself is restored. */
const STORE = `${PRELUDE}
  const sandbox = createSandbox({ ...options, record: true })
  const results = [
    await sandbox.run('const counter = (function* () { for (let n = 1; ; n++) yield n })(); counter.next(); return [Math.random(), Date.now(), crypto.randomUUID(), await look({ n: 2 })]'),
    await sandbox.run('name=$RANDOM; seq 50000 > numbers; date +%N; sort -rn numbers | head -1', { language: 'shell' }),
    await sandbox.run('for (;;) fs.writeFileSync("last", String(Math.random()))', { limits: { cpuMs: 30 } }),
    await sandbox.run('const last = fs.readFileSync("last", "utf8"); console.log(last); return [await pay(), counter.next().value, last]'),
  ]
  writeFileSync(FOLDER + '/snapshot', await sandbox.snapshot({ key }))
  writeFileSync(FOLDER + '/recording', await sandbox.recording())
  console.log(JSON.stringify(results.map(({ output }) => output)))`

const OPEN = `${PRELUDE}
  const replayed = await replay(readFileSync(FOLDER + '/recording'))
  const sandbox = await restoreSandbox(readFileSync(FOLDER + '/snapshot'), { ...options, key })
  const { value } = await sandbox.resume({ [replayed.at(-1).pending[0].id]: true })
  const { stdout } = await sandbox.run('wc -l < numbers', { language: 'shell' })
  console.log(JSON.stringify({ outputs: replayed.map(({ output }) => output), lost: sandbox.notRestored, value, stdout }))`

test.each([
  ['addon', 'wasm'],
  ['wasm', 'addon'],
])('a snapshot and a recording move exactly from %s to %s', async (from, to) => {
  const FOLDER = temporaryFolder()
  const outputs = JSON.parse(await inProcess(STORE, [], { FOLDER, SANDKEEP_HOST: from }))
  expect(outputs[2]).toContain('CPU_LIMIT')
  expect(JSON.parse(await inProcess(OPEN, [], { FOLDER, SANDKEEP_HOST: to }))).toEqual({
    outputs,
    lost: [],
    value: ['paid', 2, outputs[3].split('\n')[0]],
    stdout: '50000\n',
  })
})

test('processes on both hosts spend one budget in one file store', async () => {
  const FOLDER = temporaryFolder()
  const source = `import { createFileStore, createSandbox } from 'sandkeep'
    const sandbox = createSandbox({
      tools: { pay: () => 1 },
      capabilities: [{ pattern: 'pay', maxCalls: 40, budget: { key: 'all' } }],
      budgetStore: createFileStore(process.env.FOLDER),
    })
    console.log((await sandbox.run('let paid = 0; for (let n = 0; n < 30; n++) paid += await pay().catch(() => 0); return paid')).value)`
  const hosts = ['addon', 'wasm', 'wasm']
  const paid = await Promise.all(hosts.map((SANDKEEP_HOST) => inProcess(source, [], { FOLDER, SANDKEEP_HOST })))
  expect(paid.reduce((sum, count) => sum + Number(count), 0)).toBe(40)
})

test("the portable host's lock on a file keeps out the addon, and the other way round", async () => {
  const source = `import { createRequire } from 'node:module'
    const require = createRequire(process.cwd() + '/')
    require('sandkeep').processStats()
    const addon = Object.values(require.cache).find(({ id }) => id.endsWith('.node')).exports
    const portable = require('./npm/wasm/dist/index.cjs').open()
    for (const [first, second] of [[addon, portable], [portable, addon], [portable, portable]]) {
      const held = first.tryLockFile(process.env.LOCK)
      const whileHeld = second.tryLockFile(process.env.LOCK)
      held.release()
      const afterwards = second.tryLockFile(process.env.LOCK)
      console.log(whileHeld, afterwards !== null)
      afterwards.release()
    }`
  const env = { LOCK: join(temporaryFolder(), 'lock'), SANDKEEP_HOST: 'addon' }
  expect(await inProcess(source, [], env)).toBe('null true\nnull true\nnull true')
})
