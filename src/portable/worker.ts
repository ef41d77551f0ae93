// The worker, on any platform: it runs the host's module and the guests, and passes messages on.

import type { Calling } from './calling'
import type { Folders } from './folders'
import { guestFunctions } from './guests'
import { HostInstance } from './host-instance'
import { compose, type Message } from './wire'

/** What the worker is sent. Messages may come before the modules do. */
export type ToWorker = Message | { host: WebAssembly.Module; guest: WebAssembly.Module }

/** What it sends. After a failure it sends nothing more. */
export type FromWorker = Message | { failure: string }

/** What a platform gives its worker. */
export interface WorkerPlatform {
  calling: Calling
  folders: Folders
  post(message: FromWorker): void
  /** Takes a message that the event loop has not delivered yet, where that can be done. */
  takeMessage(): ToWorker | undefined
  /** Waits in the middle of a call until a message comes, for at most this long. With 0, it only lets messages in. */
  wait(ms: number): void | Promise<void>
  /** Calls back once the event loop has delivered what has come. */
  soon(callback: () => void): void
  /** A clock that stands still, if it can, while the system runs other threads in this one's place. */
  workMs(): number
}

/** The longest delay that a timer takes. */
const MAX_DELAY_MS = 2 ** 31 - 1

/** Gives the function to call with each message that the event loop delivers. */
export function startWorker(platform: WorkerPlatform): (delivered: ToWorker) => void {
  const { calling } = platform
  let inbox: Message[] = []
  let taken = 0
  let host: HostInstance | undefined
  let timer: ReturnType<typeof setTimeout> | undefined
  let isBusy = false
  let hasFailed = false

  function fail(error: unknown): void {
    if (!hasFailed) platform.post({ failure: host?.explain(error) ?? String(error) })
    hasFailed = true
  }

  function rethrow(error: unknown): never {
    fail(error)
    throw error
  }

  function nextMessage(): Message | undefined {
    if (taken < inbox.length) return inbox[taken++]
    ;[inbox, taken] = [[], 0]
    return platform.takeMessage() as Message | undefined
  }

  function instantiate(modules: Exclude<ToWorker, Message>): HostInstance {
    const instance: HostInstance = new HostInstance(modules.host, platform.folders, {
      ...guestFunctions(modules.guest, () => instance, calling, rethrow),
      guest_layout() {
        const sections = WebAssembly.Module.customSections(modules.guest, 'sandkeep.layout')
        instance.wire.offer(compose(null, [new Uint8Array(sections[0] ?? [])]))
      },
      receive: () => instance.wire.offer(nextMessage() ?? []),
      send: () => void (hasFailed || platform.post(instance.wire.take())),
      wait: calling.toImport((ms: number) => platform.wait(taken < inbox.length ? 0 : Math.min(ms, MAX_DELAY_MS))),
      work_ms: () => platform.workMs(),
    })
    return instance
  }

  /** `delayMs` is the time until the host has more to do. */
  function rest(delayMs: unknown): void {
    isBusy = false
    if (delayMs === 0 || taken < inbox.length) platform.soon(drive)
    else if (delayMs !== Infinity) timer = setTimeout(drive, Math.min(Math.ceil(delayMs as number), MAX_DELAY_MS))
  }

  function drive(): void {
    if (!host || isBusy || hasFailed) return
    isBusy = true
    clearTimeout(timer)
    void calling.call(host.exports.turn, [], rest, fail)
  }

  return (delivered) => {
    try {
      if (Array.isArray(delivered)) inbox.push(delivered)
      else host = instantiate(delivered)
    } catch (error) {
      fail(error)
    }
    drive()
  }
}
