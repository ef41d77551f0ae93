// What is particular to the portable host on Node: one worker, whose thread and stack all sandboxes share.

import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { expect, onTestFinished, test } from 'vitest'
import { deferred, inProcess, shell, temporaryFolder } from '../support/helpers'

/** Starts an endless loop, and resolves once it is going. */
async function spin(options = {}) {
  const [sandbox, started, controller] = [createSandbox(options), deferred(), new AbortController()]
  const run = sandbox.run('console.log(1); for (;;) {}', {
    onOutput: () => started.resolve(),
    signal: controller.signal,
    limits: { cpuMs: Infinity },
  })
  await started.promise
  return { sandbox, stop: () => (controller.abort(), run) }
}

test('a dead worker fails all that waits by name, and new sandboxes get another', async () => {
  const source = `import { createSandbox, processStats } from 'sandkeep'
    const worker = new Promise((resolve) => process.once('worker', resolve))
    const kill = async () => void (await (await worker).terminate())
    const sandbox = createSandbox({ tools: { kill } })
    const other = createSandbox()
    const failures = [other.run('await new Promise((r) => setTimeout(r, 1e5))'), sandbox.run('await kill()')]
    const explain = (promise) => promise.then(() => 'no failure', ({ code, message }) => code + ' ' + message.split(':')[0])
    const seen = await Promise.all(failures.map(explain))
    seen.push(await explain(sandbox.fs.readdir('.')), await explain(sandbox.delegate({ inheritFiles: true }).run('1')))
    await sandbox.dispose()
    console.log([...new Set(seen)].join(), (await createSandbox().run('return 2')).value, processStats().sandboxes.length)`
  expect(await inProcess(source)).toBe("INTERNAL The portable host's worker has failed, and its sandboxes are lost 2 1")
})

test('file operations reach a script that computes, also under another that does', async () => {
  const lower = await spin({ files: { a: 'first' } })
  const upper = await spin()
  for (const { sandbox } of [lower, upper]) {
    await sandbox.fs.writeFile('b', 'second')
    expect(await sandbox.fs.readFile('b', 'utf8')).toBe('second')
  }
  const results = await Promise.all([lower.stop(), upper.stop()])
  expect(results.map(({ error, stateReset }) => `${error.code} ${stateReset}`)).toEqual(Array(2).fill('ABORTED false'))
})

test("neither another sandbox's computing nor the wait for a source counts against cpuMs", async () => {
  const busy = 'const end = Date.now() + 600; while (Date.now() < end);'
  const readFile = async () => (await createSandbox().run(`${busy} return 'read'`)).value
  const source = { stat: () => ({ type: 'file' as const, size: 4 }), readdir: () => [], readFile }
  const sandbox = createSandbox({ mounts: { '/docs': source }, limits: { cpuMs: 300 } })
  expect((await sandbox.run('cat /docs/a; seq 20000 | tail -1', shell)).output).toBe('read20000\n')
})

test('bytes that could overfill the worker are refused before they reach it', async () => {
  const [sandbox, huge] = [createSandbox({ files: { kept: 'whole' } }), new Uint8Array(2 ** 31 - 1)]
  expect(() => createSandbox({ files: { huge } })).toThrow('has no room')
  await expect(sandbox.fs.writeFile('huge', huge)).rejects.toMatchObject({ code: 'ENOSPC' })
  await expect(sandbox.run('1', { stdin: huge })).rejects.toThrow('has no room')
  expect(await sandbox.fs.readFile('kept', 'utf8')).toBe('whole')
})

test('where a script could not be kept inside a folder, a mount is refused by name, also from a snapshot', async () => {
  const source = `import { createSandbox, restoreSandbox } from 'sandkeep'
    const [mounts, key] = [{ '/data': process.env.FOLDER }, 'k'.repeat(32)]
    const bytes = await createSandbox({ mounts }).snapshot({ key })
    Object.defineProperty(process, 'platform', { value: 'darwin' })
    for (const open of [async () => createSandbox({ mounts }), () => restoreSandbox(bytes, { key, mounts })]) {
      await open().catch(({ code, message }) => console.log(code, message.split(':')[0]))
    }`
  const refusal = 'UNSUPPORTED_PLATFORM The portable host cannot mount a host folder at /data'
  expect(await inProcess(source, [], { FOLDER: temporaryFolder() })).toBe(`${refusal}\n${refusal}`)
})

test.runIf(process.platform === 'linux')('a mounted FIFO is an empty file that cannot be read', async () => {
  const folder = temporaryFolder()
  execFileSync('mkfifo', [join(folder, 'pipe')])
  const { value } = await createSandbox({ mounts: { '/data': folder } }).run(
    'try { fs.readFileSync("/data/pipe") } catch ({ code }) { return [fs.statSync("/data/pipe").size, code] }',
  )
  expect(value).toEqual([0, 'EACCES'])
})

test.runIf(process.platform === 'linux')('a folder that turns into a link leads out of no mount', async () => {
  const folder = temporaryFolder()
  for (const [name, content] of Object.entries({ 'data/folder': 'inside', secrets: 'SECRET' })) {
    mkdirSync(join(folder, name), { recursive: true })
    writeFileSync(join(folder, name, 'file'), content)
  }
  symlinkSync('../secrets', join(folder, 'data/link'))
  const swap = `console.log(); for (;;) for (const name of ['folder', 'link']) { fs.renameSync(name, 'x'); fs.renameSync('x', name) }`
  const swapper = spawn(process.execPath, ['-e', swap], { cwd: join(folder, 'data') })
  onTestFinished(async () => void (swapper.kill(), await once(swapper, 'exit')))
  await once(swapper.stdout, 'data')
  const { value } = await createSandbox({ mounts: { '/data': join(folder, 'data') } }).run(`const seen = []
    while (seen.length < 50) try { seen.push(fs.readFileSync('/data/x/file', 'utf8')) } catch {}
    return [...new Set(seen)]`)
  expect(value).toEqual(['inside'])
})
