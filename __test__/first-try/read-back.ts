// Reads the files that a task wrote with libraries that are no part of sandkeep.

import { extname } from 'node:path'
import { unzipSync } from 'fflate'
import { loadAll } from 'js-yaml'
import readWorkbook from 'read-excel-file/node'
import loadSqlite from 'sql.js'

const sqlite = await loadSqlite()

/** The rows of each sheet. A date is `{ date }`, so that text cannot pass for one. */
async function sheets(bytes: Buffer) {
  const plain = (cell) => (cell instanceof Date ? { date: cell.toISOString().replace('T00:00:00.000Z', '') } : cell)
  const all = await readWorkbook(bytes)
  return Object.fromEntries(all.map(({ sheet, data }) => [sheet, data.map((row) => row.map(plain))]))
}

/** The rows of each table. */
function tables(bytes: Buffer) {
  const database = new sqlite.Database(bytes)
  const rows = (query: string) => database.exec(query)[0]?.values ?? []
  try {
    const names = rows("SELECT name FROM sqlite_master WHERE type = 'table'").flat()
    return Object.fromEntries(names.map((name) => [name, rows(`SELECT * FROM "${name}"`)]))
  } finally {
    database.close()
  }
}

/** The text of each file in an archive. */
function members(bytes: Buffer) {
  const files = Object.entries(unzipSync(bytes)).filter(([name]) => !name.endsWith('/'))
  return Object.fromEntries(files.map(([name, content]) => [name, Buffer.from(content).toString()]))
}

/** CSV may end its lines either way. */
export const withUnixLines = (text: string) => text.replaceAll('\r\n', '\n')

const READERS = {
  '.xlsx': sheets,
  '.db': tables,
  '.zip': members,
  '.json': (bytes: Buffer) => JSON.parse(bytes.toString()),
  '.yaml': (bytes: Buffer) => loadAll(bytes.toString()),
  '.csv': (bytes: Buffer) => withUnixLines(bytes.toString()),
}

/** A file's contents, in the form that answers.json has for its kind. Any other file is text. */
export async function readBack(path: string, bytes: Buffer) {
  return (READERS[extname(path)] ?? String)(bytes)
}
