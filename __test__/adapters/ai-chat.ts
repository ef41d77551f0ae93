// Scripted models and chats, for both majors of the AI SDK.

import * as ai7 from 'ai'
import { MockLanguageModelV3 as Model7 } from 'ai/test'
import * as ai6 from 'ai6'
import { MockLanguageModelV3 as Model6 } from 'ai6/test'
import { expect } from 'vitest'

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }

export const toolTexts = (prompt) =>
  prompt
    .flatMap(({ role, content }) => (role === 'tool' ? content : []))
    .map(({ output }) => output.value ?? output.type)

function kit(major, ai, Model) {
  let ids = 0
  const toCall = ({ id = `call-${++ids}`, code, language }) => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: 'run_code',
    input: JSON.stringify({ code, language }),
  })

  /**
   * A model that makes these calls, one turn for each input or array of inputs, and then stops. An input may have the
   * `id` of its call and the `finish` reason of its turn. An error is thrown.
   */
  function scripted(...turns) {
    const next = () => {
      const inputs = [turns.shift() ?? []].flat()
      if (inputs[0] instanceof Error) throw inputs[0]
      const unified = inputs[0]?.finish ?? (inputs.length > 0 ? 'tool-calls' : 'stop')
      return { content: inputs.map(toCall), finishReason: { unified }, usage, warnings: [] }
    }
    const doStream = async () => {
      const { content, ...end } = next()
      return { stream: ai.simulateReadableStream({ chunks: [...content, { type: 'finish', ...end }] }) }
    }
    return new Model({ doGenerate: async () => next(), doStream })
  }

  /** A chat whose `send` and `answer` resolve to the tool results that the model has seen. */
  function chat(model, makeTool, extra = {}) {
    const messages = []
    const state = { send: (content = 'Go.') => turn({ role: 'user', content }), answer, messages, result: undefined }
    async function turn(message) {
      messages.push(message)
      state.result = await ai.generateText({
        model,
        messages,
        tools: { run_code: makeTool() },
        stopWhen: ai.stepCountIs(9),
        ...extra,
      })
      messages.push(...(state.result.responseMessages ?? state.result.response.messages))
      return toolTexts(model.doGenerateCalls.at(-1).prompt)
    }
    function answer(approved, reason) {
      const requests = state.result.content.filter(({ type }) => type === 'tool-approval-request')
      expect(requests).toHaveLength(1)
      return turn({
        role: 'tool',
        content: [{ type: 'tool-approval-response', approvalId: requests[0].approvalId, approved, reason }],
      })
    }
    return state
  }

  return { major, ai, scripted, chat }
}

export const majors = [kit(7, ai7, Model7), kit(6, ai6, Model6)]
