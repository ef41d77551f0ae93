// A sandbox as the backend of a deep agent.

import { randomUUID } from 'node:crypto'
import { AsyncLocalStorageProviderSingleton } from '@langchain/core/singletons'
import { checkKeys, refusedResult } from '../../core'
import type { Tools } from '../../gate/options'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import { runInRuntime, toInvocation, type ToolRuntime } from '../langchain/runtime'
import { fileTools } from './file-tools'
import type { SandboxBackend } from './protocol'

export type { SandboxBackend }

const OPTIONS = ['conversationId', 'shared', 'onCall', 'onResult', 'maxSignatureLength'] as const

/** The options of {@link sandboxBackend}. They mean what they do for `sandboxTool`. */
export type SandboxBackendOptions = Pick<
  SandboxToolOptions<ToolRuntime>,
  'conversationId' | 'shared' | 'onCall' | 'onResult' | 'maxSignatureLength'
>

const WAITING = 'Nothing was done, because a command waits for approval. Try again after the next command.'

/** deepagents tells a backend nothing of its caller, so that is taken from the graph in which the call is made. */
const currentRuntime = (): ToolRuntime => AsyncLocalStorageProviderSingleton.getRunnableConfig() ?? {}

/**
 * The sandbox as a backend for `createDeepAgent`. `thread_id` names the conversation. With a checkpointer, a call that
 * needs approval raises an interrupt. The file tools can do only what a script can.
 */
export function sandboxBackend<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxBackendOptions = {},
): SandboxBackend {
  checkKeys(options, OPTIONS, 'the options of sandboxBackend')
  const codeTool = new CodeTool<ToolRuntime>(source, { ...options, language: 'shell' })
  return {
    id: `sandkeep-${randomUUID()}`,
    description: `The execute tool works as follows.\n\n${codeTool.description}`,

    async execute(command) {
      const { output, exitCode, truncated } = await runInRuntime(codeTool, { code: command }, currentRuntime())
      return { output, exitCode, truncated }
    },

    ...fileTools((code, stdin) => {
      const runtime = currentRuntime()
      // The result is no text for the model, so none of it is cut or saved to a file.
      const runOptions = { stdin, signal: runtime.signal, context: runtime, limits: { maxContextBytes: Infinity } }
      return codeTool.use(toInvocation(runtime), (sandbox) =>
        sandbox.pending.length > 0 ? refusedResult(WAITING) : sandbox.run(code, runOptions),
      )
    }),
  }
}
