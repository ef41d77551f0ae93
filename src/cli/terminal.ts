// Running a script for a person at a terminal.

import type { Interface } from 'node:readline/promises'
import type { Approver, RunOptions, RunResult } from '../core'
import { approvalQuestion, toJson } from './setup'

/** Passes a script's output straight on. */
export const onOutput: NonNullable<RunOptions['onOutput']> = (text, stream) => void process[stream].write(text)

/** Asks at the terminal, one call at a time. Where there is none, every call that needs approval is denied. */
export function askAtTerminal(terminal: () => Interface): Approver {
  let earlier: Promise<unknown> = Promise.resolve()
  return (call, { signal }) => {
    if (!process.stdin.isTTY) return false
    const ask = async (): Promise<boolean> =>
      /^y(es)?$/i.test((await terminal().question(`${approvalQuestion(call)} [y/N] `, { signal })).trim())
    const answer = earlier.then(ask).catch(() => false)
    earlier = answer
    return answer
  }
}

/** Prints what streaming has not: the value, and an error that is more than a status. */
export function printEnding({ value, stdout, error, stateReset }: RunResult): void {
  const separator = stdout === '' || stdout.endsWith('\n') ? '' : '\n'
  if (value !== undefined) process.stdout.write(`${separator}${typeof value === 'string' ? value : toJson(value)}\n`)
  if (!error || error.code === 'EXIT_STATUS') return
  const place = error.line === undefined ? '' : ` (line ${error.line})`
  console.error(`${error.code}: ${error.message}${place}${stateReset ? '\nVariables and functions were reset.' : ''}`)
}
