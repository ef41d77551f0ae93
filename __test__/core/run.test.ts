import { AsyncLocalStorage } from 'node:async_hooks'
import { setTimeout } from 'node:timers/promises'
import { createSandbox, tool } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { deferred, shell } from '../support/helpers'

describe('a result', () => {
  test('has what was printed, in order, and then the value', async () => {
    const result = await createSandbox().run('console.log("a"); console.error("b"); console.log("c"); return { n: 1 }')
    expect(result).toEqual({
      attachments: [],
      status: 'ok',
      output: 'a\nb\nc\n{"n":1}',
      value: { n: 1 },
      stdout: 'a\nc\n',
      stderr: 'b\n',
      exitCode: 0,
      calls: [],
      truncated: false,
      stateReset: false,
      stats: expect.objectContaining({ bytesProcessed: 0, bytesReturned: 13 }),
    })
  })

  test.each([
    ['return "a\\"b"', 'a"b', 'a"b'],
    ['return undefined', '', undefined],
    ['return null', 'null', null],
    ['process.stdout.write("x"); return 1', 'x\n1', 1],
    ['return [2n ** 70n, new Uint8Array([1, 2])]', '[1180591620717411303424,[1,2]]', [2n ** 70n, Buffer.of(1, 2)]],
    [
      'return { m: new Map([["a", new Set([1])]]), d: new Date(0) }',
      '{"m":{"a":[1]},"d":"1970-01-01T00:00:00.000Z"}',
      { m: { a: [1] }, d: '1970-01-01T00:00:00.000Z' },
    ],
    ['return "\\0n1"', '\0n1', '\0n1'],
  ])('shows the value of %s', async (code, output, value) => {
    expect(await createSandbox().run(code)).toMatchObject({ output, value })
  })

  test('names the error, quotes its line and lists the calls that took effect', async () => {
    const sandbox = createSandbox({ tools: { send: () => 'sent' } })
    const result = await sandbox.run('await send({ to: "a" })\nthrow new Error("boom")')
    expect(result).toMatchObject({ status: 'error', exitCode: 1, error: { code: 'SCRIPT_ERROR', line: 2 } })
    expect(result.output).toMatch(
      /boom\n.*line 2.*throw new Error\("boom"\)\nCalls that had already taken effect:\n {2}send\(\{"to":"a"\}\)$/,
    )
    expect(result.calls).toEqual([{ id: expect.any(String), tool: 'send', input: { to: 'a' }, status: 'ok' }])
  })

  test('reports a shell status', async () => {
    const result = await createSandbox().run('echo out; echo err >&2; exit 3', shell)
    expect(result).toMatchObject({
      status: 'error',
      exitCode: 3,
      stdout: 'out\n',
      stderr: 'err\n',
      error: { code: 'EXIT_STATUS' },
    })
  })

  test.each([
    ['let = = 1', {}],
    ['echo ran; if then', shell],
  ])('runs nothing of %s, which does not parse', async (code, options) => {
    expect(await createSandbox().run(code, options)).toMatchObject({
      stdout: '',
      error: { code: 'SYNTAX_ERROR', line: 1 },
    })
  })

  test("does not let a script claim one of the host's codes", async () => {
    const result = await createSandbox().run('throw Object.assign(new Error("x"), { code: "TIMEOUT" })')
    expect(result.error.code).toBe('SCRIPT_ERROR')
  })
})

