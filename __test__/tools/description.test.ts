// What the model is told, as the tools, files and limits of a sandbox vary.

import { createConversations, createSandbox, param, restoreSandbox } from 'sandkeep'
import { sandboxTool as anthropicTool } from 'sandkeep/anthropic'
import { sandboxTool as mcpTool } from 'sandkeep/mcp'
import { describe, expect, test } from 'vitest'
import { key, shell } from '../support/helpers'

const inputSchema = {
  type: 'object',
  properties: {
    id: { type: 'string', description: 'The id of the record, as the search gives it' },
    cents: { type: 'integer', minimum: 1, description: 'An amount in the smallest unit of the currency' },
    note: { type: 'string', description: 'Free text that the customer will see' },
  },
  required: ['id'],
}

/** The last tool has a rule. */
function withTools(count: number, options = {}) {
  const names = Array.from({ length: count }, (_, index) => `shop.act${index}`)
  const description = 'Acts on a record. It may take a while, and tells the owner of the record by mail afterwards.'
  return createSandbox({
    tools: Object.fromEntries(names.map((name) => [name, { description, inputSchema, execute: () => 1 }])),
    capabilities: [{ pattern: 'shop.*' }, { pattern: names.at(-1), constraints: [param('cents').lte(5000)] }],
    ...options,
  })
}

describe('as tools grow in number', () => {
  const signatures = (text: string) => text.match(/^shop\.act\d+\(/gm)?.length ?? 0

  test.each([1, 14, 15, 16, 17, 18, 25, 40, 100])('all %i keep a signature', (count) => {
    expect(signatures(withTools(count).describe())).toBe(count)
  })

  test('less is said of each, by steps', () => {
    const [few, some, many, crowd] = [5, 25, 100, 1000].map((count) => withTools(count).describe())
    expect(few).toContain('shop.act4(input: { id: string /* The id')
    expect(some).toContain('shop.act0(input: { id: string /* The id')
    expect(some).toContain(
      '/** Acts on a record. */\nshop.act23(input: { id: string; cents?: number; note?: string })\n',
    )
    expect(many).toContain('\nshop.act98({ id, cents?, note? })\n')
    expect(crowd).toContain('shop.* (1000)')
  })

  test('those for which there is no room are still named', () => {
    const text = withTools(50).describe({ maxSignatureLength: 1200 })
    expect(signatures(text)).toBeGreaterThan(5)
    expect(text).toMatch(/^More tools.* shop\.act48, shop\.act49$/m)
    expect(text).toContain('shop.act49: Allowed: cents <= 5000.')
  })

  test.each([1, 17, 100, 150, 1000])(
    'with %i, the rule stays, and a client that cuts the text keeps how to search',
    (count) => {
      const files = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`upload-${index}.csv`, '']))
      const text = withTools(count, { files, instructions: 'Be brief. '.repeat(300) }).describe()
      expect(text).toContain('cents <= 5000')
      expect(text.length).toBeLessThan(12_000)
      for (const way of ['searchTools(', 'describeTool(', 'tool --search']) expect(text.slice(0, 2000)).toContain(way)
    },
  )

  test('a lookup gives all that was left out', async () => {
    const { output } = await withTools(100).run('return describeTool("shop.act98")')
    expect(output).toContain('cents?: number /* An amount')
  })
})

describe('files and limits', () => {
  test('the starting files are named with their sizes', () => {
    const files = { 'sales.csv': 'x'.repeat(3 << 20), '/data/a.txt': 'abc', 'my "file"\n```.txt': '' }
    const text = createSandbox({ files }).describe()
    expect(text).toContain(
      'sales.csv (3 MiB), /data/a.txt (3 bytes), "my \\"file\\"\\n\\u0060\\u0060\\u0060.txt" (0 bytes).',
    )
  })

  test('many files are counted by folder', () => {
    const pages = Array.from({ length: 5000 }, (_, index) => [`docs/${index}.md`, 'x'])
    const text = createSandbox({ files: { ...Object.fromEntries(pages), 'task.md': 'Do.' } }).describe()
    expect(text).toContain('Files at the start: docs/ (5000 files, 4.9 KiB), task.md (3 bytes).')
  })

  test('the limits are those of the sandbox, and decide when a file is large', () => {
    const text = createSandbox({ limits: { cpuMs: 2500, timeoutMs: Infinity, memoryBytes: 64 << 20 } }).describe()
    expect(text).toContain('Limits for each run: 2.5 s of computing, 64 MiB of memory. Output past 16 KiB is cut.')
    expect(text).toContain('Stream a large file (over 2 MiB)')
  })
})

