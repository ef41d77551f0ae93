// The key, the tools and the policy of the committed samples.

import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { generateText } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { sandboxTool } from 'sandkeep/ai'

export const key = 'the key of the committed samples, which is no secret'

export function sampleOptions(effects = []) {
  const note = (name) => (input) => (effects.push(name), input)
  return {
    tools: { look: note('look'), pay: note('pay') },
    capabilities: [
      { pattern: 'look', maxCalls: 3 },
      { pattern: 'pay', approval: true },
    ],
  }
}

/** Puts in a folder what the samples found in their mount. */
export function fillMount(folder) {
  writeFileSync(join(folder, 'lines'), 'one\ntwo\n')
  writeFileSync(join(folder, 'gone'), '')
  symlinkSync('lines', join(folder, 'link'))
  return folder
}

/** Takes one turn of a chat whose model runs `code`, or nothing, and gives the prompt that the model got. */
export async function askThroughAiSdk(conversations, messages, code) {
  const call = { type: 'tool-call', toolCallId: 'call-1', toolName: 'run_code', input: JSON.stringify({ code }) }
  const model = new MockLanguageModelV3({
    doGenerate: async () => ({
      content: code ? [call] : [],
      finishReason: { unified: code ? 'tool-calls' : 'stop' },
      usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
      warnings: [],
    }),
  })
  const tools = { run_code: sandboxTool(conversations, { conversationId: 'sample' }) }
  const result = await generateText({ model, messages, tools })
  messages.push(...result.responseMessages)
  return model.doGenerateCalls[0].prompt
}
