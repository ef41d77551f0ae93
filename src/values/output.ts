// Where a value is written to.

import { copyBytes, ESCAPE, PIECE_BYTES, Pieces, TooLarge, type Written } from './packet'
import type { Steps } from './steps'
import { addGarbage } from './transit'

/** Bytes are only copied, which is far quicker than writing JSON. */
const COPIED_BYTES = 16 * PIECE_BYTES

/** Where a piece of text ends: never between the halves of a character. */
function pieceEnd(text: string, start: number): number {
  const isWithinPair = (text.codePointAt(start + PIECE_BYTES - 1) ?? 0) > 0xffff
  return start + PIECE_BYTES + Number(isWithinPair)
}

/** Moves a value that is text already off the heap. */
export function* inPieces(text: string): Steps<Pieces> {
  const pieces = new Pieces()
  for (let start = 0; start < text.length; start = pieceEnd(text, start)) {
    const piece = Buffer.from(text.slice(start, pieceEnd(text, start)))
    pieces.jsonPieces.push(piece)
    pieces.size += piece.length
    yield
  }
  return pieces
}

/** The JSON and the bytes of one value. */
export class Output {
  readonly #maxBytes: number
  #text = ''
  #pieces: Pieces | undefined
  #bytesLength = 0
  /** The work done since the last step, in bytes of JSON or as good as. */
  #work = 0

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  /** How many bytes have left the heap, or 1 if the first are about to. */
  get size(): number {
    return this.#pieces ? this.#pieces.size || 1 : 0
  }

  /** Whether it is time for {@link endStep}. */
  get isStepDone(): boolean {
    return this.#work >= PIECE_BYTES
  }

  /** Adds JSON. `work` is what making it cost, beside its length. */
  add(json: string, work = 0): void {
    this.#text += json
    this.#work += json.length + work
  }

  /** Moves the latest JSON off the heap, and ends a step. */
  *endStep(): Steps<void> {
    this.#work = 0
    this.#moveText()
    yield
  }

  /** Adds a string's characters, without quotes. */
  *addCharacters(text: string): Steps<void> {
    // Reading a long text can make V8 copy it whole, so it first waits for room.
    if (text.length > COPIED_BYTES) yield* this.endStep()
    for (let start = 0; start < text.length;) {
      const end = pieceEnd(text, start)
      this.add(JSON.stringify(text.slice(start, end)).slice(1, -1))
      start = end
      if (this.isStepDone) yield* this.endStep()
    }
  }

  *addBase64(bytes: Uint8Array): Steps<void> {
    // Only a multiple of three bytes needs no padding.
    for (let start = 0; start < bytes.length; start += 3 * PIECE_BYTES) {
      this.add(Buffer.from(bytes.subarray(start, start + 3 * PIECE_BYTES)).toString('base64'))
      if (this.isStepDone) yield* this.endStep()
    }
  }

  /** Where the next bytes will lie. */
  get bytesEnd(): number {
    return this.#bytesLength
  }

  /** Puts bytes beside the JSON. */
  *addBytes(bytes: Uint8Array): Steps<void> {
    const pieces = this.#grow(0, bytes.length)
    if (bytes.length > COPIED_BYTES) yield* this.endStep()
    for (let start = 0; start < bytes.length; start += COPIED_BYTES) {
      const part = bytes.subarray(start, start + COPIED_BYTES)
      this.#grow(part.length)
      pieces.bytePieces.push(part.length < Buffer.poolSize ? Buffer.from(part) : copyBytes(part))
      this.#bytesLength += part.length
      this.#work += 64 + part.length / 16
      if (this.isStepDone) yield* this.endStep()
    }
  }

  /** Adds the escape for all bytes since `start`. */
  referToBytes(start: number): void {
    this.#grow(0)
    this.add(`${ESCAPE}r${start}-${this.#bytesLength}"`)
  }

  /** Takes back the bytes since `start`, which was once {@link bytesEnd}. */
  takeBytes(start: number): Buffer[] {
    const pieces = this.#grow(0)
    const taken: Buffer[] = []
    while (this.#bytesLength > start) {
      const piece = pieces.bytePieces.pop() as Buffer
      this.#bytesLength -= piece.length
      pieces.size -= piece.length
      taken.push(piece)
    }
    return taken.toReversed()
  }

  finish(): Written {
    if (!this.#pieces) return this.#text
    this.#moveText()
    return this.#pieces
  }

  #moveText(): void {
    if (this.#text === '') return
    const piece = Buffer.from(this.#text)
    this.#text = ''
    addGarbage(piece.length)
    this.#grow(piece.length).jsonPieces.push(piece)
  }

  /** Counts `bytes`, and throws if they and those still `expected` do not fit. */
  #grow(bytes: number, expected = 0): Pieces {
    const pieces = (this.#pieces ??= new Pieces())
    pieces.size += bytes
    if (pieces.size + expected > this.#maxBytes) throw new TooLarge(`more than ${this.#maxBytes} bytes`)
    return pieces
  }
}
