// What earlier guest builds stored. `scripts/samples.mjs` shows how each sample was made.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createConversations, createMemoryStore, replay, restoreSandbox } from 'sandkeep'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { approveAll, root, shell, temporaryFolder } from '../support/helpers'
import { askThroughAiSdk, fillMount, key, sampleOptions } from './sample-options.mjs'

const samples = join(root, '__test__/durable/samples')

/** A store that takes a pause of any age. */
const ageless = () => createMemoryStore({ retentionMs: Infinity })

describe.each(readdirSync(samples))('the samples in %s', (set) => {
  const read = (name) => readFileSync(join(samples, set, name))

  async function restore(name) {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    onTestFinished(() => warn.mockRestore())
    const effects = []
    const options = { key, ...sampleOptions(effects), budgetStore: ageless() }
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

  describe.runIf(existsSync(join(samples, set, 'files.recording')))('with files, mounts and an adapter', () => {
    test('a paused script keeps its open files, links and changes to a mount', async () => {
      const mounts = { '/data': fillMount(temporaryFolder()) }
      const options = { key, ...sampleOptions(), budgetStore: ageless(), mounts }
      const sandbox = await restoreSandbox(read('paused-files.snapshot'), options)
      const { stdout } = await sandbox.resume(approveAll(sandbox))
      expect(stdout).toBe('one two given\nbefore\nafter\nlines\nlink\nown\n2 600 230000\n')
      expect(await sandbox.fs.readFile('same.txt', 'utf8')).toBe('A line of a long file.\n'.repeat(10_000))
      expect(await sandbox.diff('/data')).toContain('diff --git a/gone b/gone\ndeleted file')
    })

    test('a recording replays changes to files, a mount, a denial and a trap', async () => {
      expect(await replay(read('files.recording'))).toMatchObject([
        { stdout: 'written and given\nc:\ngone\nlines\nlink\none\ntwo\nnone\n' },
        { value: [false, { id: 2n ** 64n, data: expect.toSatisfy((bytes) => bytes.join() === '1,255') }] },
        { status: 'paused' },
        { value: 'APPROVAL_DENIED' },
        { error: { code: 'MEMORY_LIMIT' }, stateReset: true },
      ])
    })

    test('a conversation that the AI SDK paused goes on with its answer', async () => {
      const [effects, messages] = [[], JSON.parse(read('paused-ai-sdk.json').toString())]
      const store = new Map([['sample', read('paused-ai-sdk.snapshot')]])
      const options = { ...sampleOptions(effects), budgetStore: ageless() }
      const { approvalId } = messages.at(-1).content.at(-1)
      messages.push({ role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] })
      const prompt = await askThroughAiSdk(createConversations(options, { key, store }), messages)
      expect([effects, prompt.at(-1).content]).toMatchObject([['pay'], [{ output: { value: '700' } }]])
    })
  })
})

test('a recording from version 1 replays under the rules for values that it was made with', async () => {
  const [script, command] = await replay(readFileSync(join(samples, 'v1/values.recording')))
  expect(script.calls[2].input).toEqual({ bytes: Buffer.from('GIF89a'), big: 2n ** 70n, later: {}, none: null })
  expect([script.output, command.output, script.attachments, command.attachments]).toEqual([
    'Uint8Array(6) [ 71, 73, 70, 56, 57, 97 ] 71,73,70,56,57,97\n' +
      '[[71,73,70,56,57,97],[{}],[{"status":"rejected","reason":{"code":"TOOL_FAILED","tool":"fail"}}],{}]',
    '{"bytes":[71,73,70,56,57,97],"big":1180591620717411303424}\n',
    [],
    [],
  ])
})

// It was taken after `echo more >> a; mv old new` in a mounted folder with these files.
test('a snapshot from version 2 knows which files its changes to a mount go back to', async () => {
  const folder = temporaryFolder()
  mkdirSync(join(folder, 'old'))
  writeFileSync(join(folder, 'old/b'), 'two\n')
  writeFileSync(join(folder, 'a'), 'one\n')
  const stored = readFileSync(join(samples, 'v2/baselines.snapshot'))
  const sandbox = await restoreSandbox(stored, { key, mounts: { '/repo': folder } })
  expect((await sandbox.diff('/repo')).match(/^[-+]\w+/gm)).toEqual(['+more', '+two', '-two'])
  writeFileSync(join(folder, 'a'), 'ONE\n')
  await expect(sandbox.diff('/repo')).rejects.toMatchObject({ code: 'ESTALE' })
})
