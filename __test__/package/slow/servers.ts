// npm run test:servers. Installs real MCP servers, starts each on stdio with no network, and uses their schemas.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { createSandbox } from '../../../dist/index.mjs'
import { fromTools } from '../../../dist/mcp.mjs'
import { execute, newFolder, npmInstall, removeFolders } from '../project'

const FROM_NPM = [
  '@antv/mcp-server-chart@0.9.10',
  '@modelcontextprotocol/server-everything@2026.8.31',
  '@modelcontextprotocol/server-filesystem@2026.8.31',
  '@modelcontextprotocol/server-memory@2026.8.31',
  '@notionhq/notion-mcp-server@2.5.2',
]
const FROM_PYPI = [
  'excel-mcp-server==2.2.2',
  'mcp-grafana==2.1.1',
  'mcp-server-git==2026.10.19',
  'mcp-server-time==2026.10.19',
]

/** `SANDKEEP_SERVERS` names a folder in which to keep the servers between runs. */
const home = process.env.SANDKEEP_SERVERS ?? newFolder()
const data = newFolder()
const [npm, pypi] = [join(home, 'node_modules/.bin'), join(home, 'python/bin')]

/** `script` calls the server for real. Those without one serve a service that is out of reach. */
const SERVERS = [
  { name: 'chart', made: 'zod', command: [`${npm}/mcp-server-chart`] },
  {
    name: 'everything',
    made: 'zod',
    command: [`${npm}/mcp-server-everything`],
    script: 'return everything.get_sum({ a: 19.99, b: 1 })',
    answer: /20\.9/,
  },
  {
    name: 'files',
    made: 'zod',
    command: [`${npm}/mcp-server-filesystem`, data],
    script: `await files.write_file({ path: '${data}/a.txt', content: 'one' })
      await files.edit_file({ path: '${data}/a.txt', edits: [{ oldText: 'one', newText: 'two' }] })
      return files.read_text_file({ path: '${data}/a.txt' })`,
    answer: /two/,
  },
  {
    name: 'memory',
    made: 'zod',
    command: [`${npm}/mcp-server-memory`],
    script: `await memory.create_entities({ entities: [{ name: 'Ann', entityType: 'person', observations: ['rows'] }] })
      return memory.search_nodes({ query: 'rows' })`,
    answer: /Ann/,
  },
  { name: 'notion', made: 'OpenAPI', command: [`${npm}/notion-mcp-server`] },
  {
    name: 'excel',
    made: 'Pydantic',
    command: [`${pypi}/excel-mcp-server`, 'stdio'],
    script: `return excel.create_workbook({ path: '${data}/a.xlsx' })`,
    answer: /a\.xlsx/,
  },
  { name: 'grafana', made: 'Go', command: [`${pypi}/mcp-grafana`] },
  {
    name: 'git',
    made: 'Pydantic',
    command: [`${pypi}/mcp-server-git`],
    script: `return git.git_log({ repo_path: '${data}' })`,
    answer: /The first commit/,
  },
  {
    name: 'time',
    made: 'Python',
    command: [`${pypi}/mcp-server-time`],
    script: `return time.convert_time({ source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Tokyo' })`,
    answer: /T21:00/,
  },
]

/** Python's `jsonschema`, which the Python servers bring, is the referee. */
const REFEREE = `
import json, sys, jsonschema
cases = json.load(open(sys.argv[1]))
print(json.dumps([[jsonschema.validators.validator_for(schema)(schema).is_valid(each) for each in inputs] for schema, inputs in cases]))`

const FORMATTED = { date: '2026-01-02', uri: 'https://example.com/', uuid: '123e4567-e89b-42d3-a456-426614174000' }

