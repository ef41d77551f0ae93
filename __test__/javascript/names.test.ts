// Tools whose names also mean something else, and scripts that were meant for the shell.

import { describe, expect, test } from 'vitest'
import { createSandbox } from 'sandkeep'

describe('a tool with the name of a global', () => {
  const tools = { csv: () => 1, 'fs.read_file': () => 2, 'shell/run': () => 3, 'tools.list': () => 4, console: () => 5 }

  test('is reached through tools, and leaves the global alone', async () => {
    const { value } = await createSandbox({ tools }).run(`
      const results = [tools.csv(), tools.fs.read_file(), tools.shell.run(), tools.tools.list(), tools.console()]
      return [await Promise.all(results), csv.parse('a\\n1'), fs.existsSync('/'), (await shell('tool csv')).stdout]`)
    expect(value).toEqual([[1, 2, 3, 4, 5], [{ a: '1' }], true, '1\n'])
  })

  test('is described as it must be called', () => {
    expect(createSandbox({ tools }).describe()).toMatch(/^tools\.fs\.read_file\(/m)
  })

  test.each([
    ['await fs.read_file({})', 'write tools.fs.read_file'],
    ['await csv({})', 'write tools.csv'],
  ])('is pointed to by the error of %s', async (script, advice) => {
    expect((await createSandbox({ tools }).run(script)).error?.message).toContain(advice)
  })
})

describe('a tool with the name of a keyword', () => {
  const tools = { delete: () => 'gone', void: () => 'voided', import: () => 'in', 'export.all': () => 'out' }

  test.each([
    ['await delete({ id: 1 })', 'delete_'],
    ['const input = { id: 1 }; delete(input)', 'delete_'],
    ['const row = { input: {} }; await delete(row.input)', 'delete_'],
    ['delete({ id: 1 }).then(console.log)', 'delete_'],
    ['await void({ id: 1 })', 'void_'],
    ['await import({ id: 1 })', 'import_'],
    ['await export.all()', 'export_'],
  ])('refuses %s before anything runs', async (script, spelling) => {
    const { error, stdout } = await createSandbox({ tools }).run(`console.log('ran'); ${script}`)
    expect([error?.code, stdout]).toEqual(['SYNTAX_ERROR', ''])
    expect(error?.message).toContain(`Write ${spelling} for the tool`)
  })

  test('leaves the operators alone', async () => {
    const script = 'const row = { a: 1, b: 2 }; delete(row.a); void(0); return [row, await delete_()]'
    expect((await createSandbox({ tools }).run(script)).value).toEqual([{ b: 2 }, 'gone'])
  })
})

describe('a tool with the name of a variable', () => {
  const tools = { 'orders.list': () => [1, 2], 'orders.find': () => [3], search: () => 'found' }

  test.each([
    ['const orders = await orders.list(); return orders', [1, 2]],
    ['const orders = await orders.find({ id: 3 }); return orders', [3]],
    ['const search = await search(); return search', 'found'],
    ['search = await search(); return search', 'found'],
  ])('can be called again by %s', async (script, value) => {
    const sandbox = createSandbox({ tools })
    for (let turn = 0; turn < 3; turn++) expect(await sandbox.run(script)).toMatchObject({ status: 'ok', value })
  })

  test('leaves the variable its value and its own methods', async () => {
    const sandbox = createSandbox({ tools })
    await sandbox.run('const orders = await orders.list()')
    const { value } = await sandbox.run('[orders.length, orders.find((id) => id > 1), await orders.find({}), orders]')
    expect(value).toEqual([2, 2, [3], [1, 2]])
  })

  test("never takes the place of a script's function, or of a parameter", async () => {
    const sandbox = createSandbox({ tools })
    const own = await sandbox.run(
      'const search = () => 1, orders = { list: () => 2 }; [await search(), await orders.list()]',
    )
    expect(own).toMatchObject({ value: [1, 2], calls: [] })
    expect(await sandbox.run('[{}].map((orders) => orders.list())')).toMatchObject({ status: 'error', calls: [] })
  })
})

describe('shell text that is run as JavaScript', () => {
  test.each([
    'ls -la',
    'ls',
    'cat notes.txt | head',
    '# count them\ngrep -c north sales.csv',
    'for name in *.csv; do wc -l "$name"; done',
    'total=$(wc -l < sales.csv); echo "$total"',
  ])('is told to set the language: %s', async (script) => {
    const { error } = await createSandbox().run(script)
    expect(error?.message).toContain('Set language to "shell"')
    expect(error?.message).not.toContain('semicolon')
  })

  test.each(['const a = ;', 'file = {', 'for (const x of) {}', 'const total = sort + 1'])(
    'is not seen in %s',
    async (script) => {
      expect((await createSandbox().run(script)).error?.message).not.toContain('shell')
    },
  )
})
