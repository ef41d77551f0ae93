import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import {
  attenuateToken,
  createConversations,
  createMemoryStore,
  createSandbox,
  generateKeyPair,
  mintToken,
  param,
  restoreSandbox,
} from 'sandkeep'
import { approveAll, key, root, shell, temporaryFolder } from '../support/helpers'
import { dawdling, inAnHour, seeded } from './gate'

const tools = {
  'web.fetch': () => 'a page',
  'web.fail': () => Promise.reject(new Error('a page, in an error')),
  'crm.find': () => 'a customer',
  'mail.send': () => 'sent',
}
const labels = { 'web.*': ['untrusted'], 'crm/*': ['private'] }
const capabilities = [
  { pattern: 'mail.send', constraints: [param('to').endsWith('@example.com')] },
  { pattern: 'mail.send', unless: ['untrusted'] },
  { pattern: 'mail.send', approval: true },
  { pattern: 'web.*' },
  { pattern: 'crm.*' },
]
const options = { tools, labels, capabilities }
const sendOut = async (sandbox) => (await sandbox.check('mail.send', { to: 'x@other.example' })).decision
const FETCH = 'await web.fetch({})'
const SEND = 'await mail.send({ to: "x@other.example" })'

describe("a tool's label", () => {
  test('closes a capability with unless, and is shown to the approver and the auditor', async () => {
    const events = []
    const sandbox = createSandbox({ ...options, onEvent: (event) => events.push(event) })
    expect((await sandbox.run(`await crm.find({}); ${SEND}`)).status).toBe('ok')
    const paused = await sandbox.run(`${FETCH}; await mail.send({ to: "me@example.com" }); ${SEND}`)
    const origins = [
      { label: 'private', source: 'tool', tool: 'crm.find', callId: expect.any(String) },
      { label: 'untrusted', source: 'tool', tool: 'web.fetch', callId: paused.calls[0].id },
    ]
    expect(paused.pending).toMatchObject([{ input: { to: 'x@other.example' }, labels: origins }])
    expect(events.filter(({ type }) => type === 'label.added')).toMatchObject(origins)
    expect(events.find(({ decision }) => decision === 'ask').labels).toEqual(origins)
    const restored = await restoreSandbox(await sandbox.snapshot({ key }), { ...options, key })
    expect(restored.pending).toEqual(paused.pending)
    expect((await restored.resume(approveAll(paused))).status).toBe('ok')
    expect(await restored.labels()).toEqual(['private', 'untrusted'])
  })

  test('comes with an error too, in the shell too, and reaches onApproval', async () => {
    const onApproval = vi.fn(() => false)
    await createSandbox({ ...options, onApproval }).run('tool web.fail; tool mail.send --to x@other.example', shell)
    expect(onApproval.mock.calls[0][0].labels).toMatchObject([{ label: 'untrusted', tool: 'web.fail' }])
  })

  test('does not come with a check or a denial', async () => {
    const sandbox = createSandbox({ ...options, maxCalls: { 'web.fail': 0 } })
    await sandbox.check('web.fetch', {})
    await sandbox.run('await web.fail({})')
    expect(await sandbox.labels()).toEqual([])
  })

  test('lets its own tool through once, and tells the model why not again', async () => {
    const sandbox = createSandbox({ tools, labels, capabilities: [{ pattern: 'web.fetch', unless: ['untrusted'] }] })
    expect(sandbox.describe()).toContain('Allowed: until the sandbox is labelled untrusted.')
    expect(sandbox.describe()).toContain('Labels the sandbox untrusted.')
    const { calls, error } = await sandbox.run(`${FETCH}; ${FETCH}`)
    expect(calls.map(({ status }) => status)).toEqual(['ok', 'denied'])
    expect(error.message).toContain('the sandbox is labelled untrusted, since it has called web.fetch')
  })

  test("comes with a handler's tool, and with no capabilities", async () => {
    const served = createSandbox({ toolHandler: () => 'a page', labels, capabilities: [{ pattern: '**' }] })
    await served.run('await tools["web/other"]({})')
    const open = createSandbox({ tools, labels })
    await open.run(FETCH)
    expect([await served.labels(), await open.labels()]).toEqual([['untrusted'], ['untrusted']])
  })

  test('that cannot be stored keeps the tool from running', async () => {
    const budgetStore = { charge: () => Promise.reject(new Error('down')), claim: () => true }
    expect((await createSandbox({ ...options, budgetStore }).run(FETCH)).calls).toMatchObject([{ status: 'denied' }])
  })
})

