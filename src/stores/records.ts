/** What one key must hold for a write to be made. A `value` of `undefined` means that it holds nothing. */
export interface Condition {
  readonly key: string
  readonly value: Uint8Array | undefined
}

/** New values by key. `undefined` removes one. */
export type Changes = ReadonlyMap<string, Uint8Array | undefined>

/** Bytes by key, with a conditional write. Conversations take turns and are saved through this. */
export interface Records {
  read(keys: readonly string[]): Promise<(Uint8Array | undefined)[]>
  /** Makes all the changes, or none if the condition does not hold. After a rejection it may have made them all. */
  write(changes: Changes, condition?: Condition): Promise<boolean>
}

/** Whether two values are both absent, or have the same bytes. */
export function isSameValue(left: Uint8Array | undefined, right: Uint8Array | undefined): boolean {
  return left && right ? Buffer.compare(left, right) === 0 : left === right
}
