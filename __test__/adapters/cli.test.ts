import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { generateKeyPair, mintToken } from 'sandkeep'
import { expect, onTestFinished, test } from 'vitest'
import { root, temporaryFolder } from '../support/helpers'

const cli = join(root, 'dist/cli.mjs')

const FILES = {
  'tools.mjs': 'export const pay = ({ cents }) => `paid ${cents}`; setInterval(() => {}, 1000)',
  'policy.json': '\uFEFF{ "constraints": { "pay": { "cents": "<=100" } } }\r\n',
}

function project(files) {
  const cwd = temporaryFolder()
  for (const [name, content] of Object.entries({ ...FILES, ...files })) writeFileSync(join(cwd, name), content)
  const sandkeep = (line, input = '') =>
    spawnSync(process.execPath, [cli, ...line.split(' ')], { cwd, input, encoding: 'utf8', timeout: 50_000 })
  return { cwd, sandkeep }
}

test("run picks the language, passes the streams on, and exits with the script's status", () => {
  const { sandkeep } = project({
    'a.sh': 'tr a-z A-Z; echo warning >&2; exit 3',
    'b.ts': '\uFEFFconst n: number = 1\r\nreturn { n }\r\n',
  })
  expect(sandkeep('run a.sh', 'hi\n')).toMatchObject({ stdout: 'HI\n', stderr: 'warning\n', status: 3 })
  expect(sandkeep('run b.ts')).toMatchObject({ stdout: '{"n":1}\n', status: 0 })
  expect(JSON.parse(sandkeep('run - --language shell --json', 'echo hi').stdout)).toMatchObject({
    status: 'ok',
    stdout: 'hi\n',
  })
})

test('run fails if its input comes after the script has started, and --stdin waits for it', async () => {
  const { cwd } = project({ 'slow.sh': 'echo started; sleep 50', 'copy.sh': 'cat' })
  const late = spawn(process.execPath, [cli, 'run', 'slow.sh'], { cwd })
  await once(late.stdout, 'data')
  late.stdin.end('hi')
  const [message, [status]] = await Promise.all([text(late.stderr), once(late, 'exit')])
  expect({ message, status }).toEqual({ message: expect.stringContaining('Pass --stdin'), status: 2 })

  const waiting = spawn(process.execPath, [cli, 'run', 'copy.sh', '--stdin'], { cwd })
  await setTimeout(1000)
  waiting.stdin.end('hi')
  expect(await text(waiting.stdout)).toBe('hi')
})

test('run takes tools, a policy and a mount, and replay shows what its recording holds', () => {
  const script =
    'console.log(await pay({ cents: +fs.readFileSync("/in/cents", "utf8") })); fs.rmSync("/in/cents"); await pay({ cents: 500 })'
  const { cwd, sandkeep } = project({ 'pay.js': script, cents: '50' })
  expect(sandkeep('run pay.js --tools tools.mjs --policy policy.json --mount .:/in --record run.bin')).toMatchObject({
    stdout: 'paid 50\n',
    stderr: expect.stringContaining('CONSTRAINT_VIOLATED'),
    status: 1,
  })
  expect(readFileSync(join(cwd, 'cents'), 'utf8')).toBe('50')
  const { stdout, status } = sandkeep('replay run.bin')
  expect(stdout).toMatch(
    /#0 call +pay\(\{"cents":50\}\)\n.*#0 allowed.*\n.*#1 call.*\n.*#1 denied +CONSTRAINT_VIOLATED[^]*replay matches/,
  )
  expect(status).toBe(0)
})

test("a token's budget needs --store, and then lasts from one process to the next", () => {
  const { privateKey, publicKey } = generateKeyPair()
  const token = mintToken({
    privateKey,
    capabilities: [{ pattern: 'pay', maxCalls: 1 }],
    expiresAt: Date.now() + 3_600_000,
  })
  const { sandkeep } = project({ 'token.json': JSON.stringify({ token, trustedKeys: [publicKey] }) })
  const pay = (flags) => sandkeep(`run - --tools tools.mjs --policy token.json${flags}`, 'return pay({ cents: 1 })')
  expect(pay('').stderr).toContain('--store DIR')
  expect([pay(' --store kept').stdout, pay(' --store kept').stderr]).toEqual([
    'paid 1\n',
    expect.stringContaining('BUDGET_EXHAUSTED'),
  ])
})