describe("a file's label", () => {
  const withPath = (path, others = {}) => createSandbox({ ...options, labels: { [path]: ['untrusted'] }, ...others })

  test.each(['/inbox', '/inbox/', '/inbox/**', '/inbox/a.eml', '/'])(
    'under %s is there from the start',
    async (path) => {
      const { pending } = await withPath(path, { files: { '/inbox/a.eml': 'hello' } }).run(SEND)
      expect(pending[0].labels).toMatchObject([{ label: 'untrusted', source: 'file' }])
    },
  )

  test.each(['/docs', '/docs/mail/later.txt', '/'])('under %s comes with a mount, even an empty one', async (path) => {
    expect(await sendOut(withPath(path, { mounts: { '/docs': temporaryFolder() } }))).toBe('ask')
  })

  test('comes with an async mount, with inherited files, and with what a tool writes', async () => {
    const source = { stat: () => undefined, readdir: () => [], readFile: () => '' }
    expect(await sendOut(withPath('/docs/later', { mounts: { '/docs': source } }))).toBe('ask')
    const parent = createSandbox({ tools, files: { '/inbox/a.eml': 'hello' } })
    const child = parent.delegate({ inheritFiles: true, labels: { '/inbox': ['untrusted'] }, capabilities })
    expect(await sendOut(child)).toBe('ask')
    const download = (_, { fs }) => fs.writeFile('/inbox/a.eml', 'hello')
    const sandbox = withPath('/inbox', { tools: { ...tools, 'crm.find': download } })
    expect((await sandbox.run(`await crm.find({}); ${SEND}`)).status).toBe('paused')
  })

  test('comes only once there is such a file, even in the middle of a run', async () => {
    const upload = () => sandbox.fs.writeFile('../inbox/a.eml', 'hello')
    const sandbox = withPath('/inbox', { files: { '/inbox2/a': '' }, tools: { ...tools, 'crm.find': upload } })
    await sandbox.fs.mkdir('/inbox')
    const { calls, pending } = await sandbox.run(`${SEND}; await crm.find({}); ${SEND}`)
    expect(calls.map(({ status }) => status)).toEqual(['ok', 'ok', 'pending'])
    expect(pending[0].labels).toEqual([{ label: 'untrusted', source: 'file', path: '/inbox/a.eml' }])
    await sandbox.fs.rm('/inbox', { recursive: true })
    expect(await sandbox.labels()).toEqual(['untrusted'])
  })

  test("comes with a snapshot's files under a new rule, and with a delegate's", async () => {
    const files = { '/inbox/a.eml': 'hello' }
    const bytes = await createSandbox({ tools, files }).snapshot({ key })
    const restored = await restoreSandbox(bytes, { ...options, labels: { '/inbox': ['untrusted'] }, key })
    const parent = withPath('/inbox')
    await parent.delegate({ files }).run('cat /inbox/a.eml', shell)
    expect([await sendOut(restored), await sendOut(parent)]).toEqual(['ask', 'ask'])
  })
})

