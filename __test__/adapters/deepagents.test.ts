import { AIMessage, ToolMessage } from '@langchain/core/messages'
import { fakeModel } from '@langchain/core/testing'
import { tool } from '@langchain/core/tools'
import { Command, MemorySaver } from '@langchain/langgraph'
import { createDeepAgent } from 'deepagents'
import { createConversations, createSandbox } from 'sandkeep'
import { sandboxBackend } from 'sandkeep/deepagents'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { shell } from '../support/helpers'

const question = { messages: [{ role: 'user', content: 'Go.' }] }
const inThread = (id: string) => ({ configurable: { thread_id: id }, recursionLimit: 200 })
const toolMessages = ({ messages }) => messages.filter((message) => ToolMessage.isInstance(message))

/** An agent whose model makes these calls, one in each turn. */
function agentFor(backend, calls: [string, object][], options = {}) {
  const model = calls
    .reduce((each, [name, args], index) => each.respondWithTools([{ name, args, id: `call-${index}` }]), fakeModel())
    .respond(new AIMessage('Done.'))
  return createDeepAgent({ model, backend, systemPrompt: backend.description, ...options })
}

async function answers(backend, calls: [string, object][], thread = 'one', options = {}) {
  return toolMessages(await agentFor(backend, calls, options).invoke(question, inThread(thread))).map(
    ({ text }) => text,
  )
}

test('the shell and the file tools share the files, and the shell has the tools', async () => {
  const sandbox = createSandbox({ tools: { rate: () => 3 } })
  const name = `/workspace/it's $(x)/"a".txt`
  const texts = await answers(sandboxBackend(sandbox), [
    ['write_file', { file_path: name, content: 'one\ntwo $&\nthree\n' }],
    ['edit_file', { file_path: name, old_string: 'two', new_string: '$& 2' }],
    ['execute', { command: 'cat */*.txt; tool rate > rate.txt' }],
    ['read_file', { file_path: name, offset: 1, limit: 1 }],
    ['grep', { pattern: '$& 2', glob: '*.txt' }],
    ['glob', { pattern: '**/*.txt' }],
    ['delete', { file_path: `/workspace/it's $(x)` }],
    ['ls', { path: '/workspace' }],
  ])
  expect(texts.slice(2)).toEqual([
    'one\n$& 2 $&\nthree\n\n[Command succeeded with exit code 0]',
    expect.stringMatching(/2-2 of 3.*\$& 2 \$&$/s),
    `${name}:\n  2: $& 2 $&`,
    `${name}\n/workspace/rate.txt`,
    expect.stringContaining('Deleted'),
    '/workspace/rate.txt (2 bytes)',
  ])
  expect((await sandbox.run('return typeof request + typeof paths')).value).toBe('undefinedundefined')
})

test('the file tools obey writable, also through a link', async () => {
  const sandbox = createSandbox({ files: { '/data/a.txt': 'a' } })
  await sandbox.run('ln -s /data link', shell)
  const backend = sandboxBackend(sandbox)
  const texts = await answers(backend, [
    ['write_file', { file_path: '/data/new/b.txt', content: 'b' }],
    ['write_file', { file_path: '/workspace/link/a.txt', content: 'b' }],
    ['edit_file', { file_path: '/data/a.txt', old_string: 'a', new_string: 'b' }],
    ['delete', { file_path: '/data/a.txt' }],
  ])
  expect(texts).toEqual(Array(4).fill(expect.stringContaining('EACCES')))
  expect(await backend.uploadFiles([['/data/a.txt', Buffer.from('b')]])).toEqual([
    { path: '/data/a.txt', error: 'permission_denied' },
  ])
  expect([await sandbox.fs.readdir('/data'), await sandbox.fs.readFile('/data/a.txt', 'utf8')]).toEqual([
    ['a.txt'],
    'a',
  ])
})

test('each thread has a sandbox of its own, and a plain one serves one thread', async () => {
  const write: [string, object] = ['write_file', { file_path: '/workspace/a.txt', content: 'secret' }]
  const read: [string, object] = ['execute', { command: 'cat a.txt' }]
  const backend = sandboxBackend(createConversations({}))
  await answers(backend, [write], 'ann')
  expect(await answers(backend, [read], 'bob')).toEqual([expect.stringContaining('No such file')])
  expect(await answers(backend, [read], 'ann')).toEqual([expect.stringContaining('secret')])

  const plain = sandboxBackend(createSandbox())
  await answers(plain, [write], 'ann')
  const outcome = await answers(plain, [['read_file', { file_path: '/workspace/a.txt' }]], 'bob').catch(String)
  expect(String(outcome)).toContain('belongs to another conversation')
})

