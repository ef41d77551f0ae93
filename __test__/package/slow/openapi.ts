// npm run test:openapi. Imports GitHub's description of its API, and calls every operation on a server on loopback.

import { expect, test, vi } from 'vitest'
import { createSandbox } from '../../../dist/index.mjs'
import { fromOpenApi } from '../../../dist/openapi.mjs'
import { githubDocument } from '../../support/github-api.mjs'
import { loopback } from '../../support/http'

const document = JSON.parse(githubDocument())
const resolve = (node) =>
  node?.$ref
    ? resolve(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((parent, key) => parent[key], document),
      )
    : node
const operations = Object.entries(document.paths).flatMap(([path, item]) =>
  Object.entries(item).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
)

/** The operations whose example is missing, or breaks the document's own schema. */
const FAULTY_EXAMPLES = [
  'dependabot/update-repository-access-for-enterprise',
  'markdown/render-raw',
  'dependabot/update-repository-access-for-org',
  'orgs/create-issue-field',
  'codespaces/set-repositories-for-secret-for-authenticated-user',
  'users/create-public-ssh-key-for-authenticated-user',
  'users/create-ssh-signing-key-for-authenticated-user',
]

const PATTERNED = { version: '1.2.3', cluster: 'east', subject_digest: `sha256:${'a'.repeat(64)}` }

function sample(given) {
  const schema = resolve(given)
  if (schema.oneOf) return sample(schema.oneOf[0])
  const byType = {
    integer: schema.minimum ?? 7,
    number: 7,
    boolean: true,
    array: schema.items && [sample(schema.items)],
  }
  return (
    schema.enum?.[0] ??
    byType[schema.type] ??
    { date: '2026-01-02', 'date-time': '2026-01-02T03:04:05Z' }[schema.format] ??
    resolve(given).example ??
    'a b'
  )
}

test('every operation becomes a tool, and the description says how to find one', async () => {
  const warn = vi.spyOn(process, 'emitWarning')
  const tools = fromOpenApi(document, { baseUrl: (await loopback()).url })
  expect(warn).not.toHaveBeenCalled()
  expect(operations.length).toBeGreaterThan(1000)
  expect(Object.keys(tools)).toEqual(operations.map(({ operationId }) => operationId))
  const sandbox = createSandbox({ tools })
  expect(sandbox.describe().length).toBeLessThan(5000)
  const found = await sandbox.run('return (await searchTools("create an issue")).slice(0, 5).map(({ name }) => name)')
  expect(found.value).toContain('issues/create')
  expect((await sandbox.run('return describeTool("issues/create")')).output).toMatch(/owner: string.*title: string/)
})

test("each operation sends the document's own example, to its own path", async () => {
  const { url, requests } = await loopback()
  const sandbox = createSandbox({
    tools: fromOpenApi(document, { baseUrl: url, headers: { authorization: 'Bearer 1' } }),
  })
  const refused = []
  for (const { operationId, method, path, parameters = [], requestBody } of operations) {
    const needed = parameters.map(resolve).filter(({ required }) => required)
    const input = Object.fromEntries(needed.map(({ name, schema }) => [name, PATTERNED[name] ?? sample(schema)]))
    const [mediaType, media] = Object.entries(requestBody?.content ?? {})[0] ?? []
    const body = resolve(Object.values(media?.examples ?? {})[0])?.value
    const { error } = await sandbox.run(
      `await tools[${JSON.stringify(operationId)}](${JSON.stringify({ ...input, body })})`,
    )
    if (error) {
      refused.push(operationId)
      continue
    }
    const sent = requests.pop()
    expect(sent.line.replace(/\?.*/, '')).toBe(
      `${method} ${path.replace(/\{(.*?)\}/g, (_, name) => encodeURIComponent(input[name]))}`,
    )
    expect(sent.headers.authorization).toBe('Bearer 1')
    if (body !== undefined && mediaType === 'application/json') expect(JSON.parse(String(sent.body))).toEqual(body)
  }
  expect(refused).toEqual(FAULTY_EXAMPLES)
})