describe('labels last', () => {
  test('through an older snapshot, and in a store that never had them', async () => {
    const sandbox = createSandbox(options)
    const older = await sandbox.snapshot({ key })
    const early = await restoreSandbox(older, { ...options, key })
    await sandbox.run(FETCH)
    const late = await restoreSandbox(older, { ...options, key })
    expect((await early.run(SEND)).status).toBe('paused')
    expect(await late.labels()).toEqual(['untrusted'])
    const elsewhere = { ...options, key, budgetStore: createMemoryStore() }
    expect(await sendOut(await restoreSandbox(await sandbox.snapshot({ key }), elsewhere))).toBe('ask')
    expect(await sendOut(createSandbox(options))).toBe('allow')
  })

  test('or a snapshot that could have missed one is refused under the default store', async () => {
    const sandbox = createSandbox({ ...options, budgetStore: createMemoryStore() })
    const restore = async () => restoreSandbox(await sandbox.snapshot({ key }), { ...options, key })
    await expect(restore()).rejects.toMatchObject({ code: 'STORE_REQUIRED' })
    await sandbox.run(FETCH)
    expect(await sendOut(await restore())).toBe('ask')
  })

  test('in a conversation, and in no other', async () => {
    const store = new Map()
    const budgetStore = createMemoryStore()
    const open = () => createConversations({ ...options, budgetStore }, { key, store })
    await open().use('a', (sandbox) => sandbox.run('1'))
    const older = new Map(store)
    await open().use('a', (sandbox) => sandbox.addLabel('untrusted'))
    for (const [id, value] of older) store.set(id, value)
    expect([await open().use('a', sendOut), await open().use('b', sendOut)]).toEqual(['ask', 'allow'])
  })

  test("in a delegate's snapshot, with the rules that it added", async () => {
    const child = createSandbox({ tools }).delegate({ labels, capabilities })
    const restored = await restoreSandbox(await child.snapshot({ key }), { tools, key })
    expect((await restored.run(`${FETCH}; ${SEND}`)).status).toBe('paused')
  })
})

describe('a token', () => {
  const { privateKey, publicKey } = generateKeyPair()
  const mint = (content) => mintToken({ privateKey, capabilities, expiresAt: inAnHour(), ...content })
  const open = (token, others = {}) => createSandbox({ tools, token, trustedKeys: [publicKey], ...others })

  test('carries labels and unless, and attenuation sheds neither', async () => {
    const shedding = { labels: { 'web.*': [] }, capabilities: [{ pattern: '**' }] }
    for (const sandbox of [open(attenuateToken(mint({ labels }), shedding)), open(mint({}), { labels })]) {
      const { calls } = await sandbox.delegate(shedding).run(`${SEND}; ${FETCH}; ${SEND}`)
      expect(calls.map(({ status }) => status)).toEqual(['ok', 'ok', 'pending'])
    }
  })

  test('needs its labels declared, and not by whoever holds it', () => {
    expect(() => open(mint({}))).toThrow('the label "untrusted", which nothing declares')
    expect(() => open(attenuateToken(mint({}), { labels: { nothing: ['untrusted'] } }))).toThrow('nothing declares')
  })
})

test('a policy file can have labels', () => {
  const folder = temporaryFolder()
  const policy = {
    labels: { read: ['untrusted'] },
    capabilities: [{ pattern: 'read' }, { pattern: 'send', unless: ['untrusted'] }],
  }
  writeFileSync(join(folder, 'policy.json'), JSON.stringify(policy))
  writeFileSync(join(folder, 'tools.mjs'), 'export const tools = { read: () => 1, send: () => 2 }')
  const args = [join(root, 'dist/cli.mjs'), 'run', '-', '--json', '--tools', 'tools.mjs', '--policy', 'policy.json']
  const { stdout } = spawnSync(process.execPath, args, {
    cwd: folder,
    input: 'await send(); await read(); await send()',
  })
  expect(JSON.parse(String(stdout)).calls.map(({ status }) => status)).toEqual(['ok', 'ok', 'denied'])
})

test.each([
  [{ 'web.*': ['untrustd'] }, 'the label "untrusted", which nothing declares'],
  [{ 'wbe.*': ['untrusted'] }, 'the pattern "wbe.*" names no tool'],
  [{ 'inbox/a.txt': ['untrusted'] }, 'a path must start with /'],
  [{ '/inbox/*.eml': ['untrusted'] }, 'has a wildcard'],
  [{ 'web.*': 'untrusted' }, 'must be an array'],
  [undefined, 'labels is undefined'],
])('the labels %j are refused', (given, message) => {
  expect(() => createSandbox({ ...options, labels: given })).toThrow(message)
})

