// What the library does at the sandbox's own edges. Its likeness to Node is tested by the `library-*` tables.

import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'

describe('files', () => {
  test('descriptors and write streams last from run to run', async () => {
    const sandbox = createSandbox()
    await sandbox.run(
      `const fd = fs.openSync('a', 'w'), out = fs.createWriteStream('b'); fs.writeSync(fd, '1'); out.write('1')`,
    )
    const { value } = await sandbox.run(`
      fs.writeSync(fd, '2')
      await new Promise((resolve) => out.end('2', resolve))
      return ['a', 'b'].map((name) => fs.readFileSync(name, 'utf8'))`)
    expect(value).toEqual(['12', '12'])
  })

  test('a write that does not fit leaves the old content', async () => {
    const sandbox = createSandbox({ files: { '/workspace/a': 'old' }, limits: { storageBytes: 100_000 } })
    const { value } = await sandbox.run(`
      const code = await fs.writeFile('a', 'x'.repeat(200_000)).catch((error) => error.code)
      return [code, await fs.readFile('a', 'utf8')]`)
    expect(value).toEqual(['ENOSPC', 'old'])
  })

  test('a write outside the writable folders is refused', async () => {
    const { error } = await createSandbox().run(`fs.writeFileSync('/a', '')`)
    expect(error?.message).toContain("EACCES: permission denied, open '/a'")
  })
})

test.each([
  ['a descriptor', `return fs.readFileSync(0, 'utf8').split('\\n')`],
  ['a device', `return (await fs.readFile('/dev/stdin', 'utf8')).split('\\n')`],
  ['readline', `return Array.fromAsync(require('readline').createInterface({ input: process.stdin }))`],
])('each run reads its own standard input through %s', async (_way, code) => {
  const sandbox = createSandbox()
  expect((await sandbox.run(code, { stdin: 'a\né' })).value).toEqual(['a', 'é'])
  expect((await sandbox.run(code, { stdin: 'b' })).value).toEqual(['b'])
})

test('random values differ between sandboxes', async () => {
  const [first, second] = await Promise.all([1, 2].map(() => createSandbox().run('crypto.randomUUID()')))
  expect(first?.value).toHaveLength(36)
  expect(first?.value).not.toBe(second?.value)
})

test.each([
  ['hashing', `const data = Buffer.alloc(1 << 24); for (;;) crypto.hash('sha512', data)`],
  ['compressing', `const data = Buffer.alloc(1 << 24); for (;;) require('zlib').gzipSync(data)`],
  ['reading a CSV', `const text = 'a,b\\n' + '1,2\\n'.repeat(200_000); for (;;) csv.parse(text)`],
])('a limit stops %s and keeps the variables', async (_work, code) => {
  const sandbox = createSandbox()
  await sandbox.run('const kept = 1')
  const result = await sandbox.run(code, { limits: { cpuMs: 200 } })
  expect(result).toMatchObject({ error: { code: 'CPU_LIMIT' }, stateReset: false })
  expect((await sandbox.run('kept')).value).toBe(1)
})
