// The shell's screen. Whatever is written to it is text: only this file sends escape sequences.

import { FitAddon } from '@xterm/addon-fit'
import { Terminal } from '@xterm/xterm'
import '@xterm/xterm/css/xterm.css'
import { printable } from '../text'

const COLOURS = { plain: 39, prompt: 33, error: 31, note: 90 }

/** xterm.js lets the page have a turn between two writes, but not within one. */
const PIECE_LENGTH = 4096

export class Screen {
  readonly #terminal = new Terminal({
    convertEol: true,
    cursorInactiveStyle: 'none',
    disableStdin: true,
    fontSize: 13,
    lineHeight: 1.2,
    screenReaderMode: true,
    scrollback: 5000,
    theme: { background: '#1c1915', foreground: '#ece5d8', yellow: '#f2b350', red: '#ff9d8a', brightBlack: '#a59b8a' },
  })
  #isInLine = false

  open(parent: HTMLElement): void {
    const terminal = this.#terminal
    const fit = new FitAddon()
    terminal.options.fontFamily = getComputedStyle(parent).fontFamily
    terminal.loadAddon(fit)
    terminal.open(parent)
    // Commands are typed in a field of the page, where Tab, pasting and a phone's keyboard work as they do elsewhere.
    terminal.attachCustomKeyEventHandler(() => false)
    terminal.textarea!.tabIndex = -1
    terminal.textarea!.inputMode = 'none'
    new ResizeObserver(() => parent.clientWidth > 0 && fit.fit()).observe(parent)
  }

  write(text: string, colour: keyof typeof COLOURS = 'plain'): void {
    if (text === '') return
    const data = `\x1b[${COLOURS[colour]}m${printable(text)}`
    for (let start = 0; start < data.length; start += PIECE_LENGTH) {
      this.#terminal.write(data.slice(start, start + PIECE_LENGTH))
    }
    this.#isInLine = !text.endsWith('\n')
  }

  /** Starts a new line, unless the last one has ended. */
  endLine(): void {
    if (this.#isInLine) this.write('\n')
  }

  clear(): void {
    // In turn with what has been written and not yet drawn.
    this.#terminal.write('\x1b[2J\x1b[3J\x1b[H')
    this.#isInLine = false
  }

  scroll(pages: number): void {
    this.#terminal.scrollPages(pages)
  }

  scrollToEnd(): void {
    this.#terminal.scrollToBottom()
  }

  get hasSelection(): boolean {
    return this.#terminal.hasSelection()
  }
}
