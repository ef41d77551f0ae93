import { createSandbox, replay, restoreSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { key, shell } from '../support/helpers'

const content = '#!/bin/bash\necho "Hello, $1"\n'

test('a starting file with a mode is a command, also after a restore', async () => {
  const sandbox = createSandbox({ files: { '/usr/local/bin/greet': { content, mode: 0o755 }, plain: { content } } })
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key })
  for (const each of [sandbox, restored]) {
    expect((await each.run('greet Ann; echo Bo | xargs greet; stat -c %a plain', shell)).output).toBe(
      'Hello, Ann\nHello, Bo\n644\n',
    )
  }
  expect((await sandbox.run('echo > /usr/local/bin/greet', shell)).stderr).toContain('Permission denied')
})

test('chmod changes a mode, and a recording has it', async () => {
  const sandbox = createSandbox({ files: { greet: content }, record: true })
  expect((await sandbox.run('./greet Ann', shell)).exitCode).toBe(126)
  await sandbox.fs.chmod('greet', '750')
  expect((await sandbox.fs.stat('greet')).mode).toBe(0o100750)
  expect((await sandbox.run('./greet Ann', shell)).output).toBe('Hello, Ann\n')
  expect((await replay(await sandbox.recording())).map(({ exitCode }) => exitCode)).toEqual([126, 0])
})

test('a bad mode or path is refused', async () => {
  const { fs } = createSandbox({ files: { a: '' } })
  await expect(fs.chmod('b', 0o755)).rejects.toMatchObject({ code: 'ENOENT', syscall: 'chmod' })
  await expect(fs.chmod('a', '+x')).rejects.toThrow('must be permission bits')
  expect(() => createSandbox({ files: { a: { content, mode: -1 } } })).toThrow("files['a'].mode must be")
  expect(() => createSandbox({ files: { a: { content, mod: 1 } as never } })).toThrow('Unknown key "mod"')
})
