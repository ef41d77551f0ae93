import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { context, trace } from '@opentelemetry/api'
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { createAuditLog, createSandbox, param, verifyAuditLog } from 'sandkeep'
import { key, root, temporaryFolder } from '../support/helpers'
import { call, codes, echo, Gate, newRun } from './gate'

const tools = { pay: echo, fail: () => Promise.reject(new Error('declined')) }
const capabilities = [
  { pattern: 'pay', constraints: [param('amount').lte(5)] },
  { pattern: 'pay', constraints: [param('amount').lte(50)], approval: true },
  { pattern: 'fail' },
]

afterEach(() => vi.restoreAllMocks())

describe('events', () => {
  test('tell each decision, its rule and its result, in order', async () => {
    const events = []
    const parent = Gate.create({ tools, capabilities, onApproval: () => true, onEvent: (event) => events.push(event) })
    const child = parent.delegate({})
    await codes(parent, 'pay', [{ amount: 500 }, { amount: 50 }])
    const { id } = await call(child, 'fail')
    const asked = [{ source: 'capabilities', pattern: 'pay', rule: 'amount <= 50, with approval' }]
    expect(events).toMatchObject([
      {
        type: 'call.decision',
        decision: 'deny',
        code: 'CONSTRAINT_VIOLATED',
        input: { amount: 500 },
        sandboxId: parent.sandboxId,
      },
      { type: 'call.decision', decision: 'ask', rules: asked },
      { type: 'call.approval', approved: true, input: { amount: 50 } },
      { type: 'call.decision', decision: 'allow', rules: asked },
      { type: 'call.result', status: 'ok', output: { amount: 50 }, durationMs: expect.any(Number) },
      { type: 'call.decision', decision: 'allow', callId: id, sandboxId: child.sandboxId, parentId: parent.sandboxId },
      { type: 'call.result', status: 'failed', message: 'declined', tool: 'fail', runId: expect.any(String) },
    ])
    expect(events.map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4, 5, 6, 7])
  })

  test('cover a whole run', async () => {
    const events = []
    const sandbox = createSandbox({ tools, limits: { maxToolCalls: 1 }, onEvent: (event) => events.push(event) })
    await sandbox.run("await pay({}); require('fs').writeFileSync('a', '1'); await pay({})")
    expect(events.map(({ type }) => type)).toEqual([
      'run.start',
      'call.decision',
      'call.result',
      'file.write',
      'limit.hit',
      'run.end',
    ])
    expect(new Set(events.map(({ runId }) => runId)).size).toBe(1)
  })

  test.each([
    ['throws', (event) => JSON.parse(`{${(event.input.amount = 999)}`)],
    ['rejects', () => Promise.reject(new Error('full'))],
  ])('a listener that %s changes nothing, and is reported once', async (_, onEvent) => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    expect((await call(Gate.create({ tools, onEvent }), 'pay', { amount: 1 })).value).toEqual({ amount: 1 })
    expect(warn).toHaveBeenCalledOnce()
  })

  test('a listener that ends the run on a decision stops that call', async () => {
    const [run, pay] = [newRun(), vi.fn()]
    const gate = Gate.create({ tools: { pay }, maxCalls: { pay: 1 }, onEvent: () => (run.ended = true) })
    await call(gate, 'pay', {}, run)
    expect([pay.mock.calls, await gate.budgets()]).toMatchObject([[], [{ spent: 0 }]])
  })

  test("hold the application's own error, which the script does not see", async () => {
    const onEvent = vi.fn()
    const predicate = () => Promise.reject(new Error('database is down'))
    await call(Gate.create({ tools, capabilities: [{ pattern: 'pay', predicate }], onEvent }), 'pay')
    expect(onEvent.mock.calls).toMatchObject([[{ decision: 'deny', cause: 'database is down' }]])
  })
})

