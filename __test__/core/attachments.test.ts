import { createSandbox, replay, restoreSandbox, tool } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { approveAll, key, shell } from '../support/helpers'

const png = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.alloc(3000, 7)])
const files = { 'chart.dat': png, 'table.csv': 'a,b\n', 'fake.png': 'text' }

describe('attach', () => {
  test.each([
    ['javascript', 'attach("chart.dat"); await attach("./table.csv"); attach("fake.png"); attach("chart.dat")'],
    ['shell', 'attach chart.dat ./table.csv; attach fake.png chart.dat'],
  ] as const)('in %s adds each file once, with the type of its content or else its name', async (language, code) => {
    const sandbox = createSandbox({ files })
    const { attachments, output } = await sandbox.run(code, { language })
    expect(attachments).toEqual([
      { path: '/workspace/chart.dat', mediaType: 'image/png', bytes: png },
      { path: '/workspace/table.csv', mediaType: 'text/csv', bytes: Buffer.from('a,b\n') },
      { path: '/workspace/fake.png', mediaType: 'application/octet-stream', bytes: Buffer.from('text') },
    ])
    expect(output).toContain('Attached /workspace/chart.dat (image/png, 3008 bytes)')
    expect((await sandbox.run('1')).attachments).toEqual([])
  })

  test('takes a file as it is at that moment, even if the run then fails', async () => {
    const { attachments } = await createSandbox().run(
      'for n in 1 2; do echo $n > a; attach a; done; rm a; exit 3',
      shell,
    )
    expect(attachments.map(({ bytes }) => `${bytes}`)).toEqual(['1\n', '2\n'])
  })

  test('names what it cannot attach', async () => {
    const sandbox = createSandbox({ files, limits: { maxPayloadBytes: 3010 } })
    const messageOf = async (code) => (await sandbox.run(code)).error.message
    expect(await messageOf('attach("none")')).toContain("ENOENT: No such file or directory, attach 'none'")
    expect(await messageOf('attach(".")')).toContain('EISDIR')
    expect(await messageOf('attach(Buffer.of(1))')).toContain("takes a file's path")
    expect(await messageOf('attach("chart.dat"); attach("table.csv")')).toContain('3010 bytes in all (maxPayloadBytes)')
    const many = await sandbox.run('touch {1..101}; attach {1..101}', shell)
    expect([many.attachments.length, many.exitCode]).toEqual([100, 1])
    expect(many.stderr).toContain('attach: 101: A run can attach 100 files')
  })

  test('gives way to a tool or a variable of its name', async () => {
    expect((await createSandbox({ tools: { attach: ({ id }) => id } }).run('attach({ id: 7 })')).value).toBe(7)
    const sandbox = createSandbox()
    await sandbox.run('const attach = () => 8')
    expect((await sandbox.run('attach()')).value).toBe(8)
  })

  test('lasts through a pause, a snapshot and a replay', async () => {
    const options = { tools: { pay: tool({ needsApproval: true, execute: () => 1 }) }, record: true }
    const sandbox = createSandbox({ ...options, files })
    const paused = await sandbox.run('attach("chart.dat"); fs.rmSync("chart.dat"); await pay(); attach("table.csv")')
    const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, ...options })
    const { attachments } = await restored.resume(approveAll(paused))
    expect(attachments.map(({ bytes }) => bytes.length)).toEqual([3008, 4])
    expect(paused.attachments).toEqual(attachments.slice(0, 1))
    expect((await replay(await restored.recording())).at(-1).attachments).toEqual(attachments)
  })
})

describe("an image in a tool's result", () => {
  const tools = {
    shot: () => ({ type: 'image', mediaType: 'image/png', bytes: png }),
    mcp: () => [{ type: 'image', mimeType: 'image/png', data: png.toString('base64') }],
  }

  test.each([
    ['javascript', 'return shot()'],
    ['javascript', '({ pages: [(await shot()).bytes] })'],
    ['javascript', 'return mcp()'],
    ['shell', 'tool shot'],
    ['shell', 'tool shot > a.png; attach a.png'],
  ] as const)('becomes an attachment and a file, and no text (%s: %s)', async (language, code) => {
    const sandbox = createSandbox({ tools })
    const { attachments, output } = await sandbox.run(code, { language })
    expect(attachments).toEqual([{ path: expect.stringMatching(/\.png$/), mediaType: 'image/png', bytes: png }])
    expect(output.length).toBeLessThan(300)
    expect(Buffer.from(await sandbox.fs.readFile(attachments[0].path))).toEqual(png)
  })

  test('stays whole in the value, and is not attached unless it is returned', async () => {
    const sandbox = createSandbox({ tools })
    expect((await sandbox.run('return shot()')).value).toEqual(tools.shot())
    expect(await sandbox.run('(await shot()).bytes.length')).toMatchObject({ value: 3008, attachments: [] })
  })
})

describe('the files for long outputs', () => {
  const numbers = async (sandbox) =>
    (await sandbox.fs.readdir('/tmp')).map((name) => /\d+/.exec(name)?.[0] ?? name).sort()

  test("are the latest eight, and a script's own files stay", async () => {
    const sandbox = createSandbox({ files: { '/tmp/mine': '' }, limits: { maxContextBytes: 200 } })
    for (let turn = 0; turn < 12; turn++) await sandbox.run('seq 100', shell)
    expect(await numbers(sandbox)).toEqual(['10', '11', '12', '5', '6', '7', '8', '9', 'mine'])
  })

  test('leave the storage to the script', async () => {
    const sandbox = createSandbox({ files: { data: 'x'.repeat(1e5) }, limits: { storageBytes: 1e6 } })
    for (let turn = 0; turn < 12; turn++) await sandbox.run('cat data', shell)
    expect(await numbers(sandbox)).toEqual(['11', '12'])
  })
})
