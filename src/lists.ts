/** Joins as many items as fit in `length` characters, and counts the rest. */
export function listWithin(items: readonly string[], length: number, separator = ', '): string {
  let used = 0
  const shown = items.filter((item) => (used += item.length + separator.length) <= length)
  return [...shown, ...(shown.length < items.length ? [`and ${items.length - shown.length} more`] : [])].join(separator)
}

/** Groups items by a key, in the order in which the keys first come. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [string, Item[]][] {
  const groups = new Map<string, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (groups.has(key)) groups.get(key)?.push(item)
    else groups.set(key, [item])
  }
  return [...groups]
}
