import { createSandbox, tool } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { shell } from '../support/helpers'

const inputSchema = {
  type: 'object',
  $defs: { Id: { type: 'string' } },
  properties: {
    id: { $ref: '#/$defs/Id' },
    amount: { type: 'number' },
    limit: { anyOf: [{ type: 'integer' }, { type: 'null' }] },
    level: { enum: ['1', 2] },
    dry_run: { type: 'boolean' },
    tags: { type: 'array', items: { type: 'string' } },
    sizes: { type: 'array', items: { type: 'number' } },
    meta: { type: 'object' },
  },
}

const tools = {
  loose: (input) => input,
  'shop.typed': tool({ description: 'Echoes an order.', inputSchema, execute: (input) => input }),
  give: ({ kind }) => ({ text: 'a "b"', bytes: new Uint8Array([104, 0, 105]), big: [2n ** 70n] })[kind],
  broken: () => Promise.reject(new Error('no stock')),
}

const run = (script: string, options = {}) => createSandbox({ tools, ...options }).run(script, shell)

async function expectInput(command: string, input: unknown) {
  const { stdout, stderr } = await run(command)
  expect(stdout, stderr).toBe(`${JSON.stringify(input)}\n`)
}

describe('a flag with no schema', () => {
  test.each([
    ['500', 500],
    ['-1.5', -1.5],
    ['true', true],
    ['null', null],
    [`'{"a":[1]}'`, { a: [1] }],
    ['01234', '01234'],
    ['1e3', '1e3'],
    ['1.10', '1.10'],
    ['12345678901234567890', '12345678901234567890'],
    ['[12345678901234567890]', '[12345678901234567890]'],
    [`'"quoted"'`, '"quoted"'],
    ["''", ''],
    ['', true],
    ['a --v=2', ['a', 2]],
  ])('--v %s', (text, v) => expectInput(`tool loose --v ${text}`, { v }))
})

describe('a flag with a schema', () => {
  test.each([
    ['--id 500', { id: '500' }],
    ['--id --odd', { id: '--odd' }],
    ['--amount 1.10', { amount: 1.1 }],
    ['--limit 007', { limit: 7 }],
    ['--limit null', { limit: null }],
    ['--level 1', { level: '1' }],
    ['--level 2', { level: 2 }],
    ['--dry-run --id=true', { dry_run: true, id: 'true' }],
    ['--no-dry_run', { dry_run: false }],
    ['--tags 1', { tags: ['1'] }],
    ['--sizes 1 --sizes 2', { sizes: [1, 2] }],
    [`--tags '["a"]' --meta '{"k":1}'`, { tags: ['a'], meta: { k: 1 } }],
  ])('%s', (flags, input) => expectInput(`tool shop/typed ${flags}`, input))

  test.each([
    ['--amount ten', 'amount'],
    ['--amount 12345678901234567890', 'more digits'],
    ['--amount 1 --amount 2', 'more than once'],
    ['--id --amount 1', '--id needs a value'],
    ['cus_1', 'Write: tool shop.typed [--id STRING] [--amount NUMBER]'],
    ["--json '{id:1}'", 'JSON object'],
  ])('%s does not reach the tool', async (flags, message) => {
    const { stdout, stderr, exitCode } = await run(`tool shop.typed ${flags}`)
    expect(stderr).toMatch(/^tool: INVALID_INPUT: /)
    expect(stderr).toContain(message)
    expect([stdout, exitCode !== 0]).toEqual(['', true])
  })
})

test('--json takes an argument or standard input, and flags add to it', async () => {
  await expectInput('tool loose', {})
  await expectInput(`tool loose --json '{"a": "\\u0000n1"}'`, { a: '\0n1' })
  await expectInput(`echo '{"a":1,"b":2}' | tool loose --json - --b 3`, { a: 1, b: 3 })
})

test('a long integer goes out and comes back whole', async () => {
  const script = `tool loose --json '{"a": 12345678901234567891, "b": "12345678901234567891"}'`
  expect((await run(script)).stdout).toBe('{"a":12345678901234567891,"b":"12345678901234567891"}\n')
})

test('a string and bytes are printed bare, and no value as nothing', async () => {
  const { stdout } = await run('for kind in text bytes big none; do tool give --kind $kind; done')
  expect(stdout).toBe('a "b"\nh\0i[1180591620717411303424]\n')
})

test('a failure is a code on stderr and a status, and the script goes on', async () => {
  const script = 'for name in broken give nosuch; do tool $name --a 1; echo $?; done'
  const { stdout, stderr } = await run(script, { capabilities: [{ pattern: 'broken' }] })
  expect(stdout).toBe('1\n1\n1\n')
  expect(stderr).toMatch(/^tool: TOOL_FAILED: .*no stock.*^tool: NOT_GRANTED: .*^tool: UNKNOWN_TOOL: /ms)
})

test('only granted tools are listed, found and described', async () => {
  const options = { capabilities: [{ pattern: 'shop/*' }] }
  expect((await run('tool --list', options)).stdout).toBe('shop.typed\tEchoes an order.\n')
  expect((await run('tool --search orders', options)).stdout).toContain('typed(')
  expect((await run('tool shop.typed --help', options)).stdout).toContain('[--dry_run] [--tags ITEM...]')
  expect(await run('tool give --help', options)).toMatchObject({ stdout: '', exitCode: 1 })
})
