// Drives the gate as the host does, with no guest, so that a test decides the order of every step.

import { randomUUID } from 'node:crypto'
import { Gate } from '../../src/gate/gate'
import { decodeValue, encodeValue } from '../../src/values'

export { Gate }

export const echo = (input) => input

export const inAnHour = () => Date.now() + 3_600_000

/** A run in progress. Set `ended` to end it. */
export function newRun(context?: unknown) {
  const { signal } = new AbortController()
  return { id: randomUUID(), signal, ended: false, context, withoutTimeout: (waiting) => waiting }
}

/** Makes a call. `code` is `ok`, `ask` or an error's code; `decide` brings a paused call back to a gate. */
export async function call(gate, tool: string, input?: unknown, run = newRun()) {
  const made = { id: randomUUID(), tool, input: encodeValue(input) }
  const read = (outcome) => ({
    code: outcome.code ?? outcome.kind,
    message: outcome.message,
    value: decodeValue(outcome.value ?? outcome.shown ?? ''),
  })
  const outcome = await gate.dispatch(made, run)
  const decide = async (approved: boolean, other = gate, resumed = newRun()) =>
    read(await other.dispatch({ ...made, decision: { approved, shown: outcome.shown } }, resumed))
  return { ...read(outcome), id: made.id, decide }
}

/** Makes calls one after another, and gives their codes. */
export async function codes(gate, tool: string, inputs: unknown[]) {
  const results: string[] = []
  for (const input of inputs) results.push((await call(gate, tool, input)).code)
  return results
}

/** A seeded source of choices. */
export function seeded(seed: number) {
  let state = Math.imul(seed + 1, 2654435761)
  const below = (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
  return { below, pick: <T>(items: readonly T[]) => items[below(items.length)] }
}

/** A store that lets other work get in before and after each of its steps, as one across a network does. */
export function dawdling(store, below: (bound: number) => number) {
  const dawdle = async () => {
    for (let turns = below(4); turns > 0; turns--) await new Promise((resolve) => setImmediate(resolve))
  }
  const slowly =
    (method) =>
    (...given) =>
      dawdle()
        .then(() => store[method](...given))
        .finally(dawdle)
  return { dawdle, budgetStore: { charge: slowly('charge'), claim: slowly('claim') } }
}
