// Measures CSV, SQLite and workbooks beside the programs that people would otherwise use, with every answer checked.
//
//   node bench/data.mjs [--rounds N]
//
// It needs sqlite3 on the PATH. Figures are CPU time, which other work on the machine changes less than elapsed time.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { createSandbox } from 'sandkeep'
import { salesCsv } from '../examples/sales.mjs'
import { root, run } from '../scripts/programs.mjs'
import { row, section } from './table.mjs'

const { values: flags } = parseArgs({ options: { rounds: { type: 'string', default: '3' } } })
const WORKBOOK_ROWS = 100_000

if (!existsSync(join(root, 'bench/peers/node_modules/xlsx')))
  await run('npm', ['ci', '--prefix', 'bench/peers', '--ignore-scripts'])
const XLSX = createRequire(join(root, 'bench/peers/'))('xlsx')

const { csv, top } = salesCsv(50_000_000)
const folder = mkdtempSync(join(tmpdir(), 'bench-'))
process.on('exit', () => rmSync(folder, { recursive: true }))
writeFileSync(join(folder, 'sales.csv'), csv)

const lines = csv.toString('latin1').split('\n', WORKBOOK_ROWS + 1)
const table = lines.map((line) => line.split(',').map((field) => (Number.isNaN(Number(field)) ? field : Number(field))))
const book = { SheetNames: ['Sales'], Sheets: { Sales: XLSX.utils.aoa_to_sheet(table) } }
const workbook = XLSX.write(book, { type: 'buffer', bookSST: true, compression: true })

/** What `work` gives, and the milliseconds of CPU time that this process took for it. */
async function measured(work) {
  const before = process.cpuUsage()
  const answer = await work()
  const { user, system } = process.cpuUsage(before)
  return [answer, (user + system) / 1000]
}

async function inSandbox(script, language) {
  const files = { '/workspace/sales.csv': csv, '/workspace/sales.xlsx': workbook }
  const sandbox = createSandbox({ files, limits: { cpuMs: 100_000 } })
  const [result, timeMs] = await measured(() => sandbox.run(script, { language }))
  await sandbox.dispose()
  return [result.error ?? result.value ?? result.stdout, timeMs]
}

function inBash(script) {
  const { stdout, stderr } = spawnSync('bash', ['-c', `TIMEFORMAT='%U %S'; time ${script}`], {
    cwd: folder,
    encoding: 'utf8',
  })
  const [user, system] = stderr.split(' ').map(Number)
  return [stdout, (user + system) * 1000]
}

const groupBy = (rows) => `
  const cents = {}
  for (const row of ${rows}) cents[row.product] = (cents[row.product] ?? 0) + row.qty * Math.round(row.price * 100)
  return Object.entries(cents).sort((a, b) => b[1] - a[1]).slice(0, 3)`
const sql =
  'SELECT product, CAST(sum(qty * round(price * 100)) AS INTEGER) AS cents FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 3'
const importing = `sqlite3 :memory: '.import --csv sales.csv sales' '${sql}'`
const quantityOf = (xlsx, bytes) =>
  xlsx.utils.sheet_to_json(xlsx.read(bytes).Sheets.Sales).reduce((sum, { qty }) => sum + qty, 0)

const jobs = [
  {
    title: '`csv.parse` and a group-by, 50 MB',
    answer: top,
    ours: () => inSandbox(groupBy(`csv.parse(fs.readFileSync('sales.csv', 'utf8'))`)),
  },
  {
    title: 'The same with `csv.rows` and `cast`',
    answer: top,
    ours: () => inSandbox(groupBy(`csv.rows('sales.csv', { cast: true })`)),
  },
  {
    title: '`.import` and a group-by, 50 MB',
    peerName: 'native sqlite3',
    answer: top.map((fields) => `${fields.join('|')}\n`).join(''),
    ours: () => inSandbox(importing, 'shell'),
    peer: () => inBash(importing),
  },
  {
    title: 'A workbook of 100,000 rows to objects',
    peerName: 'SheetJS on Node',
    answer: table.slice(1).reduce((sum, fields) => sum + fields[4], 0),
    ours: () => inSandbox(`return (${quantityOf})(require('xlsx'), fs.readFileSync('sales.xlsx'))`),
    peer: () => measured(() => quantityOf(XLSX, workbook)),
  },
]

section('Tables and databases, in CPU time')
for (const { title, answer, ours, peer, peerName } of jobs) {
  const samples = new Map([ours, peer].filter(Boolean).map((side) => [side, []]))
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const [side, times] of samples) {
      const [given, timeMs] = await side()
      assert.deepEqual(given, answer)
      times.push(timeMs)
    }
  }
  row(title, samples.get(ours), 'ms', peer ? [{ name: peerName, samples: samples.get(peer) }] : [])
}