describe('tools', () => {
  const tools = {
    get_weather: async ({ city }) => ({ city, temp: 72 }),
    'stripe.charges.create': tool({ description: 'Charges.', execute: (input) => input }),
  }

  test('are called from both languages', async () => {
    const sandbox = createSandbox({ tools })
    expect((await sandbox.run('return (await get_weather({ city: "SF" })).temp')).value).toBe(72)
    expect((await sandbox.run('return stripe.charges.create({ amount: 5 })')).value).toEqual({ amount: 5 })
    expect((await sandbox.run('tool get_weather --city Tokyo | jq .temp', shell)).stdout).toBe('72\n')
  })

  test('that a handler serves are globals too, where a pattern names their first segment', async () => {
    const capabilities = ['ping', 'crm/**', 'fs.*', '*.any'].map((pattern) => ({ pattern }))
    const sandbox = createSandbox({ toolHandler: (name) => name, capabilities })
    const { value } = await sandbox.run(
      'return [await ping(), await crm.people.find(), await tools.x.any(), fs.existsSync(".")]',
    )
    expect(value).toEqual(['ping', 'crm.people.find', 'x.any', true])
  })

  test('show the object form when given a positional argument', async () => {
    const { error } = await createSandbox({ tools }).run('await get_weather("SF")')
    expect(error).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringContaining('get_weather({') })
  })

  test('get and give bytes and BigInts unchanged', async () => {
    const sandbox = createSandbox({
      tools: { echo: ({ bytes, big }) => ({ bytes: Buffer.from(bytes).reverse(), big: big + 1n }) },
    })
    const { value } = await sandbox.run('return echo({ bytes: new Uint8Array([1, 255]), big: 2n ** 64n })')
    expect(value).toEqual({ bytes: Buffer.of(255, 1), big: 2n ** 64n + 1n })
  })

  test.each([
    ['await Promise.all([1, 2, 3].map((n) => meet({ n })))', {}],
    ['for n in 1 2 3; do tool meet --n $n & done; wait', shell],
  ])('overlap in %s', async (code, options) => {
    const everyone = deferred()
    let arrived = 0
    const meet = () => (++arrived === 3 && everyone.resolve(), everyone.promise)
    expect(await createSandbox({ tools: { meet } }).run(code, options)).toMatchObject({ status: 'ok' })
    expect(arrived).toBe(3)
  })

  test('run in the async context of the run that caused them', async () => {
    const request = new AsyncLocalStorage()
    const sandbox = createSandbox({ tools: { who: async () => (await setTimeout(1), request.getStore()) } })
    const runs = ['a', 'b', 'c'].map((name) =>
      request.run(name, () => sandbox.run('return [await who(), await who()]')),
    )
    expect((await Promise.all(runs)).map(({ value }) => value.join(''))).toEqual(['aa', 'bb', 'cc'])
  })

  test("get the call's id, the run's context, and a signal that fires when the run ends", async () => {
    let seen
    const sandbox = createSandbox({ tools: { look: (_, context) => ((seen = context), context.signal.aborted) } })
    const result = await sandbox.run('return look()', { context: { user: 7 } })
    expect(result.value).toBe(false)
    expect([seen.callId, seen.context, seen.signal.aborted]).toEqual([result.calls[0].id, { user: 7 }, true])
  })

  test('that are in flight when the script fails are reported as unknown', async () => {
    const sandbox = createSandbox({
      tools: { hang: () => new Promise(() => {}), fail: () => Promise.reject(new Error('no')) },
    })
    const result = await sandbox.run('await Promise.all([hang(), fail()])')
    expect(result.error.code).toBe('TOOL_FAILED')
    expect(result.calls.map(({ status }) => status)).toEqual(['unknown', 'failed'])
    expect(result.output).toContain('may have taken effect:\n  hang(')
  })

  const cycle = {}
  Object.assign(cycle, { cycle })
  test.each([
    ['reject with a string', () => Promise.reject('declined'), 'declined'],
    ['reject with null', () => Promise.reject(null), 'null'],
    ['reject with an object', () => Promise.reject({ message: 'declined' }), 'declined'],
    ['return a cycle', () => cycle, 'circular reference'],
  ])('that %s fail their call alone', async (_, act, message) => {
    const sandbox = createSandbox({ tools: { act } })
    const { value } = await sandbox.run('return act().catch((error) => [error.code, error.message])')
    expect(value).toEqual(['TOOL_FAILED', expect.stringContaining(message)])
  })
})

