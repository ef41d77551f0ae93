// The log when disks fill, processes die and writers meet.

import { spawnSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { createAuditLog, createSandbox, restoreSandbox, verifyAuditLog } from 'sandkeep'
import { approveAll, inProcess, key, root, temporaryFolder } from '../support/helpers'

const linesOf = (path) => readFileSync(path, 'utf8').split(/(?<=\n)/)
const eventsOf = (path) => linesOf(path).map((line) => JSON.parse(line).event)
const note = (text) => ({ type: 'file.write', timestamp: 0, path: text })

function newLog(options = {}) {
  const folder = temporaryFolder()
  const path = join(folder, 'audit.jsonl')
  return {
    folder,
    path,
    log: createAuditLog(path, options),
    /** Puts a folder in the log's place, and gives the function that brings the log back. */
    block() {
      renameSync(path, `${path}.away`)
      mkdirSync(path)
      return () => (rmdirSync(path), renameSync(`${path}.away`, path))
    },
  }
}

beforeEach(() => void vi.spyOn(process, 'emitWarning').mockImplementation(() => {}))
afterEach(() => vi.restoreAllMocks())

describe('a log that cannot be written', () => {
  test.each([
    ['as the listener', (log) => log],
    ['inside an async listener', (log) => async (event) => log(event)],
  ])('denies calls %s, costs no budget, and catches up', async (_, wrap) => {
    const { path, folder, log, block } = newLog()
    const pay = vi.fn()
    const sandbox = createSandbox({ tools: { pay }, maxCalls: { pay: 1 }, onEvent: wrap(log) })
    const unblock = block()
    expect((await sandbox.run('await pay()')).error.message).toContain('the audit log cannot be written')
    expect(pay).not.toHaveBeenCalled()
    unblock()
    expect((await sandbox.run('await pay()')).status).toBe('ok')
    expect(eventsOf(path).flatMap(({ decision }) => decision ?? [])).toEqual(['deny', 'allow'])
    expect(await verifyAuditLog(path)).toMatchObject({ valid: true, lines: 7 })
    expect(readdirSync(folder)).toEqual(['audit.jsonl', 'audit.jsonl.lock'])
  })

  test('lets calls through if asked, and shows a gap until their events are in', async () => {
    const { path, log, block } = newLog({ onFailure: 'allow' })
    const unblock = block()
    expect((await createSandbox({ tools: { pay: () => 1 }, onEvent: log }).run('await pay()')).status).toBe('ok')
    unblock()
    const whileWaiting = spawnSync(process.execPath, [join(root, 'dist/cli.mjs'), 'audit', path], { encoding: 'utf8' })
    expect(whileWaiting).toMatchObject({ status: 1, stdout: expect.stringContaining('events that it could not write') })
    log(note('later'))
    expect(await verifyAuditLog(path)).toMatchObject({ valid: true, lines: 5 })
  })

  test('counts the events that it had no room to keep', async () => {
    const { path, log, block } = newLog()
    const unblock = block()
    for (const text of ['kept', 'x'.repeat(5_000_000), 'after']) expect(() => log(note(text))).toThrow('EISDIR')
    unblock()
    log(note('later'))
    const gap = { line: 2, reason: '2 events could not be written' }
    expect(await verifyAuditLog(path)).toEqual({ valid: false, ...gap, gaps: [gap] })
  })

  test.runIf(process.platform === 'linux')('takes back a write that was cut short', async () => {
    const { path } = newLog()
    const calls = await inProcess(
      `import { execFileSync } from 'node:child_process'
      import { createAuditLog, createSandbox } from 'sandkeep'
      const room = (bytes) => execFileSync('prlimit', ['--pid=' + process.pid, '--fsize=' + bytes + ':'])
      process.on('SIGXFSZ', () => {})
      let calls = 0
      const sandbox = createSandbox({ tools: { pay: () => ++calls }, onEvent: createAuditLog(process.env.LOG) })
      await sandbox.run('1')
      for (const bytes of [4000, 'unlimited']) {
        room(bytes)
        await sandbox.run('for (let i = 0; i < 20; i++) await pay()')
      }
      process.stdout.write(String(calls))`,
      [],
      { LOG: path },
    )
    expect(Number(calls)).toBeGreaterThan(20)
    expect(Number(calls)).toBeLessThan(40)
    expect(eventsOf(path).filter(({ decision }) => decision === 'allow')).toHaveLength(Number(calls))
    expect((await verifyAuditLog(path)).valid).toBe(true)
  })
})

describe('after a crash', () => {
  test.each(['{"ver', '{"version":1,"previous":"', `{"version":1,${'x'.repeat(200_000)}`, '\0\0\0', '{"v\n{"ve'])(
    'a log goes on past half a line (%#), which shows as a gap and hides no other fault',
    async (torn) => {
      const { path, log } = newLog({ key })
      log(note('before'))
      appendFileSync(path, torn)
      const next = createAuditLog(path, { key })
      next(note('after'))
      next(note('last'))
      expect(await verifyAuditLog(path, { key })).toMatchObject({ valid: false, line: 2, gaps: [{ line: 2 }] })
      writeFileSync(path, readFileSync(path, 'utf8').replace('after', 'other'))
      expect(await verifyAuditLog(path, { key })).toMatchObject({ reason: expect.stringContaining('it was changed') })
    },
  )

  test('a line that lacks only its newline is kept', async () => {
    const { path, log } = newLog()
    log(note('before'))
    writeFileSync(path, readFileSync(path, 'utf8').trimEnd())
    createAuditLog(path)(note('after'))
    expect(await verifyAuditLog(path)).toMatchObject({ valid: true, lines: 2 })
  })

  test('the lock of a process that was killed in its turn stops nobody', async () => {
    const { path, log } = newLog()
    const killedInTurn = `const fs = require('node:fs')
      const log = require('sandkeep').createAuditLog(process.env.LOG)
      fs.fstatSync = () => process.kill(process.pid, 'SIGKILL')
      log({ type: 'file.write' })`
    const options = { cwd: root, env: { ...process.env, LOG: path } }
    expect(spawnSync(process.execPath, ['-e', killedInTurn], options).signal).toBe('SIGKILL')
    log(note('after'))
    expect(await verifyAuditLog(path)).toMatchObject({ valid: true, lines: 1 })
  })
})

test('another kind of file is refused, and left as it is', () => {
  const path = join(temporaryFolder(), 'notes.txt')
  writeFileSync(path, 'my notes\n')
  expect(() => createAuditLog(path)).toThrow('is not an audit log')
  expect(readFileSync(path, 'utf8')).toBe('my notes\n')
})

describe('several writers', () => {
  test('in three processes make one chain', async () => {
    const { path, folder } = newLog()
    const write = () =>
      inProcess(
        `import { readdirSync, writeFileSync } from 'node:fs'
        import { setTimeout } from 'node:timers/promises'
        import { createAuditLog } from 'sandkeep'
        const { LOG, FOLDER } = process.env
        const log = createAuditLog(LOG)
        writeFileSync(FOLDER + '/ready' + process.pid, '')
        while (readdirSync(FOLDER).filter((name) => name.startsWith('ready')).length < 3) await setTimeout(5)
        for (let count = 0; count < 1000; count++) log({ type: 'file.write', count })`,
        [],
        { LOG: path, FOLDER: folder },
      )
    await Promise.all([write(), write(), write()])
    expect(await verifyAuditLog(path)).toMatchObject({ valid: true, lines: 3000 })
  })

  test('go on together after a rotation', async () => {
    const { path, log } = newLog()
    const other = createAuditLog(path)
    for (const write of [other, other, log]) write(note('old'))
    const previous = log.head
    renameSync(path, `${path}.1`)
    for (const write of [log, other, log]) write(note('new'))
    expect(await verifyAuditLog(path, { previous })).toMatchObject({ valid: true, lines: 3 })
  })

  test('show lines that were cut from the end, even once the file has grown again', async () => {
    const { path, log } = newLog()
    for (const text of ['a'.repeat(200), 'b']) log(note(text))
    writeFileSync(path, linesOf(path)[0])
    createAuditLog(path)(note('c'.repeat(200)))
    log(note('d'))
    expect(await verifyAuditLog(path)).toMatchObject({ valid: false, line: 3 })
  })
})

test('metadata is on each event, from the sandbox, a delegate and the run, across a pause', async () => {
  const events = []
  const metadata = { tenant: 'a', user: 'nobody' }
  const tools = { pay: { needsApproval: true, execute: () => 1 } }
  const child = createSandbox({ tools, metadata, onEvent: (event) => events.push(event) }).delegate({
    metadata: { agent: 2 },
  })
  metadata.tenant = 'changed'
  await child.resume(approveAll(await child.run('await pay()', { metadata: { user: 'ann' } })))
  expect(events.length).toBeGreaterThan(6)
  for (const event of events) expect(event.metadata).toEqual({ tenant: 'a', agent: 2, user: 'ann' })
  await child.run('1')
  expect(events.at(-1).metadata).toEqual({ tenant: 'a', agent: 2, user: 'nobody' })
  expect(() => createSandbox({ metadata: { user: { since: new Map() } } })).toThrow('metadata.user.since must be')
})

test('an abort, and a second resumption, are in the trail', async () => {
  const events = []
  const options = { tools: { pay: { needsApproval: true, execute: () => 1 } }, onEvent: (event) => events.push(event) }
  const sandbox = createSandbox(options)
  const paused = await sandbox.run('await pay({ cents: 5 })')
  const copy = await restoreSandbox(await sandbox.snapshot({ key }), { ...options, key })
  await sandbox.resume('abort')
  await copy.resume(approveAll(paused))
  expect(events.filter(({ type }) => type === 'call.approval' || type === 'run.refused')).toMatchObject([
    { approved: false, aborted: true, input: { cents: 5 } },
    { code: 'ALREADY_CLAIMED', callIds: [paused.pending[0].id] },
  ])
})

describe('sandkeep audit', () => {
  const audit = (args, env = {}) =>
    spawnSync(process.execPath, [join(root, 'dist/cli.mjs'), 'audit', ...args], {
      encoding: 'utf8',
      env: { ...process.env, ...env },
    })

  test('shows each event on a line, and the verdict', async () => {
    const { path, log } = newLog({ key })
    const tools = { pay: { needsApproval: true, execute: () => 1 } }
    const sandbox = createSandbox({ tools, onApproval: () => false, onEvent: log, metadata: { user: 'ann' } })
    await sandbox.run("require('fs').writeFileSync('a\\n9 forged\\x1b[2J', ''); await pay({ cents: 5n })")
    const { status, stdout } = audit([path, '--head', log.head], { SANDKEEP_AUDIT_KEY: key })
    expect(status).toBe(0)
    expect(stdout.trimEnd().split('\n')).toHaveLength(linesOf(path).length + 1)
    expect(stdout).toContain('{"user":"ann"}] refused pay({"cents":"5"})')
    expect(stdout).toContain('a\\n9 forged\\u001b[2J')
    expect(stdout).toContain(`The log is valid: ${linesOf(path).length} lines, head ${log.head}.`)
    expect(audit([path])).toMatchObject({ status: 1, stderr: expect.stringContaining('SANDKEEP_AUDIT_KEY') })
  })

  test('stops at a changed line, and refuses a missing file', () => {
    const { path, log } = newLog()
    for (const text of ['a', 'b', 'c']) log(note(text))
    writeFileSync(path, readFileSync(path, 'utf8').replace('"b"', '"x"'))
    const { status, stdout } = audit([path, '--json'])
    const printed = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect([status, printed]).toMatchObject([1, [{ path: 'a' }, { valid: false, line: 2 }]])
    expect(audit([`${path}.missing`]).status).toBe(2)
  })
})
