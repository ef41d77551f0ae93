import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { createSandbox, replay, restoreSandbox, timeline } from 'sandkeep'
import { expect, test } from 'vitest'
import { approveAll, key, shell, temporaryFolder } from '../support/helpers'

test('time, randomness, mounts, host writes, stdin and the order of answers replay exactly', async () => {
  const folder = temporaryFolder()
  writeFileSync(join(folder, 'a'), 'mounted')
  let calls = 0
  const tools = {
    slow: ({ ms }) => (calls++, setTimeout(ms, ms)),
    write: () => sandbox.fs.writeFile('during', String(Math.random())),
  }
  const sandbox = createSandbox({ tools, record: true, files: { start: 'start' }, mounts: { '/data': folder } })
  await sandbox.fs.writeFile('before', 'before')
  const results = [
    await sandbox.run(
      'await Promise.all([30, 0, 10].map((ms) => slow({ ms }).then(console.log))); return [Date.now(), Math.random(), crypto.randomUUID()]',
    ),
    await sandbox.run('tool write; cat start before during /data/a -; echo $RANDOM; date +%s%N; stat -c %Y during', {
      ...shell,
      stdin: 'in',
    }),
    await sandbox.run('console.log(1); let spins = 0; while (!fs.existsSync("go")) spins++; return spins', {
      onOutput: () => sandbox.fs.writeFile('go', ''),
    }),
    await sandbox.run('seq 100000', shell),
  ]
  rmSync(join(folder, 'a'))
  expect(results.map(({ status }) => status)).toEqual(Array(4).fill('ok'))
  expect(await replay(await sandbox.recording())).toEqual(results)
  expect(calls).toBe(3)
})

test('a limit or an abort strikes at the same point', async () => {
  const sandbox = createSandbox({ record: true, limits: { cpuMs: 100, memoryBytes: 64 << 20 } })
  const controller = new AbortController()
  const results = [
    await sandbox.run('let n = 0; for (;;) n++'),
    await sandbox.run('return n'),
    await sandbox.run('i=0; while :; do echo $((i++)); done', {
      ...shell,
      signal: controller.signal,
      onOutput: () => controller.abort(),
    }),
    await sandbox.run('echo $i', shell),
    await sandbox.run('await new Promise((r) => setTimeout(r, 1e9))', { limits: { timeoutMs: 20 } }),
    await sandbox.run('console.log(n); "a".repeat(2e7).indexOf("a".repeat(1e6) + "b")'),
    await sandbox.run('new Uint8Array(1e9)'),
    await sandbox.run('return typeof n'),
  ]
  expect(results.map(({ error }) => error?.code).join()).toBe('CPU_LIMIT,,ABORTED,,TIMEOUT,CPU_LIMIT,MEMORY_LIMIT,')
  expect(await replay(await sandbox.recording())).toEqual(results)
})

test('approvals replay, also in a recording that starts at a restored pause', async () => {
  const options = { tools: { pay: () => 'paid' }, capabilities: [{ pattern: 'pay', approval: true }], record: true }
  const sandbox = createSandbox(options)
  const paused = await sandbox.run('return [await pay({ amount: 1 }), Math.random()]')
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, ...options })
  const approved = await restored.resume(approveAll(paused))
  expect(await replay(await restored.recording())).toEqual([approved])

  const other = createSandbox(options)
  const asked = await other.run('return pay({ amount: 1 })')
  const denied = await other.resume({ [asked.pending[0].id]: false })
  const recording = await other.recording()
  expect(await replay(recording)).toEqual([asked, denied])
  const events = await timeline(recording)
  expect(events.map(({ type }) => type).join()).toBe('run,call,ask,pause,resume,call,error,end')
  expect(events[1]).toMatchObject({ tool: 'pay', input: { amount: 1 } })
})

test('a loop on the clock does not flood the journal', async () => {
  const sandbox = createSandbox({ record: true })
  const result = await sandbox.run(
    'let reads = 0; for (const end = Date.now() + 300; Date.now() < end; ) reads++; return reads',
  )
  const recording = await sandbox.recording()
  expect(recording.length).toBeLessThan(3000)
  expect(await replay(recording)).toEqual([result])
})

test('a sandbox that is not recorded, and bytes that are not a whole recording, are refused', async () => {
  await expect(createSandbox().recording()).rejects.toThrow('record: true')
  const sandbox = createSandbox({ record: true })
  await sandbox.run('return 1')
  const bytes = await sandbox.recording()
  const damaged = [
    new Uint8Array(),
    bytes.subarray(0, -1),
    bytes.with(40, bytes[40] ^ 1),
    await sandbox.snapshot({ key }),
  ]
  for (const bad of damaged) await expect(replay(bad)).rejects.toMatchObject({ code: 'INVALID_RECORDING' })
})

test('a small recording whose lists would fill the memory is refused', async () => {
  // A zstd frame of repeated bytes: a build's digest, a count of 100 million tool names, and that many empty names.
  const block = (kind: number, size: number, isLast = 0) => [
    ...new Uint8Array(Uint32Array.of((size << 3) | (kind << 1) | isLast).buffer, 0, 3),
  ]
  const head = [...Array(16).fill(0), 0x80, 0xc2, 0xd7, 0x2f]
  const zeros = Array.from({ length: 800 }, (_, index) => [...block(1, 125_000, Number(index === 799)), 0])
  const size = new Uint8Array(Uint32Array.of(head.length + 1e8).buffer)
  const frame = [0x28, 0xb5, 0x2f, 0xfd, 0x80, 0x38, ...size, ...block(0, head.length), ...head, ...zeros.flat()]
  const bytes = Uint8Array.from([...Buffer.from('SNDKRECD'), 1, 0, ...frame])
  await expect(replay(bytes)).rejects.toThrow('its lists are past the limit')
})

test('a journal past its limit is refused whole, and the sandbox goes on', async () => {
  const sandbox = createSandbox({ record: true })
  const content = Buffer.alloc(32 << 20)
  for (let round = 0; round < 9; round++) await sandbox.fs.writeFile('big', content)
  await expect(sandbox.recording()).rejects.toThrow('grew past its limit')
  expect((await sandbox.run('return fs.statSync("big").size')).value).toBe(content.length)
  await sandbox.dispose()
})
