import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { createSandbox, restoreSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { approveAll, inProcess, key, shell, temporaryFolder } from '../support/helpers'

function bank(extra = {}) {
  const log = []
  const tools = {
    pay: ({ amount }) => (log.push(`pay ${amount}`), { paid: amount }),
    look: async ({ ms = 0 } = {}) => (await setTimeout(ms), log.push('look'), 'seen'),
  }
  return { log, options: { tools, capabilities: [{ pattern: 'look' }, { pattern: 'pay', approval: true }], ...extra } }
}

/** Approves every pause, in a sandbox restored from a snapshot each time. */
async function runToEnd(options, code, runOptions) {
  let sandbox = createSandbox(options)
  let result = await sandbox.run(code, runOptions)
  let pauses = 0
  for (; result.status === 'paused'; pauses++) {
    sandbox = await restoreSandbox(await sandbox.snapshot({ key }), { key, ...options })
    expect(sandbox.pending).toEqual(result.pending)
    result = await sandbox.resume(approveAll(result))
  }
  return { result, pauses }
}

describe('a pause works', () => {
  test.each([
    [
      'under try',
      'try { console.log((await pay({ amount: 1 })).paid) } catch { console.log("caught") } finally { console.log("end") }',
      {},
      '1\nend\n',
      ['pay 1'],
      1,
    ],
    [
      'with other calls in flight',
      'return Promise.all([look({ ms: 20 }), pay({ amount: 1 }), pay({ amount: 2 })])',
      {},
      '["seen",{"paid":1},{"paid":2}]',
      ['look', 'pay 1', 'pay 2'],
      1,
    ],
    [
      'several times, in a closure',
      'const add = ((sum) => (n) => (sum += n))(0); for (const amount of [1, 2, 3]) console.log(add((await pay({ amount })).paid))',
      {},
      '1\n3\n6\n',
      ['pay 1', 'pay 2', 'pay 3'],
      3,
    ],
    [
      'with a timer pending',
      'setTimeout(() => console.log("timer"), 400); await pay({ amount: 1 }); console.log("paid")',
      {},
      'paid\ntimer\n',
      ['pay 1'],
      1,
    ],
    [
      'in a pipeline with a file open',
      'seq 2 > in; while read n; do tool pay --amount $n; done < in | jq .paid > out; cat out',
      shell,
      '1\n2\n',
      ['pay 1', 'pay 2'],
      2,
    ],
    [
      'in a background job',
      'tool pay --amount 1 > a & tool look --ms 20; wait; cat a',
      shell,
      'seen\n{"paid":1}\n',
      ['look', 'pay 1'],
      1,
    ],
  ])('%s', async (_, code, runOptions, output, effects, expectedPauses) => {
    const { log, options } = bank()
    const { result, pauses } = await runToEnd(options, code, runOptions)
    expect([result.output, log, pauses]).toEqual([output, effects, expectedPauses])
  })
})

test('a paused result shows what waits, and the sandbox refuses to run or fork', async () => {
  const { log, options } = bank()
  const sandbox = createSandbox(options)
  const result = await sandbox.run('console.log("hi"); await pay({ amount: 5 })')
  expect(result).toMatchObject({ status: 'paused', stdout: 'hi\n', calls: [{ status: 'pending' }] })
  expect(result.pending).toEqual([{ id: result.calls[0].id, tool: 'pay', input: { amount: 5 } }])
  expect(result.output).toContain('pay({"amount":5})')
  await expect(sandbox.run('1')).rejects.toMatchObject({ code: 'INVALID_STATE' })
  await expect(sandbox.fork()).rejects.toMatchObject({ code: 'INVALID_STATE' })
  await expect(sandbox.resume({ nonsense: true })).rejects.toMatchObject({ code: 'INVALID_OPTION' })
  expect(await sandbox.resume('abort')).toMatchObject({ error: { code: 'ABORTED' }, calls: [{ status: 'denied' }] })
  await expect(sandbox.resume({})).rejects.toMatchObject({ code: 'INVALID_STATE' })
  expect([log, (await sandbox.run('return 1')).value]).toEqual([[], 1])
})

test('only true approves, and calls left undecided pause the run again', async () => {
  const { log, options } = bank()
  const sandbox = createSandbox(options)
  const { pending } = await sandbox.run(
    'return Promise.all([1, 2, 3].map((amount) => pay({ amount }).catch((error) => error.code)))',
  )
  const again = await sandbox.resume({ [pending[0].id]: true, [pending[1].id]: 'yes' })
  expect(again.pending).toEqual([pending[2]])
  expect((await sandbox.resume({ [pending[2].id]: false })).value).toEqual([
    { paid: 1 },
    'APPROVAL_DENIED',
    'APPROVAL_DENIED',
  ])
  expect(log).toEqual(['pay 1'])
})

test('waiting for approval counts against neither the timeout nor a timer', async () => {
  const limits = { timeoutMs: 1500 }
  const paused = createSandbox(bank({ limits }).options)
  const asking = createSandbox(bank({ limits, onApproval: () => setTimeout(1700, true) }).options)
  const first = await paused.run(
    'const timer = setTimeout(() => console.log("late"), 1400); await pay({ amount: 1 }); clearTimeout(timer)',
  )
  expect((await asking.run('await pay({ amount: 1 })')).status).toBe('ok')
  expect(await paused.resume(approveAll(first))).toMatchObject({ status: 'ok', stdout: '' })
})

test('resuming one snapshot twice pays once', async () => {
  const { log, options } = bank()
  const sandbox = createSandbox(options)
  const paused = await sandbox.run('await pay({ amount: 9 })')
  const bytes = await sandbox.snapshot({ key })
  const copies = await Promise.all([1, 2].map(() => restoreSandbox(bytes, { key, ...options })))
  const results = await Promise.all([sandbox, ...copies].map((copy) => copy.resume(approveAll(paused))))
  expect(results.map(({ error }) => error?.code ?? 'ok').toSorted()).toEqual([
    'ALREADY_CLAIMED',
    'ALREADY_CLAIMED',
    'ok',
  ])
  expect(log).toEqual(['pay 9'])
})

test('files, variables, closures and budgets come back in another process, and no finished call runs again', async () => {
  const file = join(temporaryFolder(), 'snapshot')
  const capabilities = [
    { pattern: 'look', maxCalls: 2 },
    { pattern: 'pay', approval: true },
  ]
  const sandbox = createSandbox({ ...bank().options, capabilities })
  await sandbox.run('const count = ((n) => () => ++n)(40); count(); fs.writeFileSync("note", "kept")')
  const { pending } = await sandbox.run(`await look(); await pay({ amount: 3 }); await look()
    return [count(), fs.readFileSync("note", "utf8"), await look().catch((error) => error.code)]`)
  writeFileSync(file, await sandbox.snapshot({ key }))

  const printed =
    await inProcess(`import { readFileSync } from 'node:fs'; import { createMemoryStore, restoreSandbox } from 'sandkeep'
    const tools = { look: () => console.log('look'), pay: ({ amount }) => console.log('pay', amount) }
    const sandbox = await restoreSandbox(readFileSync(${JSON.stringify(file)}), { ...${JSON.stringify({ key, capabilities })}, tools, budgetStore: createMemoryStore() })
    console.log((await sandbox.resume({ '${pending[0].id}': true })).output)`)
  expect(printed).toBe('pay 3\nlook\n[42,"kept","BUDGET_EXHAUSTED"]')
  expect(readFileSync(file).length).toBeLessThan(64_000)
})
