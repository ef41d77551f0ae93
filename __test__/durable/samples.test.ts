// What earlier guest builds stored. `scripts/samples.mjs` shows how each sample was made.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createMemoryStore, replay, restoreSandbox } from 'sandkeep'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { approveAll, root, shell } from '../support/helpers'
import { key, sampleOptions } from './sample-options.mjs'

const samples = join(root, '__test__/durable/samples')

describe.each(readdirSync(samples))('the samples in %s', (set) => {
  const read = (name) => readFileSync(join(samples, set, name))

  async function restore(name) {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    onTestFinished(() => warn.mockRestore())
    const effects = []
    const options = { key, ...sampleOptions(effects), budgetStore: createMemoryStore() }
    const sandbox = await restoreSandbox(read(name), options)
    // Only another guest build loses the closure, so this also shows that the portable part is what is tested.
    expect(sandbox.notRestored[0]).toContain('next')
    expect(warn.mock.calls[0][0]).toContain('next')
    return { sandbox, effects, options }
  }

  test('an idle snapshot keeps files, budgets, shell state, data and functions, and tells the model what it lost', async () => {
    const { sandbox } = await restore('idle.snapshot')
    const first = await sandbox.run('greet hi; pwd; cat link; od -An -tx1 ../b.bin', shell)
    expect(first).toMatchObject({
      stdout: 'hi me 1\n/workspace/sub\na\n 00 ff\n',
      stateReset: true,
      output: expect.stringContaining('next'),
    })
    const { value, stateReset } = await sandbox.run(
      'return [cart.size, cart.items.get("a"), since.getTime(), cents(2), typeof next]',
    )
    expect([value, stateReset]).toEqual([[1, 2n, 0, 200, 'undefined'], false])
    expect(await sandbox.budgets()).toMatchObject([{ remaining: 2 }])
  })

  test('a paused script is replayed to its pause with no tool called, and goes on with its closures', async () => {
    const { sandbox, effects } = await restore('paused-javascript.snapshot')
    expect([sandbox.pending, effects]).toMatchObject([[{ tool: 'pay', input: { cents: 4200 } }], []])
    expect((await sandbox.resume(approveAll(sandbox))).value).toEqual([2, 4200, 3, 1])
    expect(effects).toEqual(['pay'])
  })

  test('a paused pipeline goes on, and can be stored again', async () => {
    const { sandbox, effects, options } = await restore('paused-shell.snapshot')
    await sandbox.resume(approveAll(sandbox))
    const again = await restoreSandbox(await sandbox.snapshot({ key }), options)
    expect((await again.resume(approveAll(again))).stdout).toBe('hi me 1\n1\n2\n')
    expect(effects).toEqual(['pay', 'pay'])
  })

  test('a paused script that cannot be replayed is named, with the calls that had taken effect', async () => {
    const { sandbox, effects } = await restore('needs-closure.snapshot')
    expect(sandbox.notRestored.at(-1)).toMatch(
      /the paused run.*look\(\{"n":1\}\).*taken effect: look .*never ran: pay /,
    )
    expect([sandbox.pending, effects, (await sandbox.run('return cents(1)')).value]).toEqual([[], [], 100])
  })

  test('a recording replays', async () => {
    const results = await replay(read('payment.recording'))
    expect(results.flatMap(({ pending = [] }) => pending)).toMatchObject([{ tool: 'pay', input: { cents: 4200 } }])
    expect(results.slice(3)).toMatchObject([
      { value: [2, 4200, 3, 1] },
      { error: { code: 'CPU_LIMIT' } },
      { stdout: 'bye me 1\n' },
    ])
  })

  test('a replay that diverges names the first event that differs', async () => {
    await expect(replay(read('needs-closure.recording'))).rejects.toMatchObject({
      code: 'REPLAY_DIVERGED',
      message: expect.stringMatching(
        /event 3 of \d+ differs: the journal has look\(\{"n":1\}\), but the script failed/,
      ),
    })
  })
})