/** A likely value for a schema, with its required fields or with all. */
function sample(root, node, hasAll: boolean, depth = 0) {
  const inner = (child) => sample(root, child, hasAll && depth < 4, depth + 1)
  if (node.$ref)
    return inner(
      node.$ref
        .split('/')
        .slice(1)
        .reduce((parent, key) => parent[key], root),
    )
  if ('const' in node || node.enum) return node.const ?? node.enum[0]
  if (node.anyOf ?? node.oneOf) return inner((node.anyOf ?? node.oneOf)[0])
  const [type] = [node.type].flat()
  if (type === 'array')
    return Array.from({ length: Math.max(node.minItems ?? 0, Number(hasAll)) }, () => inner(node.items ?? {}))
  if (type !== 'object')
    return (
      { number: node.minimum ?? 1, integer: node.minimum ?? 1, boolean: true }[type] ?? FORMATTED[node.format] ?? 'A1'
    )
  const fields = Object.entries(node.properties ?? {}).filter(([name]) => hasAll || node.required?.includes(name))
  return Object.fromEntries(fields.map(([name, field]) => [name, inner(field)]))
}

/** Likely inputs, and each of their fields in turn with a value of every other kind. */
function inputsFor(schema) {
  const [least, most] = [sample(schema, schema, false), sample(schema, schema, true)]
  const spoiled = Object.keys(most).flatMap((name) =>
    [null, -1.5, true, [], [{}]].map((value) => ({ ...least, [name]: value })),
  )
  return [least, most, { ...least, unknown: 1 }, ...spoiled]
}

beforeAll(async () => {
  writeFileSync(join(home, 'package.json'), '{ "private": true }')
  await npmInstall(home, '--ignore-scripts', ...FROM_NPM)
  await execute(home, ['python3', '-m', 'venv', 'python'])
  await execute(home, [`${pypi}/pip`, 'install', '--quiet', ...FROM_PYPI])
  await execute(data, ['git', 'init', '--quiet'])
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com']
  await execute(data, ['git', ...author, 'commit', '--quiet', '--allow-empty', '--message', 'The first commit'])
})

afterAll(removeFolders)

describe.each(SERVERS)('$name, whose schemas come from $made', ({ name, command, script, answer }) => {
  const client = new Client({ name: 'test', version: '1' })
  let definitions, sandbox

  beforeAll(async () => {
    const [args, env] = [['--map-root-user', '--net', ...command], { MEMORY_FILE_PATH: join(data, 'memory.jsonl') }]
    await client.connect(new StdioClientTransport({ command: 'unshare', args, env, stderr: 'ignore' }))
    definitions = (await client.listTools()).tools
    sandbox = createSandbox({ tools: await fromTools(client, { prefix: name, needsApproval: () => false }) })
  })

  afterAll(() => client.close())

  test('every tool is there, with a typed signature', async () => {
    const { value } = await sandbox.run('return Promise.all((await listTools()).map(({ name }) => describeTool(name)))')
    expect(value).toHaveLength(definitions.length)
    for (const signature of value) expect(signature).not.toContain('input?: object')
  })

  test('inputs are judged as the referee judges them', async () => {
    const cases = definitions.map(({ inputSchema }) => [inputSchema, inputsFor(inputSchema)])
    writeFileSync(join(data, 'cases.json'), JSON.stringify(cases))
    const verdicts = JSON.parse(await execute(data, [`${pypi}/python`, '-c', REFEREE, 'cases.json']))
    expect(new Set(verdicts.flat())).toEqual(new Set([true, false]))
    for (const [index, definition] of definitions.entries()) {
      for (const [place, input] of cases[index][1].entries()) {
        const { decision, message } = await sandbox.check(`${name}.${definition.name}`, input)
        expect(decision === 'allow', `${definition.name} ${JSON.stringify(input)}: ${message}`).toBe(
          verdicts[index][place],
        )
      }
    }
    console.log(`${name}: ${definitions.length} tools, ${verdicts.flat().length} inputs`)
  })

  test.runIf(script)('a script calls it', async () => {
    expect(await sandbox.run(script)).toMatchObject({ status: 'ok', output: expect.stringMatching(answer) })
  })
})
