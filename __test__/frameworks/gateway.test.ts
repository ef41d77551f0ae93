import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer as createHttpServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { deferred, root, temporaryFolder } from '../support/helpers'
import { createServer } from './server.mjs'
import { text } from './support.mjs'

const upstream = { command: process.execPath, args: [join(root, '__test__/frameworks/upstream.mjs')] }

function commandFor(mcpServers, policy?) {
  const cwd = temporaryFolder()
  writeFileSync(join(cwd, 'servers.json'), JSON.stringify({ mcpServers }))
  writeFileSync(join(cwd, 'policy.json'), JSON.stringify(policy ?? {}))
  const args = [
    join(root, 'dist/cli.mjs'),
    'mcp',
    '--config',
    'servers.json',
    ...(policy ? ['--policy', 'policy.json'] : []),
  ]
  return { command: process.execPath, args, cwd }
}

async function gateway(mcpServers, { policy, env } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: {} } })
  await client.connect(new StdioClientTransport({ ...commandFor(mcpServers, policy), env }))
  onTestFinished(() => client.close())
  const run = async (code, options?) =>
    (await client.callTool({ name: 'run_code', arguments: { code } }, undefined, options)).content[0].text
  return { client, run }
}

test('it fills in variables, takes a large result, and starts a server again without repeating the call that ended it', async () => {
  const args = [...upstream.args, '${env:SECRET}', '${UNSET:-none}', '$${SECRET}']
  const { run } = await gateway(
    { shop: { ...upstream, args, env: { TOKEN: 'Bearer ${SECRET}' } } },
    { env: { SECRET: '$&1' } },
  )
  expect(JSON.parse(await run('return shop.settings()'))).toEqual(['Bearer $&1', '$&1', 'none', '${SECRET}'])
  expect(await run('return (await shop.large({ length: 12e6 })).length')).toBe('12000000')

  const log = join(temporaryFolder(), 'log')
  const code = `const { message } = await shop.crash({ log: ${JSON.stringify(log)} }).catch((error) => error)
    return [message, ...(await Promise.all([shop.pay(), shop.pay()]))]`
  expect(JSON.parse(await run(code))).toEqual([
    expect.stringMatching(/"shop" gave no answer.*may have taken effect/),
    'paid',
    'paid',
  ])
  expect(readFileSync(log, 'utf8')).toBe('called\n')
})

test.each([
  ['${MISSING_TOKEN}', 'MISSING_TOKEN is not set'],
  ['${input:token}', 'Only environment variables'],
])('%s stops it before any server starts', (TOKEN, message) => {
  const { command, args, cwd } = commandFor({ shop: { ...upstream, env: { TOKEN } } })
  expect(spawnSync(command, args, { cwd, input: '', encoding: 'utf8' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  })
})

test('it follows a changed list, and keeps files, variables and budgets', async () => {
  const policy = { maxCalls: { 'shop.pay': 1, 'shop.old': 9 } }
  const { client, run } = await gateway({ shop: upstream }, { policy })
  const changed = deferred()
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => changed.resolve())
  await run('const kept = 1; fs.writeFileSync("note", "mine"); await shop.pay(); await shop.upgrade()')
  await changed.promise
  expect((await client.listTools()).tools[0].description).toContain('fresh')
  const code = `return [kept, fs.readFileSync('note', 'utf8'), await shop.fresh(),
    await shop.pay().catch((error) => error.code), await shop.old().catch((error) => error.message)]`
  expect(JSON.parse(await run(code))).toEqual([
    1,
    'mine',
    'fresh',
    'BUDGET_EXHAUSTED',
    expect.stringContaining('no longer offers'),
  ])
})

test('it sends rising progress while a person decides, also for a script that waits behind that one', async () => {
  const { client, run } = await gateway({ shop: upstream }, { policy: [{ pattern: 'shop.pay', approval: true }] })
  const heard = [[], []]
  const bothHeard = deferred()
  client.setRequestHandler(ElicitRequestSchema, () => bothHeard.promise.then(() => ({ action: 'accept', content: {} })))
  const listen = (index) => ({
    onprogress({ progress }) {
      heard[index].push(progress)
      if (heard.every(({ length }) => length >= 2)) bothHeard.resolve()
    },
  })
  expect(await Promise.all([run('return shop.pay()', listen(0)), run('2', listen(1))])).toEqual(['paid', '2'])
  expect(heard.map((values) => values.slice(0, 2))).toEqual([
    [0.5, 1],
    [0.5, 1],
  ])
})

test('it takes a server named fs, and starts a new session when one has expired, with each call taking effect once', async () => {
  const sessions = new Map()
  const state = { payments: 0, expiredStatus: 404 }
  const http = createHttpServer(async (request, response) => {
    const id = request.headers['mcp-session-id']
    if (id)
      return (
        sessions.get(id)?.handleRequest(request, response) ??
        response.writeHead(state.expiredStatus).end('Session not found')
      )
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    })
    await createServer(1, { pay: { run: () => ({ content: [text(++state.payments)] }) } }).connect(transport)
    return transport.handleRequest(request, response)
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void http.close().closeAllConnections())

  const { run } = await gateway(
    { fs: { url: 'http://127.0.0.1:${PORT}/mcp' } },
    { env: { PORT: `${http.address().port}` } },
  )
  expect(await run('return tools.fs.pay()')).toBe('1')
  sessions.clear()
  expect(
    JSON.parse(await run('return Promise.all([tools.fs.pay(), tools.fs.pay(), tools.fs.pay()])')).toSorted(),
  ).toEqual([2, 3, 4])
  expect(sessions.size).toBe(1)
  sessions.clear()
  state.expiredStatus = 400
  expect(await run('return tools.fs.pay()')).toBe('5')
})
