import { fstatSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { createInterface, type Interface } from 'node:readline/promises'
import { buffer, text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { createSandbox, type Language } from '../core'
import { readText, SANDBOX_FLAGS, sandboxOptions, toJson, UsageError } from './setup'
import { askAtTerminal, onOutput, printEnding } from './terminal'

const FLAGS = {
  ...SANDBOX_FLAGS,
  language: { type: 'string' },
  record: { type: 'string' },
  json: { type: 'boolean' },
  stdin: { type: 'boolean' },
} as const

/** How long a socket may stay silent before it counts as no input. */
const SILENCE_MS = 200

const LATE_INPUT = `Standard input came over ${SILENCE_MS} ms late, so the script ran without it. Pass --stdin to wait for it.`

/**
 * A parent process often passes a socket that it never writes to or closes, which is not worth waiting for.
 * `onLate` is told if such a socket has input after all.
 */
async function readStdin(mustWait: boolean, onLate: () => void): Promise<Buffer | undefined> {
  const { stdin } = process
  if (mustWait) return buffer(stdin)
  if (stdin.isTTY) return undefined
  if (!fstatSync(0).isSocket()) return buffer(stdin)
  const hasInput = new Promise<boolean>((resolve) => {
    stdin.once('readable', () => resolve(stdin.readableLength > 0)).once('end', () => resolve(false))
  })
  if (await Promise.race([hasInput, setTimeout(SILENCE_MS, false, { ref: false })])) return buffer(stdin)
  void hasInput.then((isLate) => isLate && onLate())
  return undefined
}

/** `sandkeep run FILE` */
export async function main(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true })
  const [file] = positionals
  if (file === undefined || positionals.length > 1) throw new UsageError('run takes one FILE.')
  const code = await (file === '-' ? text(process.stdin) : readText(file))
  const isShell = /\.(ba)?sh$/.test(file) || /^#!.*\b(ba)?sh\b/.test(code)
  const language = (flags.language ?? (isShell ? 'shell' : 'javascript')) as Language

  let terminal: Interface | undefined
  const sandbox = createSandbox({
    onApproval: askAtTerminal(() => (terminal ??= createInterface(process.stdin, process.stderr))),
    ...(await sandboxOptions(flags)),
    record: flags.record !== undefined,
  })
  const interrupt = new AbortController()
  const stdin = file === '-' ? undefined : await readStdin(flags.stdin === true, () => interrupt.abort(LATE_INPUT))
  process.once('SIGINT', () => interrupt.abort())
  const result = await sandbox.run(code, {
    language,
    stdin,
    signal: interrupt.signal,
    onOutput: flags.json ? undefined : onOutput,
  })
  terminal?.close()

  if (flags.json) console.log(toJson(result))
  else printEnding(result)
  if (flags.record !== undefined) await writeFile(flags.record, await sandbox.recording())
  if (interrupt.signal.reason === LATE_INPUT) throw new UsageError(LATE_INPUT)
  return interrupt.signal.aborted ? 130 : result.exitCode
}
