// Mounts that are the application's own async functions.

import { setTimeout as sleep } from 'node:timers/promises'
import { createSandbox, replay, restoreSandbox } from 'sandkeep'
import { expect, onTestFinished, test, vi } from 'vitest'
import { approveAll, deferred, inProcess, key, shell } from '../support/helpers'

/** A source over files by path, which notes what is read. */
function bucket(files: Record<string, string | Uint8Array>) {
  const reads: string[] = []
  const below = (path: string) =>
    Object.keys(files).flatMap((name) =>
      path === '' ? name : name.startsWith(`${path}/`) ? name.slice(path.length + 1) : [],
    )
  return {
    reads,
    async stat(path) {
      if (Object.hasOwn(files, path)) return { type: 'file' as const, size: files[path].length }
      return below(path).length > 0 ? { type: 'directory' as const } : undefined
    },
    readdir: async (path) => [...new Set(below(path).map((name) => name.split('/')[0]))],
    readFile: async (path) => (reads.push(path), await sleep(1), files[path]),
  }
}

function warnings() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
  onTestFinished(() => spy.mockRestore())
  return () => spy.mock.calls.map(([message]) => message).join('\n')
}

const never = () => new Promise<never>(() => {})

test('only what a script opens is read, once in a run, and afresh in the next', async () => {
  const files = { 'a.md': 'één\n', 'big/data': Buffer.alloc(5 << 20, 'x\n'), unread: '' }
  const source = bucket(files)
  const sandbox = createSandbox({ mounts: { '/docs': source }, cwd: '/docs/big' })
  const { output } = await sandbox.run('find /docs -type f; cat ../a.md; grep -c x data; cat ../a.md nothing', shell)
  expect(output).toContain('/docs/a.md\n/docs/big/data\n/docs/unread\néén\n2621440\néén\ncat: nothing: No such file')
  expect(source.reads).toEqual(['a.md', 'big/data'])
  files['a.md'] = 'twéé'
  expect((await sandbox.run('return fs.readFileSync("/docs/a.md", "utf8")')).value).toBe('twéé')
  expect(await sandbox.fs.readFile('/docs/a.md', 'utf8')).toBe('twéé')
  expect(sandbox.describe()).toContain('Mounted data: /docs.')
})

test('changes go to the overlay, and show in diff, forks and delegates', async () => {
  const sandbox = createSandbox({ mounts: { '/docs': bucket({ a: 'a\n', b: 'b\n' }) }, files: { '/docs/c': 'c\n' } })
  await sandbox.run('echo more >> /docs/a', shell)
  expect(await sandbox.diff('/docs')).toContain('@@ -1 +1,2 @@\n a\n+more\n')
  for (const other of [await sandbox.fork(), sandbox.delegate({ inheritFiles: true })]) {
    expect((await other.run('cat /docs/*', shell)).output).toBe('a\nmore\nb\nc\n')
  }
})

test('a recording replays without the source', async () => {
  const source = bucket({ a: 'a\n' })
  const sandbox = createSandbox({ mounts: { '/docs': source }, record: true })
  await sandbox.run('cat /docs/*', shell)
  expect((await replay(await sandbox.recording()))[0].output).toBe('a\n')
  expect(source.reads).toEqual(['a'])
})

test('a paused run goes on with the source, and a restore that lacks it says so', async () => {
  const warned = warnings()
  const tools = { pay: { needsApproval: true, execute: () => 'paid' } }
  const mounts = { '/docs': bucket({ a: 'a\n', b: 'b\n' }) }
  const sandbox = createSandbox({ tools, mounts })
  const idle = await sandbox.snapshot({ key })
  const paused = await sandbox.run('cat /docs/a; tool pay; cat /docs/b', shell)
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, tools, mounts })
  expect([restored.notRestored, (await restored.resume(approveAll(paused))).output]).toEqual([[], 'a\npaid\nb\n'])

  for (const options of [{}, { mounts: {} }]) {
    const lacking = await restoreSandbox(idle, { key, ...options })
    expect(lacking.notRestored).toEqual([expect.stringContaining('the source that was mounted at /docs')])
    expect(await lacking.run('cat /docs/a', shell)).toMatchObject({
      exitCode: 1,
      output: expect.stringContaining('Lost when'),
    })
  }
  expect(warned()).toContain('restored without the source')
})

test.each([
  ['readFile', () => Promise.reject(new Error('key 123 was refused')), 'EIO', 'key 123 was refused'],
  ['readFile', () => 42, 'EIO', "readFile's result must be a string or bytes"],
  ['readFile', () => Promise.reject(Object.assign(new Error('gone'), { code: 'ENOENT' })), 'ENOENT', ''],
  ['stat', () => ({ type: 'file' }), 'EIO', 'stat must give'],
  ['stat', () => ({ type: 'file', size: 2 ** 40 }), 'ENOSPC', ''],
  ['readdir', () => ['sub/a'], 'EIO', 'without slashes'],
])('a faulty %s gives the script an error, and the application the reason', async (method, faulty, code, reason) => {
  const warned = warnings()
  const sandbox = createSandbox({ mounts: { '/docs': { ...bucket({ a: 'a' }), [method]: faulty } } })
  const { error } = await sandbox.run('fs.readdirSync("/docs"); fs.readFileSync("/docs/a")')
  expect(error.message).toContain(code)
  expect(error.message).not.toContain('123')
  expect(warned()).toContain(reason)
})

test('sources that hang block no other sandbox, and end with an abort or the timeout', async () => {
  warnings()
  const count = 40
  const controller = new AbortController()
  let waiting = deferred()
  const hanging = { ...bucket({ a: 'a' }), readFile: () => (waiting.resolve(), never()) }
  const crowd = Array.from({ length: count }, () => createSandbox({ mounts: { '/docs': hanging } }))
  const script = 'for (;;) try { fs.readFileSync("/docs/a") } catch {}'
  await Promise.all(crowd.map((sandbox) => sandbox.fs.readdir('.')))
  const runs = []
  for (const [index, sandbox] of crowd.entries()) {
    waiting = deferred()
    runs.push(sandbox.run(script, index % 5 ? {} : { signal: controller.signal }))
    await waiting.promise
  }
  expect((await createSandbox().run('return 1')).value).toBe(1)
  controller.abort()
  await Promise.all(crowd.filter((_, index) => index % 5).map((sandbox) => sandbox.dispose()))
  expect(new Set((await Promise.all(runs)).map(({ error }) => error.code))).toEqual(new Set(['ABORTED']))
  expect((await crowd[0].run(script, { limits: { timeoutMs: 200 } })).error.code).toBe('TIMEOUT')
})

test('a source that refers to its sandbox keeps neither that nor the process alive', async () => {
  const printed = await inProcess(
    `import { createSandbox } from 'sandkeep'
     const weak = await (async () => {
       const sandbox = createSandbox({ mounts: { '/docs': { stat: () => undefined, readdir: () => [sandbox.id], readFile: () => '' } } })
       await sandbox.run('fs.readdirSync("/docs")')
       return new WeakRef(sandbox)
     })()
     for (let round = 0; round < 20; round++) await new Promise((resolve) => setTimeout(resolve, 5)), gc()
     console.log(weak.deref() === undefined)`,
    ['--expose-gc'],
  )
  expect(printed).toBe('true')
})

test('a mount that is neither a folder nor a source is refused', () => {
  expect(() => createSandbox({ mounts: { '/docs': { stat: never } as never } })).toThrow('stat, readdir and readFile')
})
