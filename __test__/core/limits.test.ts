import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { deferred, isPortable, shell } from '../support/helpers'

const MIB = 1 << 20
const cpu = { cpuMs: 150 }
const memory = { memoryBytes: 32 * MIB }
const js = {}

// Each row: what runs away, the script, its language, its limits, its code, and whether variables must survive.
const runaways = [
  ['a loop', 'for (;;) {}', js, cpu, 'CPU_LIMIT', true],
  [
    'a loop that catches',
    'for (;;) try { for (;;) {} } catch {} finally { fs.writeFileSync("kept", "") }',
    js,
    cpu,
    'CPU_LIMIT',
    true,
  ],
  [
    'a loop inside a promise',
    'for (;;) await new Promise(() => { for (;;) {} }).catch(() => fs.writeFileSync("kept", ""))',
    js,
    cpu,
    'CPU_LIMIT',
    true,
  ],
  [
    'a loop of microtasks',
    'const again = () => { Promise.resolve().then(again) }; again()',
    js,
    cpu,
    'CPU_LIMIT',
    true,
  ],
  ['a loop of awaits', 'for (;;) await 0', js, cpu, 'CPU_LIMIT', true],
  ['a catastrophic regular expression', '/^(a+)+$/.test("a".repeat(60) + "b")', js, cpu, 'CPU_LIMIT', true],
  ['a long built-in', '"a".repeat(2e7).indexOf("a".repeat(1e6) + "b")', js, cpu, 'CPU_LIMIT', false],
  ['a shell loop', 'while :; do :; done', shell, cpu, 'CPU_LIMIT', true],
  ['a pipeline', 'yes | cat > /dev/null', shell, cpu, 'CPU_LIMIT', true],
  ['an awk loop', 'awk "BEGIN { while (1) n++ }"', shell, cpu, 'CPU_LIMIT', true],
  [
    'an awk loop over a long string',
    `awk 'BEGIN { s = sprintf("%1000000s", ""); while (1) n += s }'`,
    shell,
    cpu,
    'CPU_LIMIT',
    true,
  ],
  ['a jq loop', 'jq -n "last(range(1e15))"', shell, cpu, 'CPU_LIMIT', true],
  [
    'allocation',
    'const all = []; for (;;) try { all.push(new Array(1e5).fill(1)) } catch {}',
    js,
    memory,
    'MEMORY_LIMIT',
    false,
  ],
  ['one allocation', 'try { new Uint8Array(1e9).fill(1) } catch {}', js, memory, 'MEMORY_LIMIT', false],
  ['allocation in the shell', 'x=a; while :; do x=$x$x; done', shell, memory, 'MEMORY_LIMIT', false],
  ['a value that cannot cross', 'return 10n ** 20000n', js, {}, 'SCRIPT_ERROR', true],
  ['recursion', 'const f = () => f() + 1; f()', js, {}, 'SCRIPT_ERROR', true],
  ['recursion in jq', 'jq -n "def f: 1 + f; f"', shell, {}, /SCRIPT_ERROR|EXIT_STATUS|MEMORY_LIMIT/, false],
  ['recursion in the shell', 'f() { f; }; f', shell, {}, /SCRIPT_ERROR|EXIT_STATUS/, true],
  [
    'output',
    'for (;;) try { console.log("x".repeat(999)) } catch {}',
    js,
    { maxOutputBytes: MIB },
    'OUTPUT_LIMIT',
    true,
  ],
  ['output in the shell', 'yes', shell, { maxOutputBytes: MIB }, 'OUTPUT_LIMIT', true],
  ['calls', 'for (;;) await tools.missing().catch(() => {})', js, { maxToolCalls: 20 }, 'CALL_LIMIT', true],
  ['calls that nobody awaits', 'for (;;) hang()', js, {}, 'CALL_LIMIT', true],
  [
    'a tool that never answers',
    'try { await hang() } finally { fs.writeFileSync("kept", "") }',
    js,
    { timeoutMs: 100 },
    'TIMEOUT',
    true,
  ],
  ['a tool that never answers the shell', 'trap "> kept" EXIT; tool hang', shell, { timeoutMs: 100 }, 'TIMEOUT', true],
  ['a busy loop past the timeout', 'for (;;) {}', js, { timeoutMs: 100 }, 'TIMEOUT', true],
  ['an interval', 'setInterval(() => {}, 1)', js, { timeoutMs: 100 }, 'TIMEOUT', true],
  ['a promise that never settles', 'await new Promise(() => {})', js, {}, 'STALLED', true],
] as const

