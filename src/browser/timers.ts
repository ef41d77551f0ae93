// What the core uses of `node:timers`.

const waiting: (() => void)[] = []
let port: MessagePort | undefined

/** Calls back in a later turn. A timer would take 4 ms, and a second or more in a hidden tab. */
export function setImmediate(callback: () => void): void {
  if (!port) {
    const { port1, port2 } = new MessageChannel()
    port1.addEventListener('message', () => waiting.shift()?.())
    port1.start()
    port = port2
  }
  waiting.push(callback)
  port.postMessage(undefined)
}

interface Timeout {
  readonly id: ReturnType<typeof globalThis.setTimeout>
  /** No timer keeps a page open. */
  unref(): Timeout
}

export function setTimeout(callback: () => void, delayMs: number): Timeout {
  const timeout: Timeout = { id: globalThis.setTimeout(callback, delayMs), unref: () => timeout }
  return timeout
}

export function clearTimeout(timeout: Timeout | undefined): void {
  globalThis.clearTimeout(timeout?.id)
}
