// How messages enter and leave the host's module. `crates/wasm/src/wire.rs` is the other side.

/** A JSON header, and then the bytes that go with it. Each part has a buffer of its own, which can be transferred. */
export type Message = Uint8Array<ArrayBuffer>[]

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })

export const toText = (part: Uint8Array | undefined): string => decoder.decode(part)

/** Rust's strings cannot hold a lone surrogate. */
const wellFormed = (_: string, value: unknown): unknown => (typeof value === 'string' ? value.toWellFormed() : value)

/** Makes a message. It has copies of `parts`, so they may change afterwards. */
export function compose(header: unknown, parts: readonly (string | Uint8Array)[] = []): Message {
  return [JSON.stringify(header, wellFormed), ...parts].map((part) =>
    typeof part === 'string' ? (encoder.encode(part) as Uint8Array<ArrayBuffer>) : new Uint8Array(part),
  )
}

/** What to transfer with a message. */
export const buffersOf = (message: Message): ArrayBuffer[] => message.map((part) => part.buffer)

/** An instance's side of the exchange. */
export class Wire {
  /** What the instance reads next. */
  #incoming: Message = []
  /** The parts that it has written since its last message. */
  #outgoing: Message = []
  readonly #view: (address: number, length: number) => Uint8Array<ArrayBuffer>

  constructor(view: (address: number, length: number) => Uint8Array<ArrayBuffer>) {
    this.#view = view
  }

  /** Gives the instance a message to read. */
  offer(message: Message): void {
    this.#incoming = message
  }

  /** Takes the message that the instance has written. Its header came last. */
  take(): Message {
    const parts = this.#outgoing
    this.#outgoing = []
    return [...parts.splice(-1), ...parts]
  }

  readonly imports = {
    part_count: (): number => this.#incoming.length,
    part_length: (index: number): number => this.#incoming[index]?.length ?? 0,
    read_part: (index: number, address: number): void => {
      const part = this.#incoming[index] as Uint8Array
      this.#view(address, part.length).set(part)
      if (index === this.#incoming.length - 1) this.#incoming = []
    },
    write_part: (address: number, length: number): void => {
      this.#outgoing.push(this.#view(address, length).slice())
    },
  }
}
