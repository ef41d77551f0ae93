import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox, replay, restoreSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { key, shell, temporaryFolder } from '../support/helpers'

test("a delegate starts with a copy of its parent's files and mounts", async () => {
  const folder = temporaryFolder()
  for (const name of ['kept', 'edited']) writeFileSync(join(folder, name), `${name}\n`)
  const parent = createSandbox({ files: { a: 'a\n', b: 'b\n' }, mounts: { '/repo': folder }, env: { SECRET: 's' } })
  await parent.run('echo more >> /repo/edited', shell)
  void parent.fs.writeFile('before', 'before\n')
  const child = parent.delegate({ inheritFiles: true, files: { b: 'own\n' }, record: true })
  await parent.fs.writeFile('after', '')

  const { output } = await child.run('cat * /repo/*; echo "[$SECRET]"; rm a /repo/kept', shell)
  expect(output).toBe('a\nown\nbefore\nedited\nmore\nkept\n[]\n')
  expect((await parent.run('cat a b /repo/kept', shell)).output).toBe('a\nb\nkept\n')
  expect((await child.changes('/repo')).map(({ kind }) => kind)).toEqual(['changed', 'removed'])
  expect((await replay(await child.recording()))[0].output).toBe(output)
  const restored = await restoreSandbox(await child.snapshot({ key }), { key })
  expect(await restored.fs.readdir('/repo')).toEqual(['edited'])
  expect(await parent.delegate({}).fs.readdir('.')).toEqual([])
})

test('it keeps the working directory and what is read-only', async () => {
  const parent = createSandbox({ cwd: '/project', writable: ['/tmp'], files: { a: 'a\n' } })
  const result = await parent.delegate({ inheritFiles: true }).run('cat a; echo b > a', shell)
  expect([result.stdout, result.stderr]).toEqual(['a\n', expect.stringContaining('Permission denied')])
})

test('a tool can delegate while the script that called it has a file open', async () => {
  const parent = createSandbox({
    tools: { count: async () => (await parent.delegate({ inheritFiles: true }).run('wc -l < list', shell)).stdout },
  })
  expect((await parent.run('exec 3> list; seq 3 >&3; tool count; echo 4 >&3', shell)).stdout.trim()).toBe('3')
})

test('a file that cannot be created is reported by the first use', async () => {
  const child = createSandbox({ files: { a: '' } }).delegate({ inheritFiles: true, files: { 'a/b': '' } })
  await expect(child.run('1')).rejects.toThrow('Cannot create /workspace/a/b')
})