test('instructions are in the text, which stays the same after a run and a restore', async () => {
  const options = { instructions: 'Amounts are in cents.', files: { 'a.csv': 'a\n' } }
  const sandbox = createSandbox(options)
  const text = sandbox.describe()
  expect(text.slice(0, 2000)).toContain('\n\nAmounts are in cents.\n\n')
  await sandbox.run('echo b > b.csv', shell)
  const bytes = await sandbox.snapshot({ key })
  expect([sandbox.describe(), (await restoreSandbox(bytes, { key })).describe()]).toEqual([text, text])
  expect(createConversations(options).describe()).toBe(text)
  expect((await restoreSandbox(bytes, { key, instructions: '' })).describe()).not.toContain('cents')
  expect(sandbox.delegate({}).describe()).not.toContain('cents')
  expect(() => createSandbox({ instructions: ['a'] as never })).toThrow('instructions must be a string')
})

test('every module, function and command that it names is there', async () => {
  const sandbox = createSandbox({ files: { 'a.csv': 'n\n1\n' } })
  const text = sandbox.describe()
  const functions = {
    'csv.rows(': 'csv.rows',
    'attach(path)': 'attach',
    "require('xlsx')": "require('xlsx').utils.sheet_to_json",
    "require('node:sqlite')": "require('node:sqlite').DatabaseSync",
    "require('yaml')": "require('yaml').parse",
  }
  for (const [words, expression] of Object.entries(functions)) {
    expect([text.includes(words), (await sandbox.run(`return typeof ${expression}`)).value], words).toEqual([
      true,
      'function',
    ])
  }
  for (const command of ['rg', 'zip', 'unzip', 'yq', 'xlsx2csv', 'sqlite3', 'attach']) {
    expect(text).toMatch(new RegExp(`[ \`]${command}[ ,]`))
    expect((await sandbox.run(`command -v ${command}`, shell)).status, command).toBe('ok')
  }
  expect(createSandbox({ tools: { attach: () => 1 } }).describe()).not.toContain('attach(path)')
})

test('a search shows long declarations in brief, and a lookup whole', async () => {
  const description = `Refunds an order.\n${'It has many conditions. '.repeat(50)}`
  const sandbox = createSandbox({ tools: { refund: { description, inputSchema, execute: () => 1 } } })
  for (const result of [
    await sandbox.run('return searchTools("refund")'),
    await sandbox.run('tool --search refund', shell),
  ]) {
    expect(result.output).toContain('refund(input: { id: string; cents?: number; note?: string }) // Abridged')
    expect(result.output).not.toContain('conditions')
  }
  expect((await sandbox.run('return describeTool("refund")')).output).toContain('many conditions')
})

test('context.fs is the files of the sandbox that made the call', async () => {
  const parent = createSandbox({
    tools: {
      shout: {
        needsApproval: async ({ path }, { fs }) => (await fs.stat(path)).size > 10,
        execute: async ({ path }, { fs }) => fs.writeFile('loud.txt', (await fs.readFile(path, 'utf8')).toUpperCase()),
      },
    },
    files: { 'a.txt': 'parent', 'long.txt': 'more than ten bytes' },
  })
  const child = parent.delegate({ files: { 'a.txt': 'child' } })
  const script = 'await shout({ path: "a.txt" }); return fs.readFileSync("loud.txt", "utf8")'
  expect([(await child.run(script)).value, (await parent.run(script)).value]).toEqual(['CHILD', 'PARENT'])
  expect(await parent.check('shout', { path: 'long.txt' })).toEqual({ decision: 'ask' })
})

describe('a search that finds nothing', () => {
  const options = { tools: { list: () => 'a' }, files: { 'a.txt': 'a\n' } }

  test.each(['grep b a.txt', 'tool list | grep b', 'set -o pipefail; grep b a.txt | sort'])(
    'is no fault: %s',
    async (code) => {
      const sandbox = createSandbox(options)
      const result = await sandbox.run(code, shell)
      expect([result.exitCode, result.output]).toEqual([1, '(Exit status 1, which from grep or rg means no match.)'])
      expect((await mcpTool(sandbox).handler({ code, language: 'shell' })).isError).toBe(false)
      const block = await anthropicTool(sandbox).toolResult({ id: '1', input: { code, language: 'shell' } })
      expect(block.is_error).toBe(false)
    },
  )

  test.each([
    'grep b missing.txt',
    'set -eu; grep b a.txt; echo done',
    'grep b a.txt || exit 1',
    'grep a a.txt; cat missing',
    'test -f b',
  ])('but this is one: %s', async (code) => {
    const { content, isError } = await mcpTool(createSandbox(options)).handler({ code, language: 'shell' })
    expect([content[0].text, isError]).toEqual([expect.stringContaining('EXIT_STATUS'), true])
  })
})
