// A backend on anything that can change a few rows in one transaction.

import { fits } from './budget-store'
import { isSameValue } from './records'
import type { Backend } from './shared'

/** A row's new content. */
export interface Row {
  readonly value: Uint8Array
  /** How long it must be kept from now on. `undefined` is for ever. */
  readonly lifetimeMs?: number | undefined
}

/** What a transaction makes of the rows that it has read. A row of `undefined` is removed. */
export interface Outcome<Result> {
  readonly result: Result
  readonly rows?: ReadonlyMap<string, Row | undefined>
}

type Values = (Uint8Array | undefined)[]

/** Rows by key. */
export interface Table {
  /** Reads the rows of `keys` and writes what `decide` makes of them, all or none. Nobody changes those rows meanwhile. */
  transact<Result>(keys: readonly string[], decide: (values: Values) => Outcome<Result>): Promise<Result>
  read(keys: readonly string[]): Promise<Values>
}

const toText = (value: Uint8Array): string => Buffer.from(value).toString()

function toFigure(value: Uint8Array | undefined): bigint {
  const text = value ? toText(value) : '0'
  if (!/^\d+$/.test(text)) throw new Error('a counter in the store is damaged')
  return BigInt(text)
}

/** Makes a backend of a table. */
export function tableBackend(table: Table): Backend {
  return {
    charge(charges) {
      const keys = charges.map(({ key }) => `spent:${key}`)
      return table.transact(keys, (values) => {
        const spent = values.map(toFigure)
        const charged = charges.every((charge, index) => fits(charge, spent[index] ?? 0n))
        const rows = new Map<string, Row>()
        for (const [index, { key, amount, lifetimeMs }] of charges.entries()) {
          if (!charged || amount === 0n) continue
          const total = (spent[index] ?? 0n) + amount
          rows.set(`spent:${key}`, { value: Buffer.from(String(total > 0n ? total : 0n)), lifetimeMs })
        }
        return { result: { charged, spent }, rows }
      })
    },

    claim(id, owner, lifetimeMs) {
      const key = `claim:${id}`
      return table.transact([key], ([value]) => {
        if (value) return { result: toText(value) === owner }
        return { result: true, rows: new Map([[key, { value: Buffer.from(owner), lifetimeMs }]]) }
      })
    },

    release(id, owner) {
      const key = `claim:${id}`
      return table.transact([key], ([value]) => {
        const isOwn = value !== undefined && toText(value) === owner
        return isOwn ? { result: true, rows: new Map([[key, undefined]]) } : { result: false }
      })
    },

    read: (keys) => table.read(keys.map((key) => `record:${key}`)),

    write(changes, condition) {
      return table.transact(condition ? [`record:${condition.key}`] : [], ([current]) => {
        if (condition && !isSameValue(current, condition.value)) return { result: false }
        const rows = [...changes].map(([key, value]) => [`record:${key}`, value && { value }] as const)
        return { result: true, rows: new Map(rows) }
      })
    },
  }
}
