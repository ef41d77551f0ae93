// The store that serves when the application has chosen none. It vouches only for what this process made.

import { SandkeepError } from '../errors'
import { newId } from '../ids'
import type { BudgetStore } from './budget-store'
import { createMemoryStore } from './memory'

interface Default {
  /** Snapshots carry it. */
  readonly id: string
  readonly store: BudgetStore
  /** When each token block with budgets that was made here expires, by its id. */
  readonly minted: Map<string, number>
  sweepAtSize: number
}

/** How long a block with no expiry of its own is known as this process's. */
const REMEMBERED_MS = 30 * 86_400_000

const FIRST_SWEEP = 1024
const DEFAULT = Symbol.for('sandkeep.defaultStore.1')

/** It hangs on the global object, so that two copies of the package cannot each spend a token. */
function theDefault(): Default {
  const holder = globalThis as { [DEFAULT]?: Default }
  return (holder[DEFAULT] ??= { id: newId(), store: createMemoryStore(), minted: new Map(), sweepAtSize: FIRST_SWEEP })
}

/** The default store. */
export const defaultStore = (): BudgetStore => theDefault().store

/** What a snapshot that is made under the default store says of that. */
export const defaultStoreId = (): string => theDefault().id

/** Whether a snapshot was made elsewhere than under this process's default store. */
export const isForeign = (state: { readonly defaultStore?: string | undefined }): boolean =>
  state.defaultStore !== defaultStoreId()

/** Notes a token block with budgets that this process has just made. */
export function noteMinted(id: string, expiresAt = Date.now() + REMEMBERED_MS): void {
  const own = theDefault()
  own.minted.set(id, expiresAt)
  if (own.minted.size < own.sweepAtSize) return
  const now = Date.now()
  for (const [other, expiry] of own.minted) if (expiry < now) own.minted.delete(other)
  own.sweepAtSize = Math.max(FIRST_SWEEP, own.minted.size * 2)
}

/** Whether this process made a token block with budgets. */
export const wasMintedHere = (id: string): boolean => theDefault().minted.has(id)

/** The error for something that needs a chosen store. `problem` says what would go wrong. */
export function storeRequired(problem: string): SandkeepError {
  return new SandkeepError(
    'STORE_REQUIRED',
    `${problem} Pass a store that every process shares, such as \`budgetStore: createFileStore('./sandkeep')\`, ` +
      'createRedisStore(client) or createPostgresStore(pool). If no other process ever sees it, pass createMemoryStore().',
  )
}