describe('a runaway script', () => {
  test.each(runaways)(
    '%s ends with its code, and leaves the sandbox whole',
    async (_, script, options, limits, code, keepsState) => {
      const sandbox = createSandbox({ files: { kept: 'whole' }, tools: { hang: () => new Promise(() => {}) } })
      await sandbox.run('const before = 1')
      await sandbox.run('before=1', shell)

      const result = await sandbox.run(script, { ...options, limits })
      expect(result.error?.code).toMatch(code)
      expect(result.output).toContain(result.error.code)
      expect(result.output.includes('state was reset')).toBe(result.stateReset)
      if (keepsState) expect(result.stateReset).toBe(false)

      const next = await sandbox.run('return [typeof before, fs.readFileSync("kept", "utf8")]')
      expect(next.value).toEqual([result.stateReset ? 'undefined' : 'number', 'whole'])
      expect((await sandbox.run('echo "[$before]"', shell)).stdout).toBe(result.stateReset ? '[]\n' : '[1]\n')
      await sandbox.dispose()
    },
  )

  test('leaves the event loop and other sandboxes free', async () => {
    const limits = { cpuMs: Infinity }
    const spinners = Array.from({ length: 8 }, () => ({ sandbox: createSandbox({ limits }), started: deferred() }))
    const runs = []
    for (const { sandbox, started } of spinners) {
      runs.push(sandbox.run('console.log(1); for (;;) {}', { onOutput: () => started.resolve() }))
      // On the portable host, a loop holds up a script that began before it.
      if (isPortable) await started.promise
    }
    await Promise.all(spinners.map(({ started }) => started.promise))
    expect((await createSandbox().run('return 1 + 1')).value).toBe(2)
    await Promise.all(spinners.map(({ sandbox }) => sandbox.dispose()))
    expect((await Promise.all(runs)).map(({ error }) => error.code)).toEqual(Array(8).fill('ABORTED'))
  })

  test('can catch its own recursion', async () => {
    const { value } = await createSandbox().run(
      'const f = () => f() + 1; try { f() } catch (error) { return error.name }',
    )
    expect(value).toBe('RangeError')
  })
})

test('nothing of a run goes on in the next', async () => {
  const late = deferred()
  const calls = []
  const sandbox = createSandbox({
    tools: { slow: () => late.promise, note: (input) => calls.push(input) },
    limits: { maxConcurrentCalls: 1 },
  })
  const code = `
    setTimeout(() => fs.writeFileSync('timer', ''), 150)
    slow().finally(() => fs.writeFileSync('answer', ''))
    note({ queued: true })`
  expect((await sandbox.run(code, { limits: { timeoutMs: 100 } })).error.code).toBe('TIMEOUT')
  await sandbox.run('(sleep 0.15; > job) & tool slow', { ...shell, limits: { timeoutMs: 100 } })
  late.resolve()
  const next = await sandbox.run('await new Promise((r) => setTimeout(r, 200)); return fs.readdirSync(".")')
  expect([next.value, calls]).toEqual([[], []])
})

describe('storageBytes', () => {
  const options = { files: { kept: 'whole' }, limits: { storageBytes: MIB } }

  test('gives ENOSPC, keeps the old content, and frees what is removed', async () => {
    const sandbox = createSandbox(options)
    const { value } = await sandbox.run(
      'try { fs.writeFileSync("kept", "x".repeat(2e6)) } catch (error) { return error.code }',
    )
    expect([value, await sandbox.fs.readFile('kept', 'utf8')]).toEqual(['ENOSPC', 'whole'])
    expect((await sandbox.run('yes > big', shell)).stderr).toContain('No space left on device')
    await expect(sandbox.fs.writeFile('more', Buffer.alloc(500_000))).rejects.toMatchObject({ code: 'ENOSPC' })
    await sandbox.fs.rm('big')
    await sandbox.fs.writeFile('more', Buffer.alloc(500_000))
  })

  test('counts empty files', async () => {
    const { value } = await createSandbox(options).run(
      'try { for (let i = 0; ; i++) fs.writeFileSync("f" + i, "") } catch (e) { return e.code }',
    )
    expect(value).toBe('ENOSPC')
  })

  test('given to one run holds for that run alone', async () => {
    const sandbox = createSandbox()
    const write = 'head -c 100000 /dev/zero > big'
    expect((await sandbox.run(write, { ...shell, limits: { storageBytes: 50_000 } })).status).toBe('error')
    await sandbox.fs.writeFile('other', Buffer.alloc(100_000))
    expect((await sandbox.run(write, shell)).status).toBe('ok')
  })
})

