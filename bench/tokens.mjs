// Counts the tokens of one ten-call task, as a tool loop and as one script: node bench/tokens.mjs
//
// The models are scripted, and the tools and the sandbox are real. Each request is counted whole, as the JSON of its
// tool definitions and messages, with o200k_base. No provider's prompt cache is assumed.

import assert from 'node:assert/strict'
import { generateText, stepCountIs, tool } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { getEncoding } from 'js-tiktoken'
import { createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/ai'
import { z } from 'zod'
import { transactions } from '../examples/sales.mjs'
import { row, section } from './table.mjs'

const customers = Array.from({ length: 9 }, (_, index) => `cus_${index}`)
const ledger = transactions(9 * 20).map((each, index) => ({ ...each, customer: customers[index % 9] }))
const tools = {
  listCustomers: tool({
    description: 'Lists the ids of all customers.',
    inputSchema: z.object({}),
    outputSchema: z.array(z.string()),
    execute: () => customers,
  }),
  listTransactions: tool({
    description: "Lists a customer's transactions.",
    inputSchema: z.object({ customer: z.string() }),
    outputSchema: z.array(z.object({ id: z.string(), amount: z.number(), disputed: z.boolean() })),
    execute: ({ customer }) => ledger.filter((each) => each.customer === customer),
  }),
}
const total = ledger.filter(({ disputed }) => disputed).reduce((sum, { amount }) => sum + amount, 0)

const encoding = getEncoding('o200k_base')
const count = (values) => values.reduce((sum, value) => sum + encoding.encode(JSON.stringify(value)).length, 0)

async function measure(title, toolSet, turns) {
  const toCall = ([toolName, input], index, turn) => ({
    type: 'tool-call',
    toolCallId: `call_${turn}_${index}`,
    toolName,
    input: JSON.stringify(input),
  })
  const replies = [
    ...turns.map((calls, turn) => calls.map((call, index) => toCall(call, index, turn))),
    [{ type: 'text', text: `${total} cents.` }],
  ]
  const usage = { inputTokens: {}, outputTokens: {} }
  const finish = ([{ type }]) => ({ unified: type === 'text' ? 'stop' : 'tool-calls' })
  const model = new MockLanguageModelV3({
    doGenerate: replies.map((content) => ({ content, finishReason: finish(content), usage, warnings: [] })),
  })
  const { steps } = await generateText({
    model,
    tools: toolSet,
    prompt: 'How much is disputed, over all customers?',
    stopWhen: stepCountIs(20),
  })
  const read = count(model.doGenerateCalls.map((request) => [request.tools, request.prompt]))
  row(`${title}: ${steps.length} requests`, [read], `read, ${count(replies)} written`)
  return steps
}

const first = [['listCustomers', {}]]
const lookups = customers.map((customer) => ['listTransactions', { customer }])
const code = `const pages = await Promise.all((await listCustomers({})).map((customer) => listTransactions({ customer })))
return pages.flat().filter((t) => t.disputed).reduce((sum, t) => sum + t.amount, 0)`

section('Tokens for a task of ten calls')
await measure('A tool loop, one call a turn', tools, [first, ...lookups.map((call) => [call])])
await measure('A tool loop, with parallel calls', tools, [first, lookups])
const [step] = await measure('One script', { run_code: sandboxTool(createSandbox({ tools: fromTools(tools) })) }, [
  [['run_code', { code }]],
])
assert.deepEqual([step.toolResults[0].output.value, step.toolResults[0].output.calls.length], [total, 10])
