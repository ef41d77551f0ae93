import { createDeepAgent, type SandboxBackendProtocolV2 } from 'deepagents'
import { createConversations, createSandbox, param, tool, type FileChange, type MountSource } from 'sandkeep'
import { sandboxBackend } from 'sandkeep/deepagents'
import { fromOpenApi } from 'sandkeep/openapi'
import { assertType, test } from 'vitest'

test('deepagents accepts the backend', () => {
  const backend = sandboxBackend(createConversations({ tools: { pay: ({ cents }: { cents: number }) => cents } }))
  assertType<SandboxBackendProtocolV2>(backend)
  assertType<object>(createDeepAgent({ model: 'any', backend }))
})

test("an API's tools take rules, and the usual fetch and headers", () => {
  const tools = fromOpenApi('', { fetch, headers: new Headers() })
  createSandbox({ tools, capabilities: [{ pattern: 'refund', constraints: [param('body.amount').lte(5000)] }] })
  fromOpenApi({}, { headers: async ({ context }) => ({ authorization: String(context) }) })
})

test('files have modes, sources and changes', async () => {
  const source: MountSource = { stat: async () => undefined, readdir: () => [], readFile: async () => Buffer.from('') }
  const tools = { read: tool({ execute: ({ path }: { path: string }, { fs }) => fs.readFile(path, 'utf8') }) }
  const sandbox = createSandbox({ tools, files: { a: { content: '', mode: 0o755 } }, mounts: { '/docs': source } })
  assertType<FileChange[]>(await sandbox.delegate({ inheritFiles: true }).changes('/docs'))
  // @ts-expect-error A source needs all three functions.
  createSandbox({ mounts: { '/docs': { stat: source.stat } } })
})
