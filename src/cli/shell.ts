import { createInterface } from 'node:readline/promises'
import { parseArgs } from 'node:util'
import { createSandbox } from '../core'
import { SANDBOX_FLAGS, sandboxOptions } from './setup'
import { askAtTerminal, onOutput, printEnding } from './terminal'

/** How the shell says that a script stops in mid-construct. */
const INCOMPLETE = /unexpected (end of file|EOF)/

/** Whether the text ends in a backslash, or in a here-document that is still open. The shell would run either. */
function goesOn(script: string): boolean {
  const lines = script.split('\n').map((line) => line.trim())
  const heredocs = [...script.matchAll(/(?<!<)<<-?\s*['"]?([A-Za-z_]\w*)/g)]
  return script.endsWith('\\\n') || heredocs.some(([, delimiter = '']) => !lines.includes(delimiter))
}

/** `sandkeep shell` */
export async function main(args: string[]): Promise<number> {
  const options = await sandboxOptions(parseArgs({ args, options: SANDBOX_FLAGS }).values)
  const terminal = createInterface(process.stdin, process.stdin.isTTY ? process.stdout : undefined)
  const sandbox = createSandbox({ onApproval: askAtTerminal(() => terminal), ...options })
  let [script, status] = ['', 0]
  let running: AbortController | undefined
  let isOpen = true
  const prompt = (): void => {
    terminal.setPrompt(script === '' ? 'sandkeep$ ' : '> ')
    if (isOpen) terminal.prompt()
  }
  terminal.on('close', () => (isOpen = false))
  terminal.on('SIGINT', () => {
    script = ''
    process.stdout.write('^C\n')
    if (running) running.abort()
    else prompt()
  })

  prompt()
  for await (const line of terminal) {
    script += `${line}\n`
    if (!goesOn(script)) {
      running = new AbortController()
      // Each command is a run of its own, so `$?` is handed on.
      const result = await sandbox.run(status === 0 ? script : `(exit ${status}); ${script}`, {
        language: 'shell',
        signal: running.signal,
        onOutput,
      })
      running = undefined
      if (result.error?.code !== 'SYNTAX_ERROR' || !INCOMPLETE.test(result.error.message)) {
        printEnding(result)
        if (/^\s*exit\b/.test(script)) return result.exitCode
        ;[script, status] = ['', result.exitCode]
      }
    }
    prompt()
  }
  if (script === '') return status
  console.error('SYNTAX_ERROR: the input ended in the middle of a command.')
  return 2
}
