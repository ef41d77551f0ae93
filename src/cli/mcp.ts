import { Console } from 'node:console'
import { once } from 'node:events'
import { parseArgs } from 'node:util'
import { SANDBOX_FLAGS, UsageError } from './setup'

const FLAGS = { ...SANDBOX_FLAGS, config: { type: 'string' } } as const

/** `sandkeep mcp` */
export async function main(args: string[]): Promise<number> {
  const { values: flags } = parseArgs({ args, options: FLAGS })
  // Standard output carries the protocol, so what a tools module logs must go elsewhere.
  globalThis.console = new Console(process.stderr)
  const { serve } = await import('./gateway/serve').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
    throw new UsageError(
      'mcp needs the MCP SDK. Install @modelcontextprotocol/sdk beside sandkeep, or run:\n  npx -p sandkeep -p @modelcontextprotocol/sdk sandkeep mcp',
    )
  })
  const close = await serve(flags)
  await Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')])
  await close()
  return 0
}
