import { fstatSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { createInterface, type Interface } from 'node:readline/promises'
import { buffer, text } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import { createSandbox, type Language } from '../core'
import { readText, SANDBOX_FLAGS, sandboxOptions, toJson, UsageError } from './setup'
import { askAtTerminal, onOutput, printEnding } from './terminal'

const FLAGS = {
  ...SANDBOX_FLAGS,
  language: { type: 'string' },
  record: { type: 'string' },
  json: { type: 'boolean' },
} as const

/** How long a socket may stay silent before it counts as no input. */
const SILENCE_MS = 200

/** A parent process often passes a socket that it never writes to or closes, which is not worth waiting for. */
async function readStdin(): Promise<Buffer | undefined> {
  const { stdin } = process
  if (stdin.isTTY) return undefined
  const speaks = (): Promise<boolean> =>
    new Promise((resolve) => {
      setTimeout(resolve, SILENCE_MS, false).unref()
      stdin.once('readable', () => resolve(true)).once('end', () => resolve(false))
    })
  return fstatSync(0).isSocket() && !(await speaks()) ? undefined : buffer(stdin)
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
  const stdin = file === '-' ? undefined : await readStdin()
  const interrupt = new AbortController()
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
  return interrupt.signal.aborted ? 130 : result.exitCode
}
