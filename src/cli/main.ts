#!/usr/bin/env node

import { version } from '../../package.json'
import { SandkeepError } from '../core'
import { UsageError } from './setup'

const HELP = `Usage: sandkeep COMMAND [OPTION]...

  run FILE       Run a script, or standard input for -, and exit with its status
  shell          Start an interactive shell in a sandbox
  replay FILE    Replay a recording, and show its calls and decisions
  audit FILE     Verify an audit log, and show its events
  doctor         Check the platform, the binary and the start-up time
  mcp            Serve one policy-checked code tool over MCP on standard input and output

For run, shell and mcp:
  --tools FILE         A module that exports the tools
  --policy FILE        JSON, or a module, with capabilities, constraints, maxCalls, limits and so on
  --store DIR          Keep budgets in a folder, so that a token's or a user's outlast the process
  --mount DIR[:PATH]   Show a host folder at PATH (default /workspace). Changes never reach it

For run:
  --language NAME      javascript or shell. Default: shell for .sh, .bash and a shell's #! line
  --record FILE        Save a recording
  --stdin              Wait for standard input, however late it comes
  --json               Print the whole result as JSON. Also for replay

For audit (a log's key is read from SANDKEEP_AUDIT_KEY):
  --head HASH          A head that the log once had, and must still have
  --previous HASH      After a rotation, the last hash of the file before
  --json               Print each event, and then the verdict, as a line of JSON
  --quiet              Print only the verdict

For mcp:
  --config FILE        JSON with mcpServers, whose tools scripts can call as SERVER.TOOL
`

type Command = (args: string[]) => Promise<number>

const commands: Record<string, () => Promise<{ main: Command }>> = {
  run: () => import('./run'),
  shell: () => import('./shell'),
  replay: () => import('./replay'),
  audit: () => import('./audit'),
  doctor: () => import('./doctor'),
  mcp: () => import('./mcp'),
}

async function main([name = '', ...args]: string[]): Promise<number> {
  const asksForHelp = name === 'help' || [name, ...args].some((word) => word === '--help' || word === '-h')
  if (asksForHelp || name === '--version') {
    process.stdout.write(asksForHelp ? HELP : `${version}\n`)
    return 0
  }
  const load = Object.hasOwn(commands, name) ? commands[name] : undefined
  if (!load) throw new UsageError(name ? `There is no command named ${name}.\n\n${HELP}` : HELP)
  return (await load()).main(args)
}

// A reader that has gone, as `head` does, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 141 : 1))

const status = await main(process.argv.slice(2)).catch((error: NodeJS.ErrnoException) => {
  const isExpected = error instanceof UsageError || SandkeepError.isInstance(error) || error?.code !== undefined
  console.error('sandkeep:', isExpected ? error.message : error)
  if (error?.code === 'STORE_REQUIRED') console.error('On the command line, pass --store DIR.')
  return 2
})
// A tools module may hold the process open, so it is ended once all output has been written.
process.stdout.write('', () => process.stderr.write('', () => process.exit(status)))
