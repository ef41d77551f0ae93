// A store in a folder, for the processes of one machine.
//
//   lock       The operating system's lock on it admits one transaction at a time, and ends with its process.
//   rows/xx/   A file for each row, named by the digest of its key: its expiry in 8 bytes, and then its value.
//   staged/    The rows of the transaction in progress. An empty file stands for a row to remove.
//
// A transaction commits by renaming `staged` to `committed`. Whoever has the lock next finishes what that holds.

import type * as FileSystem from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { digestOf } from '../digest'
import { invalidOption } from '../errors'
import { native } from '../native'
import { Turns } from '../turns'
import { show } from '../validate'
import { checkStoreOptions, sharedStore, type SharedStoreOptions } from './shared'
import type { Store } from './store'
import { tableBackend, type Outcome, type Row, type Table } from './table'

const HEADER_BYTES = 8
const SWEEP_INTERVAL_MS = 60_000
const MAX_LOCK_POLL_MS = 20
const IN_USE = ['EACCES', 'EBUSY', 'EPERM']
const PRIVATE_FOLDER = { recursive: true, mode: 0o700 }

/** Within a process, transactions on one folder queue, and only the first polls for the lock. */
const turns = new Turns<string>()

/** Turns the error for a missing file into `undefined`. */
function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error
  return undefined
}

class FolderTable implements Table {
  readonly #fs = require('node:fs/promises') as typeof FileSystem
  readonly #folder: string
  readonly #patienceMs: number
  #sweptAt = Date.now()

  constructor(folder: string, patienceMs: number) {
    this.#folder = folder
    this.#patienceMs = patienceMs
  }

  read(keys: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    return this.transact(keys, (values) => ({ result: values }))
  }

  transact<Result>(
    keys: readonly string[],
    decide: (values: (Uint8Array | undefined)[]) => Outcome<Result>,
  ): Promise<Result> {
    return turns.take(this.#folder, async () => {
      const lock = await this.#lock()
      try {
        await this.#finishCommitted()
        const values = []
        for (const key of keys) values.push(await this.#readRow(digestOf(key)))
        const { result, rows } = decide(values)
        if (rows?.size) await this.#commit(rows)
        if (Date.now() - this.#sweptAt > SWEEP_INTERVAL_MS) await this.#sweep()
        return result
      } finally {
        lock.release()
      }
    })
  }

  async #lock(): Promise<{ release(): void }> {
    await this.#fs.mkdir(this.#folder, PRIVATE_FOLDER)
    const deadline = Date.now() + this.#patienceMs
    for (let waitMs = 1; ; waitMs = Math.min(waitMs * 2, MAX_LOCK_POLL_MS)) {
      const lock = native().tryLockFile(join(this.#folder, 'lock'))
      if (lock) return lock
      if (Date.now() > deadline) throw new Error(`another process keeps ${this.#folder} locked`)
      await new Promise((wake) => setTimeout(wake, Math.random() * waitMs))
    }
  }

  #pathOf(name: string): string {
    return join(this.#folder, 'rows', name.slice(0, 2), name)
  }

  async #readRow(name: string): Promise<Uint8Array | undefined> {
    return (await this.#fs.readFile(this.#pathOf(name)).catch(ifMissing))?.subarray(HEADER_BYTES)
  }

  async #commit(rows: ReadonlyMap<string, Row | undefined>): Promise<void> {
    const staged = join(this.#folder, 'staged')
    await this.#fs.rm(staged, { recursive: true, force: true, maxRetries: 3 })
    await this.#fs.mkdir(staged, PRIVATE_FOLDER)
    for (const [key, row] of rows) await this.#stage(join(staged, digestOf(key)), row)
    await this.#flushFolder(staged)
    await this.#rename(staged, join(this.#folder, 'committed'))
    await this.#flushFolder(this.#folder)
    // The transaction stands, so it must not be reported as failed. The next one tries this again, and reports.
    await this.#finishCommitted().catch(() => {})
  }

  async #stage(path: string, row: Row | undefined): Promise<void> {
    const file = await this.#fs.open(path, 'w', 0o600)
    try {
      if (!row) return
      const header = Buffer.alloc(HEADER_BYTES)
      header.writeDoubleLE(Date.now() + (row.lifetimeMs ?? Infinity))
      await file.writeFile(Buffer.concat([header, row.value]))
      await file.datasync()
    } finally {
      await file.close()
    }
  }

  async #finishCommitted(): Promise<void> {
    const committed = join(this.#folder, 'committed')
    const names = await this.#fs.readdir(committed).catch(ifMissing)
    if (!names) return
    const changed = new Set<string>()
    for (const name of names) {
      const [from, to] = [join(committed, name), this.#pathOf(name)]
      if (await this.#fs.mkdir(dirname(to), PRIVATE_FOLDER)) changed.add(dirname(dirname(to)))
      changed.add(dirname(to))
      if ((await this.#fs.stat(from)).size > 0) await this.#rename(from, to)
      else await this.#fs.rm(to, { force: true })
    }
    for (const folder of changed) await this.#flushFolder(folder)
    await this.#fs.rm(committed, { recursive: true, maxRetries: 3 })
  }

  /** On Windows this fails for as long as another program, such as a virus scanner, has one of the files open. */
  async #rename(from: string, to: string): Promise<void> {
    const deadline = Date.now() + this.#patienceMs
    for (;;) {
      try {
        return await this.#fs.rename(from, to)
      } catch (error) {
        const isInUse = process.platform === 'win32' && IN_USE.includes((error as NodeJS.ErrnoException).code ?? '')
        if (!isInUse || Date.now() > deadline) throw error
      }
      await new Promise((wake) => setTimeout(wake, MAX_LOCK_POLL_MS))
    }
  }

  /** Makes a folder's entries outlast a power cut. Windows cannot open a folder, and journals them itself. */
  async #flushFolder(path: string): Promise<void> {
    if (process.platform === 'win32') return
    const folder = await this.#fs.open(path, 'r')
    await folder.sync().finally(() => folder.close())
  }

  /** Removes the expired rows of one of the 256 folders. */
  async #sweep(): Promise<void> {
    this.#sweptAt = Date.now()
    const folder = dirname(this.#pathOf(digestOf(String(Math.random()))))
    try {
      for (const name of await this.#fs.readdir(folder)) {
        const file = await this.#fs.open(join(folder, name), 'r')
        const { buffer } = await file.read(Buffer.alloc(HEADER_BYTES)).finally(() => file.close())
        if (buffer.readDoubleLE() < Date.now()) await this.#fs.rm(join(folder, name))
      }
    } catch {
      // What is left costs only space, and the transaction that came before has committed.
    }
  }
}

/** A store in a folder, which every process of one machine can share. The folder is made if it is missing. */
export function createFileStore(folder: string, options: SharedStoreOptions = {}): Store {
  if (typeof folder !== 'string' || folder === '') {
    throw invalidOption(`createFileStore needs the path of a folder, not ${show(folder)}.`)
  }
  checkStoreOptions(options, [], 'createFileStore')
  const table = new FolderTable(resolve(folder), options.timeoutMs ?? 5000)
  return sharedStore('The file store', tableBackend(table), options)
}