describe('run', () => {
  test.each([
    ['return fs.readFileSync(0, "utf8").toUpperCase()', {}],
    ['tr a-z A-Z', shell],
  ])('gives stdin to %s', async (code, options) => {
    expect((await createSandbox().run(code, { ...options, stdin: 'abc' })).output).toBe('ABC')
  })

  test('streams output while the script is still going', async () => {
    const heard = deferred()
    const chunks = []
    const sandbox = createSandbox({ tools: { wait: () => heard.promise } })
    const onOutput = (text, stream) => (chunks.push([stream, text]), heard.resolve())
    await sandbox.run(String.raw`printf 'a\xc3'; tool wait >/dev/null; printf '\xa9'; echo b >&2`, {
      ...shell,
      onOutput,
    })
    expect(chunks).toEqual([
      ['stdout', 'a'],
      ['stdout', 'é'],
      ['stderr', 'b\n'],
    ])
  })

  test('takes runs one at a time, in order', async () => {
    const sandbox = createSandbox()
    const runs = [20, 0, 5].map((ms) =>
      sandbox.run(`await new Promise((r) => setTimeout(r, ${ms})); fs.appendFileSync("log", "${ms},")`),
    )
    await Promise.all(runs)
    expect(await sandbox.fs.readFile('log', 'utf8')).toBe('20,0,5,')
  })

  test('keeps names, variables and the directory, and uses a cwd for one run alone', async () => {
    const sandbox = createSandbox({ env: { WHO: 'me' }, files: { 'sub/a': '' } })
    await sandbox.run('const n = 1; function next() { return n + 1 }')
    await sandbox.run('x=$WHO; cd sub', shell)
    expect((await sandbox.run('return next()')).value).toBe(2)
    expect((await sandbox.run('pwd', { ...shell, cwd: '/tmp' })).stdout).toBe('/tmp\n')
    expect((await sandbox.run('echo $x; pwd', shell)).stdout).toBe('me\n/workspace/sub\n')
    expect((await sandbox.run('1', { cwd: '/nowhere' })).error.message).toContain('/nowhere')
  })

  test('has a live clock, and randomness of its own in each sandbox', async () => {
    const before = Date.now()
    const draw = async () =>
      (await createSandbox().run('return [Date.now(), Math.random(), crypto.randomUUID()]')).value
    const [first, second] = [await draw(), await draw()]
    expect(first[0]).toBeGreaterThanOrEqual(before)
    expect(second[0]).toBeLessThanOrEqual(Date.now())
    expect(first[1]).not.toBe(second[1])
    expect(first[2]).not.toBe(second[2])
  })

  test.each([
    ['console.log("go"); for (;;) {}', {}],
    ['console.log("go"); await new Promise((r) => setTimeout(r, 1e9))', {}],
    ['echo go; while :; do :; done', shell],
  ])('is aborted by its signal in %s', async (code, options) => {
    const controller = new AbortController()
    const result = await createSandbox().run(code, {
      ...options,
      signal: controller.signal,
      onOutput: () => controller.abort(),
    })
    expect(result).toMatchObject({ stdout: 'go\n', stateReset: false, error: { code: 'ABORTED' } })
  })

  test('leaves the queue when it is aborted before its turn', async () => {
    const release = deferred()
    const sandbox = createSandbox({ tools: { wait: () => release.promise } })
    const controller = new AbortController()
    const [first, second] = [
      sandbox.run('await wait()'),
      sandbox.run('fs.writeFileSync("ran", "")', { signal: controller.signal }),
    ]
    controller.abort()
    expect((await second).error.code).toBe('ABORTED')
    release.resolve()
    await first
    expect((await sandbox.run('return fs.readdirSync(".")')).value).toEqual([])
  })
})

describe('misuse', () => {
  test.each([
    [{ tool: {} }, 'Unknown key "tool"'],
    [{ limits: { cpu: 1 } }, 'Unknown key "cpu"'],
    [{ limits: { cpuMs: Number.NaN } }, 'limits.cpuMs'],
    [{ limits: { timeoutMs: '5' } }, 'limits.timeoutMs'],
    [{ files: { a: 1 } }, "files['a']"],
    [{ files: new Map() }, 'files must be an object'],
    [{ files: { a: '', 'a/b': '' } }, 'ENOTDIR'],
    [{ env: { A: undefined } }, "env['A']"],
    [{ mounts: { '/data': '' } }, 'must name a folder'],
    [{ mounts: { '/data': '/no/such/folder' } }, '/no/such/folder'],
    [{ writable: '/tmp' }, 'writable must be an array'],
    [{ capabilities: undefined }, 'capabilities'],
    [null, 'must be an object'],
  ])('createSandbox(%j) throws', (options, message) => {
    expect(() => createSandbox(options)).toThrow(
      expect.objectContaining({ code: 'INVALID_OPTION', message: expect.stringContaining(message) }),
    )
  })

  test.each([
    [[1]],
    [['1', { language: 'python' }]],
    [['1', { timeout: 1 }]],
    [['1', { stdin: 1 }]],
    [['1', { signal: {} }]],
  ])('run(...%j) rejects', async (args) => {
    await expect(createSandbox().run(...args)).rejects.toMatchObject({ code: 'INVALID_OPTION' })
  })
})