test('addLabel applies at once, and refuses a label that nothing declares', async () => {
  const sandbox = createSandbox({ ...options, labels: { '(application)': ['untrusted'] } })
  await expect(sandbox.addLabel('untrustd')).rejects.toThrow('The labels are: untrusted')
  void sandbox.addLabel('untrusted')
  expect(await sendOut(sandbox)).toBe('ask')
})

test('no order of parallel calls, pauses, restores, forks and delegates lets unless decide after labelled data', async () => {
  const totals = { unasked: 0, approved: 0 }
  for (let seed = 0; seed < 25; seed++) {
    const { below, pick } = seeded(seed)
    const { budgetStore, dawdle } = dawdling(createMemoryStore(), below)
    let hasSeenData = false
    const lateDecisions = []
    const shared = {
      budgetStore,
      labels: { read: ['untrusted'] },
      tools: {
        read: () => dawdle().then(() => 'data'),
        seen: () => void (hasSeenData = true),
        hasSeen: () => hasSeenData,
        send: dawdle,
        wait: dawdle,
      },
      capabilities: [
        { pattern: '*' },
        { pattern: 'wait', approval: true },
        { pattern: 'send', unless: ['untrusted'], maxCalls: 1000, predicate: () => dawdle().then(() => true) },
        { pattern: 'send', approval: true },
      ],
      onEvent({ tool, decision, rules, input }) {
        if (tool !== 'send' || decision !== 'allow') return
        const isUnasked = rules.some(({ rule }) => rule.includes('until the sandbox is labelled'))
        totals[isUnasked ? 'unasked' : 'approved'] += 1
        // A copy in another process cannot be told of a label in no time, so what counts is when a script made its call.
        if (isUnasked && input.afterData) lateDecisions.push(input)
      },
    }
    const SEND_NOW = 'await send({ afterData: await hasSeen() })'
    const pieces = [
      SEND_NOW,
      SEND_NOW,
      SEND_NOW,
      `await wait(); ${SEND_NOW}`,
      `await read(); void seen(); await send({ afterData: true })`,
    ]
    const first = createSandbox(shared)
    const oldest = await first.snapshot({ key })
    const restore = (bytes) => restoreSandbox(bytes, { ...shared, key })
    const relatives = [
      (sandbox) => sandbox,
      (sandbox) => sandbox.fork(),
      (sandbox) => sandbox.delegate({ capabilities: [{ pattern: '**' }] }),
      async (sandbox) => restore(await sandbox.snapshot({ key })),
      () => restore(oldest),
    ]
    const opened = [first]
    async function work(start) {
      let sandbox = start
      for (let turn = 0; turn < 2; turn++) {
        opened.push((sandbox = await pick(relatives)(sandbox)))
        const branches = Array.from({ length: 1 + below(3) }, () => `(async () => { ${pick(pieces)} })()`)
        let result = await sandbox.run(`await Promise.allSettled([${branches}])`)
        while (result.status === 'paused') {
          if (below(3) === 0) opened.push((sandbox = await restore(await sandbox.snapshot({ key }))))
          result = await sandbox.resume(approveAll(result))
        }
        expect(result.calls.filter(({ status }) => status === 'denied')).toEqual([])
      }
    }
    await Promise.all([first.fork().then(work), restore(oldest).then(work)])
    expect(lateDecisions, `seed ${seed}`).toEqual([])
    expect(await first.labels(), `seed ${seed}`).toEqual(hasSeenData ? ['untrusted'] : [])
    await Promise.all(opened.map((sandbox) => sandbox.dispose()))
  }
  expect(Math.min(totals.unasked, totals.approved)).toBeGreaterThan(30)
})
