import { createSandbox } from 'sandkeep'
import { expect, test } from 'vitest'

/** The value of the last of several runs in one sandbox. */
async function lastValue(...scripts: string[]) {
  const sandbox = createSandbox({ tools: { search: () => 'found' } })
  const last = scripts.pop()
  for (const script of scripts) await sandbox.run(script)
  const { value, error } = await sandbox.run(last)
  expect(error).toBeUndefined()
  return value
}

test.each([
  [
    'every kind of name lasts',
    ['const a = 1; let { b } = { b: 2 }; if (a) { var c = 3 } function d() {} class E {}', '[a, b, c, d.name, E.name]'],
    [1, 2, 3, 'd', 'E'],
  ],
  ['an import lasts', ['import { sep } from "path"', 'sep'], '/'],
  ['a name lasts in strict mode', ['"use strict"; const a = 1; class B {}', '[a, B.name]'], [1, 'B']],
  [
    'a name in a block does not last',
    ['{ const a = 1 } for (let i = 0; i < 1; i++);', '[typeof a, typeof i]'],
    ['undefined', 'undefined'],
  ],
  [
    'a name may be declared again, as anything',
    ['const a = 1', 'class a {}', 'function a(_) {}', 'let a; a'],
    undefined,
  ],
  ['a declaration may use the earlier value', ['const rows = [1, 2]', 'const rows = rows.slice(1); rows'], [2]],
  [
    'an earlier function sees the latest declaration',
    [
      'const rate = 1; function fee(n) { return n * rate } function total(n) { return fee(n) }',
      'const rate = 2; function fee(n) { return n * rate + 1 }',
      'total(10)',
    ],
    21,
  ],
  [
    'a variable is one variable in every run',
    ['let n = 0; const add = () => ++n', 'add(); n += 10', '[add(), n]'],
    [12, 12],
  ],
  ['an enum that is declared again starts afresh', ['enum E { A = "a" }', 'enum E { B = "b" }\nObject.keys(E)'], ['B']],
  [
    'what was declared before an error lasts',
    ['const before = 1; null.x; const after = 2', '[before, typeof after]'],
    [1, 'undefined'],
  ],
  [
    'a declaration that fails leaves the earlier value',
    ['const a = 1, URL = 2', 'const URL = null.x, a = 3', '[a, URL]'],
    [1, 2],
  ],
  ['a declaration that fails leaves the global', ['const fs = null.x', 'typeof fs.readFile'], 'function'],
  ['a syntax error declares nothing', ['const a = 1; (', 'typeof a'], 'undefined'],
  [
    'a shadowed global lasts',
    ['let process = 0; function add() { process++ }', 'add(); process++', 'add(); [process, globalThis.process.pid]'],
    [3, 1],
  ],
  ['a later run may replace a constant', ['const a = 1, URL = 2', 'a = 3; URL = 4', '[a, URL]'], [3, 4]],
  [
    'a shadowed tool stays in tools',
    ['const search = await search()', '[search, await tools.search()]'],
    ['found', 'found'],
  ],
  ['a settled promise lasts', ['const later = search()', 'await later'], 'found'],
  [
    'what is set on process ends with its run',
    [
      'process.env.A = "1"; process.exitCode = 3; process.chdir("/tmp")',
      '[process.env.A, process.exitCode, process.cwd()]',
    ],
    [null, null, '/workspace'],
  ],
  [
    "an earlier run's timer cancels nothing",
    [
      'const old = setTimeout(() => {}, 1)',
      'const wait = new Promise((r) => setTimeout(r, 1, "woke")); clearTimeout(old); wait',
    ],
    'woke',
  ],
])('%s', async (_, scripts, expected) => {
  expect(await lastValue(...scripts)).toEqual(expected)
})

test('a constant is constant within its run', async () => {
  const { error } = await createSandbox().run('const limit = 1\nlimit = 2')
  expect(error).toMatchObject({ message: 'TypeError: Assignment to constant variable.', line: 2 })
})

test('each run reads its own stdin', async () => {
  const sandbox = createSandbox()
  const code = 'let text = ""; for await (const chunk of process.stdin) text += chunk; text'
  expect((await sandbox.run(code, { stdin: 'one' })).value).toBe('one')
  expect((await sandbox.run(code, { stdin: 'two' })).value).toBe('two')
})

test('variables survive a limit, and nothing else of the run does', async () => {
  const sandbox = createSandbox({ limits: { cpuMs: 200 } })
  const stopped = await sandbox.run('let n = 1; queueMicrotask(() => n++); try { for (;;) {} } finally { n++ }')
  expect(stopped).toMatchObject({ stateReset: false, error: { code: 'CPU_LIMIT' } })
  expect((await sandbox.run('await null; n')).value).toBe(1)
})
