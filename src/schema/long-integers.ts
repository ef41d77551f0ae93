// An id of 64 bits reaches a script as a BigInt, and must fit `type: 'integer'` on its way back. Ajv knows only numbers,
// so the nearest number stands in for it while the input is checked.

import { types } from 'node:util'

const originals = new WeakMap<object, Map<string, bigint>>()

/** The BigInt for which a number stands in under this key, if one does. */
export function exactValue(container: object | undefined, key: string | number): bigint | undefined {
  return container && originals.get(container)?.get(String(key))
}

/** Calls `check` with numbers in place of the integers that are too long for one. The input ends as it began. */
export function withNumbers<Result>(input: unknown, check: (input: unknown) => Result): Result {
  const changed = new Set<Record<string, unknown>>()

  function visit(container: Record<string, unknown>): void {
    for (const key of Array.isArray(container) ? container.keys() : Object.keys(container)) {
      const member = container[key]
      if (typeof member === 'bigint' && !Number.isSafeInteger(Number(member))) {
        originals.set(container, (originals.get(container) ?? new Map<string, bigint>()).set(String(key), member))
        changed.add(container)
        container[key] = Number(member)
      } else if (typeof member === 'object' && member !== null && !types.isUint8Array(member)) {
        // A proxy that stands in for long bytes is known by its prototype.
        if (!(member instanceof Uint8Array)) visit(member as Record<string, unknown>)
      }
    }
  }

  const root = { input }
  try {
    visit(root)
    return check(root.input)
  } finally {
    for (const container of changed) {
      originals.get(container)?.forEach((original, key) => (container[key] = original))
      originals.delete(container)
    }
  }
}
