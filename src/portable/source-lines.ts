// Carries the worker's questions to the application's sources, and the answers back. See `crates/wasm/src/sources.rs`.

import type { NativeSourceLine } from '../native'
import type { Connection } from './connection'

/** The answer once a line has been collected. */
const GONE = '{"type":"failed","code":"EIO"}'

interface Listener {
  ask(question: string): void
  /** Who waits for which answer. */
  waiting: Map<number, Connection>
}

export class SourceLines {
  readonly #listeners = new Map<number, Listener>()
  readonly #collected = new FinalizationRegistry<number>((line) => this.#close(line))
  #lastLine = 0

  /** Makes `holder` a line, whose questions go to `ask` until it is collected. Gives its number. */
  open(holder: NativeSourceLine, ask: (question: string) => void): number {
    this.#listeners.set(++this.#lastLine, { ask, waiting: new Map() })
    this.#collected.register(holder, this.#lastLine)
    return this.#lastLine
  }

  ask(connection: Connection, line: number, id: number, question: string): void {
    const listener = this.#listeners.get(line)
    if (!listener) return connection.send({ answer: [id, GONE] })
    listener.waiting.set(id, connection)
    listener.ask(question)
  }

  answer(line: number, id: number, answer: string | Uint8Array): void {
    const waiting = this.#listeners.get(line)?.waiting
    const connection = waiting?.get(id)
    waiting?.delete(id)
    if (typeof answer === 'string') connection?.send({ answer: [id, answer] })
    else connection?.send({ answer: [id, null] }, [answer])
  }

  #close(line: number): void {
    for (const id of this.#listeners.get(line)?.waiting.keys() ?? []) this.answer(line, id, GONE)
    this.#listeners.delete(line)
  }
}

export class SourceLine implements NativeSourceLine {
  readonly number: number
  readonly #lines: SourceLines

  constructor(lines: SourceLines, ask: (question: string) => void) {
    this.#lines = lines
    this.number = lines.open(this, ask)
  }

  answer(id: number, json: string): void {
    this.#lines.answer(this.number, id, json)
  }

  answerBytes(id: number, bytes: Uint8Array): void {
    this.#lines.answer(this.number, id, bytes)
  }
}
