// A store in PostgreSQL. It uses the pool that it is given, and imports no driver.

import { checkStoreOptions, digestOf, invalidOption, sharedStore, show, tableBackend } from './core'
import type { SharedStoreOptions } from './stores/shared'
import type { Store } from './stores/store'
import type { Outcome, Row, Table } from './stores/table'

/** A connection that a pool has lent. */
export interface PostgresConnection {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>
  release(destroy?: boolean): void
  on?(event: 'error', listener: () => void): unknown
  off?(event: 'error', listener: () => void): unknown
}

/** A `Pool` of the `pg` package, or of a driver with its interface. */
export interface PostgresPool {
  connect(): Promise<PostgresConnection>
}

/** How a store uses PostgreSQL. */
export interface PostgresStoreOptions extends SharedStoreOptions {
  /** The table, which is made if it is missing: `name` or `schema.name`, in lower case. `sandkeep` by default. */
  table?: string
}

type Values = (Uint8Array | undefined)[]

const SWEEP_INTERVAL_MS = 60_000
const ROWS_PER_SWEEP = 10_000

const ignore = (): void => {}

/** A key may be too long for an index, or hold what `text` cannot. */
const rowId = (key: string): string => digestOf(key)

/** The number of the advisory lock that guards a row, whether or not the row exists. */
const lockOf = (id: string): string => String(BigInt(`0x${id.slice(0, 15)}`))

class PostgresTable implements Table {
  readonly #pool: PostgresPool
  readonly #name: string
  readonly #timeoutMs: number
  #isMade = false
  #sweptAt = 0

  constructor(pool: PostgresPool, name: string, timeoutMs: number) {
    this.#pool = pool
    this.#name = name.replace(/\w+/g, '"$&"')
    this.#timeoutMs = timeoutMs
  }

  read(keys: readonly string[]): Promise<Values> {
    return this.#withConnection((connection) => this.#select(connection, keys.map(rowId)))
  }

  transact<Result>(keys: readonly string[], decide: (values: Values) => Outcome<Result>): Promise<Result> {
    const ids = keys.map(rowId)
    return this.#withConnection(async (connection) => {
      await this.#sweepIfDue(connection)
      await this.#begin(connection, ids)
      const { result, rows = [] } = decide(await this.#select(connection, ids))
      for (const [key, row] of rows) await this.#put(connection, rowId(key), row)
      await connection.query('COMMIT')
      return result
    })
  }

  async #withConnection<Result>(work: (connection: PostgresConnection) => Promise<Result>): Promise<Result> {
    const connection = await this.#pool.connect()
    // A lent connection that breaks emits an error, which would end the process. Its query rejects too.
    connection.on?.('error', ignore)
    try {
      if (!this.#isMade) await this.#makeTable(connection)
      const result = await work(connection)
      connection.off?.('error', ignore)
      connection.release()
      return result
    } catch (error) {
      // Closing the connection rolls its transaction back.
      connection.release(true)
      throw error
    }
  }

  /** Locks are taken in order, so transactions never deadlock. The server takes them from a client that has stalled. */
  async #begin(connection: PostgresConnection, ids: readonly string[]): Promise<void> {
    const statements = [
      'BEGIN ISOLATION LEVEL READ COMMITTED',
      `SET LOCAL idle_in_transaction_session_timeout = ${Math.min(this.#timeoutMs, 2 ** 31 - 1)}`,
      ...ids.toSorted().map((id) => `SELECT pg_advisory_xact_lock(${lockOf(id)})`),
    ]
    await connection.query(statements.join('; '))
  }

  /** It looks first, since a role that may use the table need not be allowed to create one. */
  async #makeTable(connection: PostgresConnection): Promise<void> {
    const findTable = async (): Promise<boolean> =>
      (await connection.query('SELECT 1 WHERE to_regclass($1) IS NOT NULL', [this.#name])).rows.length > 0
    if (!(await findTable())) {
      await this.#begin(connection, [rowId(this.#name)])
      const columns = 'id text PRIMARY KEY, value bytea NOT NULL, expires_at timestamptz'
      const index = `sandkeep_expiry_${rowId(this.#name).slice(0, 12)}`
      await connection.query(`CREATE TABLE IF NOT EXISTS ${this.#name} (${columns});
        CREATE INDEX IF NOT EXISTS ${index} ON ${this.#name} (expires_at) WHERE expires_at IS NOT NULL; COMMIT`)
    }
    this.#isMade = true
  }

  async #select(connection: PostgresConnection, ids: readonly string[]): Promise<Values> {
    const { rows } = await connection.query(`SELECT id, value FROM ${this.#name} WHERE id = ANY($1)`, [ids])
    const found = new Map((rows as { id: string; value: Uint8Array }[]).map(({ id, value }) => [id, value]))
    return ids.map((id) => found.get(id))
  }

  async #put(connection: PostgresConnection, id: string, row: Row | undefined): Promise<void> {
    if (!row) return void (await connection.query(`DELETE FROM ${this.#name} WHERE id = $1`, [id]))
    const { buffer, byteOffset, length } = row.value
    await connection.query(
      `INSERT INTO ${this.#name} VALUES ($1, $2, now() + $3::float8 * interval '1 millisecond')
        ON CONFLICT (id) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
      [id, Buffer.from(buffer, byteOffset, length), row.lifetimeMs ?? null],
    )
  }

  async #sweepIfDue(connection: PostgresConnection): Promise<void> {
    if (Date.now() - this.#sweptAt < SWEEP_INTERVAL_MS) return
    this.#sweptAt = Date.now()
    await connection.query(`DELETE FROM ${this.#name} WHERE id IN
      (SELECT id FROM ${this.#name} WHERE expires_at < now() LIMIT ${ROWS_PER_SWEEP} FOR UPDATE SKIP LOCKED)`)
  }
}

/** A store that processes share through PostgreSQL. The caller makes the pool, and ends it. */
export function createPostgresStore(pool: PostgresPool, options: PostgresStoreOptions = {}): Store {
  // A `Client` has `connect` too, but cannot keep two transactions apart.
  if (typeof pool?.connect !== 'function' || 'connectionParameters' in pool) {
    throw invalidOption('createPostgresStore needs a Pool of the pg package: `new Pool({ connectionString })`.')
  }
  checkStoreOptions(options, ['table'], 'createPostgresStore')
  const { table = 'sandkeep', timeoutMs = 5000 } = options
  if (typeof table !== 'string' || !/^([a-z_][a-z\d_]*\.)?[a-z_][a-z\d_]*$/.test(table)) {
    throw invalidOption(`table must be a name or schema.name in lower case, not ${show(table)}.`)
  }
  return sharedStore('PostgreSQL', tableBackend(new PostgresTable(pool, table, timeoutMs)), options)
}
