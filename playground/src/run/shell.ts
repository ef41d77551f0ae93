// The live shell: each command is a run in the first page's sandbox.

import { signal } from '@preact/signals'
import type { RunResult, RunStats } from 'sandkeep/web'
import { messageOf } from '../text'
import { Screen } from './screen'
import { cpuMs, filesVersion, workbench } from './workbench'

/** How the shell says that a script stops in mid-construct. */
const INCOMPLETE = /unexpected (end of file|EOF)/

/** Far more than the screen keeps, and little enough for it to draw at once. */
const MAX_OUTPUT_BYTES = 2 ** 20

export const screen = new Screen()
/** The lines so far of a command that is not yet complete. */
export const unfinished = signal('')
export const running = signal<AbortController>()
export const lastStats = signal<RunStats>()

const typedAhead: string[] = []
let lastStatus = 0

/** Whether the text ends in a backslash, or in a here-document that is still open. The shell would run either. */
function goesOn(script: string): boolean {
  const lines = script.split('\n').map((line) => line.trim())
  const heredocs = [...script.replace(/\(\(.*?\)\)/g, '').matchAll(/(?<!<)<<-?\s*['"]?([A-Za-z_]\w*)/g)]
  return script.endsWith('\\\n') || heredocs.some(([, delimiter = '']) => !lines.includes(delimiter))
}

/** Writes what streaming has not: an error that is more than a status. */
function writeEnding({ error, stateReset }: RunResult): void {
  screen.endLine()
  if (error && error.code !== 'EXIT_STATUS') screen.write(`${error.code}: ${error.message}\n`, 'error')
  if (stateReset) screen.write('Variables and functions were reset. The files are whole.\n', 'note')
}

async function runLine(line: string, stop: AbortSignal): Promise<void> {
  screen.write(unfinished.value ? '> ' : '$ ', 'prompt')
  screen.write(`${line}\n`)
  const script = `${unfinished.value}${line}\n`
  unfinished.value = goesOn(script) ? script : ''
  if (unfinished.value || script.trim() === '') return
  if (script.trim() === 'clear') return screen.clear()

  const sandbox = await workbench()
  // Each command is a run of its own, so `$?` is handed on.
  const result = await sandbox.run(lastStatus === 0 ? script : `(exit ${lastStatus}); ${script}`, {
    language: 'shell',
    limits: { cpuMs: cpuMs.value, maxOutputBytes: MAX_OUTPUT_BYTES },
    signal: stop,
    onOutput: (text, stream) => screen.write(text, stream === 'stderr' ? 'error' : 'plain'),
  })
  if (result.error?.code === 'SYNTAX_ERROR' && INCOMPLETE.test(result.error.message)) {
    unfinished.value = script
    return
  }
  writeEnding(result)
  lastStatus = result.exitCode
  lastStats.value = result.stats
  filesVersion.value++
}

/** Runs a line, after any that were entered before it. */
export async function enter(line: string): Promise<void> {
  screen.scrollToEnd()
  typedAhead.push(line)
  if (running.value) return
  while (typedAhead.length > 0) {
    running.value = new AbortController()
    await runLine(typedAhead.shift()!, running.value.signal).catch((error: unknown) => {
      screen.write(`${messageOf(error)}\n`, 'error')
    })
  }
  running.value = undefined
}

/** What Ctrl+C does: stops the command, and forgets whatever was to follow. */
export function interrupt(): void {
  typedAhead.length = 0
  unfinished.value = ''
  running.value?.abort()
  screen.endLine()
  screen.write('^C\n', 'note')
}