describe('maxContextBytes', () => {
  test('keeps the head, the tail and the error, and names a file that holds it all', async () => {
    const sandbox = createSandbox({ limits: { maxContextBytes: 1000 } })
    const result = await sandbox.run('for (let i = 0; i < 5000; i++) console.log("é" + i); throw new Error("last")')
    expect(result.truncated).toBe(true)
    expect(Buffer.byteLength(result.output)).toBeLessThanOrEqual(1000)
    expect(result.output).toMatch(/^é0\n[^\uFFFD]*é4999\nSCRIPT_ERROR: .*last/)
    const whole = await sandbox.fs.readFile(result.output.match(/\/tmp\/\S+/)[0], 'utf8')
    expect(whole.startsWith(`${result.stdout}SCRIPT_ERROR`)).toBe(true)
  })

  test('says so when there is no room for that file', async () => {
    const result = await createSandbox({ limits: { storageBytes: 10_000 } }).run('seq 100000', shell)
    expect(result.output).toMatch(/^1\n.*not in a file.*\n100000\n$/s)
  })
})

test('maxOutputBytes keeps what fits', async () => {
  expect((await createSandbox({ limits: { maxOutputBytes: 5 } }).run('yes', shell)).stdout).toBe('y\ny\ny')
})

test('maxToolCalls allows exactly that many', async () => {
  let count = 0
  const sandbox = createSandbox({ tools: { tick: () => ++count }, limits: { maxToolCalls: 3 } })
  expect((await sandbox.run('for (let i = 0; i < 3; i++) await tick()')).status).toBe('ok')
  expect((await sandbox.run('for (;;) await tick()')).calls).toHaveLength(3)
  expect(count).toBe(6)
})

test('maxConcurrentCalls queues the rest', async () => {
  let [open, most] = [0, 0]
  const work = async ({ n }) => {
    most = Math.max(most, ++open)
    await new Promise((resolve) => setTimeout(resolve, 2))
    open--
    return n
  }
  const sandbox = createSandbox({ tools: { work }, limits: { maxConcurrentCalls: 4 } })
  const { value } = await sandbox.run('return Promise.all(Array.from({ length: 20 }, (_, n) => work({ n })))')
  expect([most, value]).toEqual([4, [...Array(20).keys()]])
})

test.each([
  ['a script', `"${'x'.repeat(2000)}"`, 'SCRIPT_ERROR', 0],
  ['an input', 'await big({ text: "x".repeat(2000) })', 'INVALID_INPUT', 0],
  ['a result', 'await big()', 'TOOL_FAILED', 1],
  ['a value', 'return "x".repeat(2000)', 'OUTPUT_LIMIT', 0],
])('maxPayloadBytes refuses %s, and names itself', async (_, script, code, expectedCalls) => {
  let calls = 0
  const sandbox = createSandbox({
    tools: { big: () => (calls++, 'x'.repeat(2000)) },
    limits: { maxPayloadBytes: 1000 },
  })
  expect((await sandbox.run(script)).error).toMatchObject({ code, message: expect.stringContaining('maxPayloadBytes') })
  expect(calls).toBe(expectedCalls)
})

test("a run's call inputs cannot fill the host's memory", async () => {
  const sandbox = createSandbox({ tools: { sink: () => null }, limits: memory })
  const result = await sandbox.run('const text = "x".repeat(1e6); for (;;) await sink({ text })')
  expect(result.error.code).toBe('CALL_LIMIT')
  expect(result.calls.length).toBeLessThan(40)
})
