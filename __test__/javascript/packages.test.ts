// npm packages from a node_modules folder. Node is the referee for real ones.

import { execFileSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { createSandbox } from 'sandkeep'

const root = fileURLToPath(new URL('../..', import.meta.url))
const mounts = { '/workspace/node_modules': realpathSync(`${root}/node_modules`) }

/** By package, a function of its exports. */
const USES = {
  zod: `({ z }) => {
    const schema = z.object({ id: z.number().int().positive(), mail: z.email(), tags: z.array(z.string()).default([]) })
    return [schema.parse({ id: 1, mail: 'a@example.com' }), schema.safeParse({ id: -1.5 }).error.issues, z.toJSONSchema(schema)]
  }`,
  lodash: `(_) => [
    _.mapValues(_.groupBy([{ a: 1, n: 2 }, { a: 1, n: 3 }, { a: 2, n: 4 }], 'a'), (rows) => _.sumBy(rows, 'n')),
    _.camelCase('Déjà vu, again'), _.template('<%- x %>!')({ x: '<b>' }), _.cloneDeep({ at: new Date(0), list: [[1]] }),
    _.chain([3, 1, 2]).sortBy().map((n) => n * 2).value(), _.isTypedArray(new Uint8Array(1)), _.get({ a: [{ b: 1 }] }, 'a[0].b'),
  ]`,
  'date-fns': `(dates) => {
    const day = dates.parseISO('2024-01-31T10:00:00')
    return [dates.format(dates.addMonths(day, 1), 'EEEE, do MMMM yyyy'), dates.differenceInBusinessDays(new Date(2024, 5, 1), day),
      dates.formatDistance(day, new Date(2023, 0, 1)), dates.parse('05/03/24', 'dd/MM/yy', day), dates.getISOWeek(day)]
  }`,
  papaparse: String.raw`(Papa) => [
    Papa.parse('id;name\r\n1;"Nut; M4"\r\n2;Bolt', { header: true, dynamicTyping: true }).data, Papa.unparse([{ a: 'x,"y"', b: 1 }]),
  ]`,
  'decimal.js': `(Decimal) => [new Decimal('0.1').plus('0.2'), new Decimal(2).sqrt(), Decimal.ln(10), Decimal('1.005').toFixed(2), new Decimal(7).pow(40)]`,
  marked: String.raw`({ marked }) => marked.parse('# Title\n\n- *one*\n- [two](https://example.com)\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n> said <b>so</b>')`,
}

const LOADS = [
  ['zod', "require('zod')"],
  ['zod', "await import('zod')"],
  ['lodash', "require('lodash')"],
  ['lodash', "(await import('lodash')).default"],
  ['lodash', "(await import('lodash-es')).default"],
  ['date-fns', "require('date-fns')"],
  ['date-fns', "await import('date-fns')"],
  ['papaparse', "require('papaparse')"],
  ['papaparse', "(await import('papaparse')).default"],
  ['decimal.js', "require('decimal.js')"],
  ['decimal.js', "(await import('decimal.js')).default"],
  ['marked', "await import('marked')"],
] as const

test.each(LOADS)("%s gives Node's answers from %s", { timeout: 60_000 }, async (name, load) => {
  const script = `(async () => console.log(JSON.stringify((${USES[name]})(${load}))))()`
  const env = { ...process.env, TZ: 'UTC' }
  const expected = execFileSync(process.execPath, ['-e', script], { cwd: root, env, encoding: 'utf8' })
  expect((await createSandbox({ mounts }).run(script)).output).toBe(expected)
})

/** A sandbox with these files under /workspace. An object is written as JSON. */
function withFiles(files, tools = {}) {
  const entries = Object.entries(files).map(([path, content]) => [
    `/workspace/${path}`,
    typeof content === 'string' ? content : JSON.stringify(content),
  ])
  return createSandbox({ files: Object.fromEntries(entries), tools })
}

const gives = (value) => `module.exports = ${JSON.stringify(value)}`

describe('resolution', () => {
  const files = {
    'package.json': { name: 'own', exports: './own.js', imports: { '#lib/*': './lib/*.js', '#plain': 'plain' } },
    'own.js': gives('own'),
    'lib/a.js': gives('lib a'),
    'node_modules/plain/index.js': gives('plain'),
    'node_modules/plain/more.json': [1],
    'node_modules/main/package.json': { main: 'dist' },
    'node_modules/main/dist/index.js': "module.exports = require('plain')",
    'node_modules/main/node_modules/plain/index.js': gives('nested plain'),
    'node_modules/@scope/both/package.json': {
      exports: {
        '.': { types: './x.d.ts', browser: './no.js', node: { import: './esm.mjs' }, default: ['./cjs.js'] },
        './parts/*': './parts/*.js',
        './parts/secret/*': null,
        './outside': '../../plain/index.js',
      },
    },
    'node_modules/@scope/both/esm.mjs': 'export default typeof require + " esm"',
    'node_modules/@scope/both/cjs.js': gives('cjs'),
    'node_modules/@scope/both/parts/a.js': gives('part'),
    'node_modules/@scope/both/parts/secret/b.js': gives('secret'),
    'node_modules/modern/index.js': 'export const b = 2, a = 1; export default 3',
    'node_modules/csv/index.js': gives('their csv'),
    'node_modules/path/index.js': gives('their path'),
    'node_modules/compares/index.js': 'const a = 1, B = 2; module.exports = [a < B > (0), typeof define]',
    'node_modules/native/index.js': "require('./addon.node')",
    'node_modules/native/addon.node': '',
  }

  test.each([
    ["require('plain')", 'plain'],
    ["require('plain/more')", [1]],
    ["require('main')", 'nested plain'],
    ["require('@scope/both')", 'cjs'],
    ["import value from '@scope/both'; value", 'undefined esm'],
    ["require('@scope/both/parts/a')", 'part'],
    ["[require('own'), require('#lib/a'), require('#plain')]", ['own', 'lib a', 'plain']],
    ["[Object.keys(await import('modern')), require('modern').__esModule]", [['a', 'b', 'default'], true]],
    [
      "[require('csv'), typeof csv.parse, require('path').sep, require('path/')]",
      ['their csv', 'function', '/', 'their path'],
    ],
    ["require('compares')", [true, 'undefined']],
    ["require.resolve('plain')", '/workspace/node_modules/plain/index.js'],
    [`(await shell("cd lib && node -p 'require(\\"plain\\")'")).stdout`, 'plain\n'],
  ])('%s', async (script, value) => {
    expect(await withFiles(files, { define: () => 1 }).run(script)).toMatchObject({ value })
  })

  test.each([
    ['@scope/both/cjs.js', 'ERR_PACKAGE_PATH_NOT_EXPORTED'],
    ['@scope/both/parts/secret/b', 'ERR_PACKAGE_PATH_NOT_EXPORTED'],
    ['@scope/both/outside', 'ERR_INVALID_PACKAGE_TARGET'],
    ['#missing', 'ERR_PACKAGE_IMPORT_NOT_DEFINED'],
    ['plain/missing', 'MODULE_NOT_FOUND'],
    ['absent', 'MODULE_NOT_FOUND'],
    ['native', 'ERR_DLOPEN_FAILED'],
  ])('%s fails with %s', async (specifier, code) => {
    const { value } = await withFiles(files).run(`try { require('${specifier}') } catch (error) { return error.code }`)
    expect(value).toBe(code)
  })

  test('follows links to where a package really is', async () => {
    const sandbox = withFiles({
      'node_modules/.store/a/node_modules/a/index.js': "module.exports = require('b')",
      'node_modules/.store/a/node_modules/b/index.js': gives('b'),
    })
    await sandbox.run('ln -s .store/a/node_modules/a node_modules/a', { language: 'shell' })
    expect((await sandbox.run("require('a')")).value).toBe('b')
  })
})

test('a package lasts from run to run, until a file of it changes', async () => {
  const sandbox = withFiles({ 'node_modules/money/index.js': 'exports.Money = class {}' })
  await sandbox.run("const price = new (require('money').Money)()")
  expect((await sandbox.run("price instanceof require('money').Money")).value).toBe(true)
  await sandbox.run("fs.writeFileSync('node_modules/money/index.js', 'exports.changed = true')")
  expect((await sandbox.run("require('money').changed")).value).toBe(true)
})

test('a package that a limit cut off is loaded again', async () => {
  const sandbox = withFiles({ 'node_modules/slow/index.js': 'while (globalThis.spins); exports.ready = true' })
  const cut = await sandbox.run("globalThis.spins = true; require('slow')", { limits: { cpuMs: 50 } })
  expect(cut.error?.code).toBe('CPU_LIMIT')
  expect((await sandbox.run("globalThis.spins = false; require('slow').ready")).value).toBe(true)
})