test('replay prints nothing that could steer a terminal', () => {
  const { sandkeep } = project({ 'a.js': 'await tools["\\x1b[2J"]({ to: "\\x9b\\u202e" })' })
  sandkeep('run a.js --record run.bin')
  expect(sandkeep('replay run.bin').stdout).toContain('call    \\u001b[2J({"to":"\\u009b\\u202e"})')
})

test('shell keeps its state, and waits for the rest of a command', () => {
  const input =
    'x=1\nfor i in a b; do\n  echo $i$x\ndone\ncat <<END\nhere\nEND\nfalse\necho $?\ntool pay --cents 5\nexit 4\necho never\n'
  expect(project().sandkeep('shell --tools tools.mjs', input)).toMatchObject({
    stdout: 'a1\nb1\nhere\n1\npaid 5\n',
    status: 4,
  })
})

test('doctor reports the platform, the binary and the start-up time', () => {
  expect(project().sandkeep('doctor')).toMatchObject({
    stdout: expect.stringMatching(/platform +\w+-\w+[^]*binary +loaded[^]*start-up +[\d.]+ ms/),
    status: 0,
  })
})

test.each([
  ['fly', 'no command named fly'],
  ['run missing.js', 'missing.js'],
  ['run tools.mjs --fast', '--fast'],
  ['run tools.mjs --policy bad.json', 'bad.json is not valid JSON'],
  ['run tools.mjs --policy typo.json', 'Unknown key "capabilites"'],
  ['replay tools.mjs', 'not a sandkeep recording'],
  ['mcp --config policy.json', 'no "mcpServers"'],
])('sandkeep %s names the mistake', (line, message) => {
  const { sandkeep } = project({ 'bad.json': '{', 'typo.json': '{ "capabilites": [] }' })
  expect(sandkeep(line)).toMatchObject({ stderr: expect.stringContaining(message), status: 2 })
})

test('mcp puts the configured servers behind one policy-checked tool, and asks the client for approval', async () => {
  const upstream = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
    import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
    import { z } from 'zod'
    const server = new McpServer({ name: 'bank', version: '1' })
    for (const name of ['balance', 'pay', 'close']) {
      server.registerTool(name, { inputSchema: { cents: z.number().optional() } }, (input) => ({ content: [{ type: 'text', text: JSON.stringify({ name, ...input }) }] }))
    }
    await server.connect(new StdioServerTransport())`
  const { cwd } = project({
    'mcp.json': JSON.stringify({
      mcpServers: { bank: { command: process.execPath, args: ['--input-type=module', '-e', upstream], cwd: root } },
    }),
    'policy.json': JSON.stringify([{ pattern: 'bank.balance' }, { pattern: 'bank.pay', approval: true }]),
  })
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: {} } })
  client.setRequestHandler(ElicitRequestSchema, ({ params }) =>
    params.message.includes('"cents":1}') ? { action: 'accept', content: {} } : { action: 'decline' },
  )
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [cli, 'mcp', '--config', 'mcp.json', '--policy', 'policy.json'],
      cwd,
    }),
  )
  onTestFinished(() => client.close())

  const { tools } = await client.listTools()
  expect(tools).toMatchObject([{ name: 'run_code', description: expect.stringContaining('balance') }])
  const code = `const calls = [bank.balance({}), bank.pay({ cents: 1 }), bank.pay({ cents: 2 }), bank.close({})]
    return Promise.all(calls.map((call) => call.then(({ name }) => name, (error) => error.code)))`
  const { content } = await client.callTool({ name: 'run_code', arguments: { code } })
  expect(JSON.parse(content[0].text)).toEqual(['balance', 'pay', 'APPROVAL_DENIED', 'NOT_GRANTED'])
})
