// SQLite among the sandbox's runs, limits, pauses and mounts. Its API and its command are in the conformance tables.

import { createSandbox, replay, restoreSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { approveAll, key, shell } from '../support/helpers'
import { files, samplesFolder } from './samples'

const OPEN = `const { DatabaseSync } = require('node:sqlite'); const db = new DatabaseSync('a.db');`
const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)'

/** What a query gives on a copy of the database's one file, as an application would take it. */
async function queryCopy(sandbox, sql) {
  const copy = createSandbox({ files: { '/workspace/a.db': await sandbox.fs.readFile('/workspace/a.db') } })
  return (await copy.run(`sqlite3 a.db 'PRAGMA integrity_check' '${sql}'`, shell)).output
}

test.each(['wal.db', 'journal.db'])('%s, which a crash left, has its committed rows and no others', async (name) => {
  const result = await createSandbox({ files }).run(`sqlite3 ${name} 'SELECT * FROM notes'; ls ${name}*`, shell)
  expect(result.output).toBe(`one\ntwo\nthree\n${name}\n`)
})

test('a journal is rolled back also after a commit of two databases in memory', async () => {
  const { output } = await createSandbox({ files }).run(
    `sqlite3 :memory: 'BEGIN; CREATE TABLE t(a); CREATE TEMP TABLE u(a); COMMIT'; sqlite3 torn.db 'SELECT count(*), max(length(text)) FROM notes'`,
    shell,
  )
  expect(output).toBe('8|300\n')
})

test('a database with a write-ahead log can be read where nothing may be written', async () => {
  const sandbox = createSandbox({ mounts: { '/data': samplesFolder }, writable: ['/tmp'] })
  const { output } = await sandbox.run(`sqlite3 /data/wal.db 'SELECT count(*) FROM notes' 'DELETE FROM notes'`, shell)
  expect(output).toMatch(/^3\n.*attempt to write a readonly database/)
})

test.each(['DELETE', 'WAL'])('in %s mode, the file has every commit though it was never closed', async (mode) => {
  const sandbox = createSandbox()
  await sandbox.run(`${OPEN} db.exec('PRAGMA journal_mode = ${mode}; CREATE TABLE t(a); INSERT INTO t VALUES (1)')`)
  await sandbox.run(
    `for (const { a } of db.prepare('SELECT 2 AS a FROM t LIMIT 1').iterate()) db.prepare('INSERT INTO t VALUES (?)').run(a)`,
  )
  expect(await queryCopy(sandbox, 'SELECT count(*) FROM t')).toBe('ok\n2\n')
})

test.each([
  ['javascript', `${OPEN} for (;;) try { db.exec('${ENDLESS} SELECT count(*) FROM n') } catch {}`],
  ['shell', `sqlite3 :memory: '${ENDLESS} SELECT count(*) FROM n'`],
] as const)('a limit stops a query in %s, and keeps the variables', async (language, script) => {
  const result = await createSandbox().run(script, { language, limits: { cpuMs: 100 } })
  expect(result).toMatchObject({ error: { code: 'CPU_LIMIT' }, stateReset: false })
})

test.each(['DELETE', 'WAL', 'OFF'])(
  'in %s mode, a run that is cut off among commits leaves whole ones',
  async (mode) => {
    const sandbox = createSandbox()
    await sandbox.run(`${OPEN} db.exec(\`PRAGMA journal_mode = ${mode}; PRAGMA synchronous = OFF; PRAGMA cache_size = 5;
    CREATE TABLE t(a, filling); CREATE INDEX i ON t(a); ${ENDLESS} INSERT INTO t SELECT 0, zeroblob(3000) FROM n LIMIT 40\`)`)
    for (let cpuMs = 5; cpuMs < 25; cpuMs += 2) {
      const result = await sandbox.run(`for (;;) db.exec('UPDATE t SET a = a + 1')`, { limits: { cpuMs } })
      expect(result.error?.code).toBe('CPU_LIMIT')
      expect(await queryCopy(sandbox, 'SELECT count(*), count(DISTINCT a) FROM t')).toBe('ok\n40|1\n')
    }
    expect((await sandbox.run(`db.prepare('SELECT min(a) = max(a) AND min(a) > 0 AS ok FROM t').get().ok`)).value).toBe(
      1,
    )
  },
)

test.each([
  ['CPU_LIMIT', { limits: { cpuMs: 150 } }, 'SELECT zeroblob(1000) FROM n'],
  ['MEMORY_LIMIT', { limits: { memoryBytes: 64 << 20 } }, 'SELECT randomblob(i * i * i * i * i * i) FROM n'],
])('a transaction that ends at %s leaves no row and no lock', async (code, options, rows) => {
  const sandbox = createSandbox()
  const result = await sandbox.run(
    `${OPEN} db.exec("CREATE TABLE t(a); INSERT INTO t VALUES ('kept'); BEGIN; DELETE FROM t; ${ENDLESS} INSERT INTO t ${rows}")`,
    options,
  )
  expect(result.error?.code).toBe(code)
  expect(await queryCopy(sandbox, 'SELECT * FROM t')).toBe('ok\nkept\n')
  expect((await sandbox.run(`sqlite3 a.db 'INSERT INTO t VALUES (2)' 'SELECT * FROM t'`, shell)).output).toBe(
    'kept\n2\n',
  )
})

test('full storage fails the statement, and leaves the database as it was', async () => {
  const sandbox = createSandbox({ limits: { storageBytes: 1 << 20 } })
  const { error } = await sandbox.run(
    `${OPEN} db.exec('CREATE TABLE t(a); INSERT INTO t VALUES (1); INSERT INTO t VALUES (zeroblob(2e6))')`,
  )
  expect(error?.message).toContain('database or disk is full')
  await sandbox.run(`db.exec('INSERT INTO t VALUES (2)')`)
  expect(await queryCopy(sandbox, 'SELECT * FROM t')).toBe('ok\n1\n2\n')
})

