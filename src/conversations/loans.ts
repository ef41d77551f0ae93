// Knows which conversations the current code is inside of, so that a tool which asks for its own does not wait for ever.

import { AsyncLocalStorage } from 'node:async_hooks'
import type { Turn } from './turn'

/** A turn that is lent out. */
export interface Loan {
  /** Names the conversation in this process. */
  readonly name: string
  /** Its store, or else its `Conversations`. */
  readonly home: object
  readonly turn: Turn
  /** Work that has borrowed the turn from within. `undefined` once the turn is over. */
  borrowers: Set<Promise<unknown>> | undefined
}

const loans = new AsyncLocalStorage<readonly Loan[]>()
let openCount = 0

/** The loan of a conversation that the current code is inside of. */
export function findLoan(name: string): Loan | undefined {
  return loans.getStore()?.find((loan) => loan.name === name && loan.borrowers)
}

/** Does `work` within a loan, and waits for all who borrow it meanwhile. */
export async function withLoan<Result>(terms: Omit<Loan, 'borrowers'>, work: () => Result): Promise<Awaited<Result>> {
  const borrowers = new Set<Promise<unknown>>()
  const loan: Loan = { ...terms, borrowers }
  openCount++
  try {
    return await loans.run([...(loans.getStore() ?? []), loan], work)
  } finally {
    for (const borrower of borrowers) await borrower.catch(() => {})
    loan.borrowers = undefined
    // While it is enabled, an AsyncLocalStorage slows every promise of the application.
    if (--openCount === 0) loans.disable()
  }
}
