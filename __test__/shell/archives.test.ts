import { createSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { shell } from '../support/helpers'

const BOMB = 'head -c 8000000 /dev/zero | zip -q bomb.zip -'

test('unzip stops at the storage limit, and leaves no part of the file', async () => {
  const sandbox = createSandbox({ limits: { storageBytes: 1_000_000 } })
  const { stdout, stderr } = await sandbox.run(`${BOMB}; unzip -q bomb.zip -d out; echo $?; ls out`, shell)
  expect([stdout, stderr]).toEqual(['50\n', 'unzip: -: No space left on device\n'])
})

test('unzip stops at the processor limit, and variables survive', async () => {
  const sandbox = createSandbox()
  await sandbox.run(`${BOMB}; kept=yes`, shell)
  const { error } = await sandbox.run('while unzip -tqq bomb.zip; do :; done', { ...shell, limits: { cpuMs: 50 } })
  expect(error?.code).toBe('CPU_LIMIT')
  expect((await sandbox.run('echo $kept', shell)).stdout).toBe('yes\n')
})

test('an archive that cannot be finished leaves the old one as it was', async () => {
  const sandbox = createSandbox({ limits: { storageBytes: 1_000_000 } })
  const script =
    'echo a > a; zip -q x.zip a; head -c 2000000 /dev/urandom | zip -q x.zip -; echo $?; unzip -Z1 x.zip; ls'
  expect((await sandbox.run(script, shell)).stdout).toBe('16\na\na\nx.zip\n')
})