describe('the log', () => {
  async function written(options = {}, path = join(temporaryFolder(), 'audit.jsonl')) {
    const log = createAuditLog(path, options)
    await codes(Gate.create({ tools, onEvent: log }), 'pay', [
      { card: '4242', big: 1n },
      { note: 'é\n'.repeat(50_000) },
    ])
    return { path, log, lines: readFileSync(path, 'utf8').split(/(?<=\n)/) }
  }

  test('verifies, also when a second log has gone on with it', async () => {
    const { path } = await written()
    const { log, lines } = await written({}, path)
    expect(await verifyAuditLog(path, { head: log.head })).toEqual({ valid: true, lines: 8, head: log.head })
    expect(JSON.parse(lines[0]).event).toMatchObject({ type: 'call.decision', input: { card: '4242' } })
  })

  test.each([
    ['a change', ([a, b, c, d]) => [a, b.replace('4242', '4243'), c, d], 2],
    ['a gap', ([a, , c, d]) => [a, c, d], 2],
    ['a swap', ([a, b, c, d]) => [a, b, d, c], 3],
    ['a repeat', ([a, b, c, d]) => [a, a, b, c, d], 2],
    ['a lost start', ([, b, c, d]) => [b, c, d], 1],
    ['a lost end', ([a, b, c]) => [a, b, c], 4],
    ['a torn line', ([a, b, c, d]) => [a, b, c, d.slice(0, -9)], 4],
  ])('shows %s', async (_, spoil, line) => {
    const { path, log, lines } = await written()
    writeFileSync(path, spoil(lines).join(''))
    expect(await verifyAuditLog(path, { head: log.head })).toMatchObject({ valid: false, line })
  })

  test('with a key, cannot be rewritten without it', async () => {
    expect((await verifyAuditLog((await written({ key })).path, { key })).valid).toBe(true)
    expect((await verifyAuditLog((await written()).path, { key })).valid).toBe(false)
  })

  test('holds only what redact gives, and no content where it fails', async () => {
    vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    const redact = (event) => (event.type === 'call.result' ? null : { ...event, input: event.input.card.length })
    const { path, lines } = await written({ redact })
    expect(lines.map((line) => JSON.parse(line).event)).toMatchObject([{ input: 4 }, { sequence: 3, withheld: true }])
    expect(lines[1]).not.toContain('é')
    expect((await verifyAuditLog(path)).valid).toBe(true)
  })

  test('of version 1 still verifies', async () => {
    expect(await verifyAuditLog(join(root, '__test__/policy/samples/audit-1.jsonl'))).toMatchObject({
      valid: true,
      lines: 3,
    })
  })
})

test('spans nest from the caller to the tool, once a tracer is registered', async () => {
  const tracer = trace.getTracer('test')
  const gate = Gate.create({ tools: { pay: () => tracer.startSpan('query').end() } })
  expect(gate.audit).toBeUndefined()
  const exporter = new InMemorySpanExporter()
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }))
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())
  onTestFinished(() => [trace, context].forEach((api) => api.disable()))

  await tracer.startActiveSpan('request', async (request) => {
    gate.audit.runStarted({ runId: 'run', language: 'shell', code: '', resumed: false })
    for (const tool of ['pay', 'nothing']) await gate.dispatch({ id: tool, tool, input: '"secret"' }, { id: 'run' })
    gate.audit.runEnded({ runId: 'run', status: 'ok', stats: { cpuMs: 1 } })
    request.end()
  })
  const spans = exporter.getFinishedSpans()
  const parentOf = (span) => spans.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId)?.name
  expect(spans.map((span) => [span.name, parentOf(span), span.attributes['error.type']])).toEqual([
    ['query', 'execute_tool pay', undefined],
    ['execute_tool pay', 'sandkeep.run', undefined],
    ['execute_tool nothing', 'sandkeep.run', 'UNKNOWN_TOOL'],
    ['sandkeep.run', 'request', undefined],
    ['request', undefined, undefined],
  ])
  expect(spans[1].attributes).toMatchObject({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'pay' })
  expect(JSON.stringify(spans.map(({ attributes }) => attributes))).not.toContain('secret')
})