test.each([true, false])(
  'a call that needs approval interrupts the graph, and the answer %s decides it once',
  async (resume) => {
    const effects = []
    const tools = { look: () => effects.push('look'), pay: { needsApproval: true, execute: () => effects.push('pay') } }
    const calls: [string, object][] = [['execute', { command: 'tool look; tool pay --cents 5' }]]
    const agent = agentFor(sandboxBackend(createConversations({ tools })), calls, { checkpointer: new MemorySaver() })
    const [{ value }] = (await agent.invoke(question, inThread('one'))).__interrupt__ as any
    expect([value.calls, effects]).toMatchObject([[{ tool: 'pay', input: { cents: 5 } }], ['look']])
    const state = await agent.invoke(new Command({ resume: { [value.calls[0].id]: resume } }), inThread('one'))
    expect(toolMessages(state)[0].text).toContain(resume ? 'succeeded' : 'APPROVAL_DENIED')
    expect(effects).toEqual(resume ? ['look', 'pay'] : ['look'])
  },
)

test('a large result that deepagents sets aside can be read back', async () => {
  const long = tool(() => `${'line\n'.repeat(30_000)}needle`, {
    name: 'long',
    description: 'Long.',
    schema: z.object({}),
  })
  const calls: [string, object][] = [
    ['long', {}],
    ['grep', { pattern: 'needle', path: '/large_tool_results' }],
  ]
  const [, found] = await answers(sandboxBackend(createSandbox()), calls, 'one', { tools: [long] })
  expect(found).toBe('/large_tool_results/call-0.txt:\n  30001: needle')
})

test('files as people save them are read and edited without damage', async () => {
  const png = Buffer.from('89504e470d0a1a0a0000', 'hex')
  const files = {
    'dos.txt': '\ufeffa\r\nb\r\n',
    'old.txt': Buffer.from('caf\xe9', 'latin1'),
    'a.png': png,
    'a.db': png,
    empty: '',
  }
  const sandbox = createSandbox({ files })
  const backend = sandboxBackend(sandbox)
  expect(await backend.edit('/workspace/dos.txt', 'a\nb', 'a\nc')).toMatchObject({ occurrences: 1 })
  expect(await sandbox.fs.readFile('dos.txt', 'utf8')).toBe('\ufeffa\r\nc\r\n')
  expect((await backend.edit('/workspace/dos.txt', '\n', '')).error).toContain('occurs 2 times')
  expect((await backend.edit('/workspace/old.txt', 'caf', 'x')).error).toContain('not UTF-8')
  expect(await backend.read('/workspace/a.png')).toEqual({ content: png, mimeType: 'image/png' })
  expect((await backend.read('/workspace/a.db')).error).toContain('is not text')
  expect((await backend.read('/workspace/empty')).content).toContain('empty contents')
  expect((await backend.readRaw('/workspace/dos.txt')).data.content).toBe('\ufeffa\r\nc\r\n')
  expect(await backend.downloadFiles(['/workspace/a.db', '/none'])).toEqual([
    { path: '/workspace/a.db', content: png, error: null },
    { path: '/none', content: null, error: 'file_not_found' },
  ])
})

test('a file larger than the memory is read and searched', async () => {
  const content = Array.from({ length: 200_000 }, (_, index) => `${index + 1} ${'é'.repeat(60)}\n`).join('')
  const backend = sandboxBackend(createSandbox({ files: { big: content }, limits: { memoryBytes: 20 << 20 } }))
  expect(await backend.read('/workspace/big', 150_000, 1)).toMatchObject({
    content: `150001 ${'é'.repeat(60)}`,
    totalLines: 200_000,
    nextOffset: 150_001,
  })
  expect(await backend.grep('9999 ', '/', null, 2)).toMatchObject({
    matches: [{ line: 9999 }, { line: 19_999 }],
    truncated: true,
  })
})