describe.each([
  'journal_mode = DELETE',
  'journal_mode = PERSIST',
  'journal_mode = MEMORY',
  'synchronous = OFF',
  'locking_mode = EXCLUSIVE',
])('with %s, a transaction over two databases', (pragma) => {
  const SETUP = `${OPEN} db.exec(\`ATTACH 'b.db' AS b; PRAGMA main.${pragma}; PRAGMA b.${pragma};
    CREATE TABLE t(a, filling); CREATE TABLE b.u(a, filling); INSERT INTO t VALUES (0, 0); INSERT INTO u VALUES (0, 0)\`)`
  const BOTH = 'SELECT t.a, u.a AS b FROM t, u'

  async function inFiles(sandbox) {
    const [a, b] = await Promise.all(['a', 'b'].map((name) => sandbox.fs.readFile(`/workspace/${name}.db`)))
    const copy = createSandbox({ files: { 'a.db': a, 'b.db': b } })
    return (await copy.run(`sqlite3 a.db "ATTACH 'b.db' AS b" 'PRAGMA integrity_check' '${BOTH}'`, shell)).output
  }

  test('is in both or in neither, wherever the run is cut off', async () => {
    const sandbox = createSandbox()
    await sandbox.run(SETUP)
    const forever = `for (;;) db.exec('BEGIN; UPDATE t SET a = a + 1; UPDATE u SET a = a + 1, filling = randomblob(1e5); COMMIT')`
    for (let cpuMs = 5; cpuMs < 25; cpuMs++) {
      expect((await sandbox.run(forever, { limits: { cpuMs } })).error?.code).toBe('CPU_LIMIT')
      expect(await inFiles(sandbox)).toMatch(/^ok\n(\d+)\|\1\n$/)
    }
    expect(await inFiles(sandbox)).not.toBe('ok\n0|0\n')
  })

  // The largest is too much for the pages that are written early, and so fails before the commit's last step.
  test.each([2e6, 3e7])('is in neither if %d bytes do not fit the second', async (bytes) => {
    const sandbox = createSandbox({ limits: { storageBytes: 1 << 20 } })
    await sandbox.run(`${SETUP}; db.exec('PRAGMA b.cache_size = 20000')`)
    const { error } = await sandbox.run(
      `db.exec('BEGIN; UPDATE t SET a = 5; UPDATE u SET a = 5, filling = zeroblob(${bytes}); COMMIT')`,
    )
    expect(error?.message).toContain('database or disk is full')
    expect(await inFiles(sandbox)).toBe('ok\n0|0\n')
    const again = `db.exec('BEGIN IMMEDIATE; UPDATE t SET a = a + 1; COMMIT; UPDATE u SET a = a + 2'); db.prepare('${BOTH}').get()`
    expect((await sandbox.run(again)).value).toEqual({ a: 1, b: 2 })
    expect(await inFiles(sandbox)).toBe('ok\n1|2\n')
  })
})

test('a script that fails has its own transaction rolled back, and not one from an earlier run', async () => {
  const sandbox = createSandbox()
  await sandbox.run(`${OPEN} db.exec('CREATE TABLE t(a); BEGIN; INSERT INTO t VALUES (1)'); throw new Error('oops')`)
  await sandbox.run(`db.exec('BEGIN; INSERT INTO t VALUES (2)')`)
  await sandbox.run(`db.exec('SELEC')`)
  await sandbox.run(`db.exec('COMMIT')`)
  expect(await queryCopy(sandbox, 'SELECT * FROM t')).toBe('ok\n2\n')
})

test('a connection, its transaction and its iterator go on after a pause and a restore', async () => {
  const options = { tools: { approve: () => 10 }, capabilities: [{ pattern: 'approve', approval: true }] } as const
  const sandbox = createSandbox(options)
  const paused = await sandbox.run(`${OPEN}
    db.exec('CREATE TABLE t(a); CREATE TABLE u(a); INSERT INTO t VALUES (1), (2); BEGIN; INSERT INTO u VALUES (0)')
    const rows = db.prepare('SELECT a FROM t').iterate()
    rows.next()
    const extra = await approve()
    for (const { a } of rows) db.prepare('INSERT INTO u VALUES (? + ?)').run(BigInt(a), BigInt(extra))
    db.exec('COMMIT')`)
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, ...options })
  expect(await restored.resume(approveAll(paused))).toMatchObject({ status: 'ok' })
  expect(await queryCopy(restored, 'SELECT * FROM u')).toBe('ok\n0\n12\n')
})

test('forks have their own databases and random numbers', async () => {
  const sandbox = createSandbox()
  await sandbox.run(`${OPEN} db.exec('CREATE TABLE t(a); INSERT INTO t VALUES (random())')`)
  const both = [sandbox, await sandbox.fork()]
  for (const each of both) await each.run(`db.exec('INSERT INTO t VALUES (random())')`)
  const [one, other] = await Promise.all(
    both.map(async (each) => (await queryCopy(each, 'SELECT a FROM t')).split('\n')),
  )
  expect([one.length, one[1]]).toEqual([4, other[1]])
  expect(one[2]).not.toBe(other[2])
})

test("SQL's time and randomness replay", async () => {
  const sandbox = createSandbox({ record: true })
  const live = await sandbox.run(
    `sqlite3 a.db "SELECT random(), unixepoch('subsec'), datetime('now', 'localtime')"`,
    shell,
  )
  expect(live.stdout).toMatch(/^-?\d+\|\d+\.\d+\|20\d\d-/)
  expect(await replay(await sandbox.recording())).toEqual([live])
})
