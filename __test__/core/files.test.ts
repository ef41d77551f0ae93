import { mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { shell, temporaryFolder } from '../support/helpers'

const codeOf = (expression) => `try { ${expression}; return 'ok' } catch (error) { return error.code }`

describe('sandbox.fs', () => {
  test('is shaped like node:fs/promises', async () => {
    const { fs } = createSandbox({ files: { '/workspace/a.bin': new Uint8Array([0, 255]) } })
    await fs.mkdir('x/y', { recursive: true })
    await fs.writeFile('x/y/b.txt', 'é')
    expect(await fs.readFile('a.bin')).toEqual(Buffer.from([0, 255]))
    expect(await fs.readFile('/workspace/x/y/b.txt', { encoding: 'utf8' })).toBe('é')
    expect(await fs.readdir('.', { recursive: true })).toEqual(['a.bin', 'x', 'x/y', 'x/y/b.txt'])
    expect((await fs.readdir('.', { withFileTypes: true })).map((entry) => entry.isDirectory())).toEqual([false, true])
    const stats = await fs.stat('x/y/b.txt')
    expect([stats.size, stats.isFile(), stats.mode]).toEqual([2, true, 0o100644])
    await fs.rm('x', { recursive: true })
    await fs.rm('x', { force: true })
    expect(await fs.readdir('.')).toEqual(['a.bin'])
  })

  test("fails with Node's codes", async () => {
    const { fs } = createSandbox({ files: { 'd/f': '' } })
    await expect(fs.readFile('none')).rejects.toThrow("ENOENT: no such file or directory, open 'none'")
    await expect(fs.readFile('d')).rejects.toMatchObject({ code: 'EISDIR' })
    await expect(fs.mkdir('d')).rejects.toMatchObject({ code: 'EEXIST' })
    await expect(fs.readdir('d/f')).rejects.toMatchObject({ code: 'ENOTDIR' })
    await expect(fs.rm('d')).rejects.toMatchObject({ code: 'EISDIR' })
    await expect(fs.writeFile('f', '', { flag: 'a' })).rejects.toThrow('Unknown key "flag"')
  })

  test('works from a tool, and while a script computes', async () => {
    const sandbox = createSandbox({ tools: { read: ({ path }) => sandbox.fs.readFile(path, 'utf8') } })
    const code = 'fs.writeFileSync("a", "1"); console.log(await read({ path: "a" })); while (!fs.existsSync("go")) {}'
    const result = await sandbox.run(code, { onOutput: () => sandbox.fs.writeFile('go', '') })
    expect(result).toMatchObject({ status: 'ok', stdout: '1\n' })
  })
})

describe('writable', () => {
  test.each([
    [undefined, '/workspace/a', 'ok'],
    [undefined, '/tmp/a', 'ok'],
    [undefined, '/etc/config', 'EACCES'],
    [undefined, '/workspace/../a', 'EACCES'],
    [['/out'], '/out/a', 'ok'],
    [['/out'], '/workspace/a', 'EACCES'],
    [['/out'], '/outside', 'EACCES'],
    [[], '/dev/null', 'ok'],
  ])('%j lets a write to %s give %s', async (writable, path, expected) => {
    const sandbox = createSandbox({ writable, files: { '/etc/config': 'x' } })
    expect((await sandbox.run(codeOf(`fs.writeFileSync('${path}', '')`))).value).toBe(expected)
    expect((await sandbox.run(`echo > ${path}`, shell)).status).toBe(expected === 'ok' ? 'ok' : 'error')
  })

  test('is not escaped by a link or a move', async () => {
    const sandbox = createSandbox({ files: { '/etc/config': 'x' } })
    await sandbox.run(
      'ln -s /etc/config s; echo 1 > s; ln /etc/config h; echo 2 > h; mv /etc/config m; rm -rf /etc',
      shell,
    )
    expect(await sandbox.fs.readFile('/etc/config', 'utf8')).toBe('x')
  })
})

describe('a mount', () => {
  function mounted() {
    const folder = temporaryFolder()
    const data = join(folder, 'data')
    mkdirSync(join(data, 'sub'), { recursive: true })
    writeFileSync(join(folder, 'secret'), 'SECRET')
    writeFileSync(join(data, 'sub/a.txt'), 'host\n')
    return { folder, data, sandbox: createSandbox({ mounts: { '/data': data } }) }
  }

  test('is read lazily', async () => {
    const { data, sandbox } = mounted()
    expect((await sandbox.run('cat /data/sub/a.txt', shell)).stdout).toBe('host\n')
    writeFileSync(join(data, 'sub/a.txt'), 'changed\n')
    writeFileSync(join(data, 'new'), 'new\n')
    expect((await sandbox.run('cat /data/sub/a.txt /data/new', shell)).stdout).toBe('changed\nnew\n')
  })

  test("takes changes in an overlay, and never changes the host's files", async () => {
    const { data, sandbox } = mounted()
    const { stdout } = await sandbox.run(
      'cd /data; echo more >> sub/a.txt; mv sub moved; echo b > b; cat moved/a.txt; rm -r moved; ls',
      shell,
    )
    expect(stdout).toBe('host\nmore\nb\n')
    expect([readdirSync(data), readFileSync(join(data, 'sub/a.txt'), 'utf8')]).toEqual([['sub'], 'host\n'])
  })

  test('has no way out', async () => {
    const { folder, data, sandbox } = mounted()
    symlinkSync(join(folder, 'secret'), join(data, 'absolute'))
    symlinkSync('../secret', join(data, 'relative'))
    symlinkSync('..', join(data, 'up'))
    symlinkSync('sub/a.txt', join(data, 'inside'))
    const { stdout } = await sandbox.run(
      'cd /data; ln -s ../secret mine; cat absolute relative up/secret ../secret sub/../../secret mine inside',
      shell,
    )
    expect(stdout).toBe('host\n')
  })

  test('streams a 500 MB file in constant memory, at no cost in storage', async () => {
    const { data } = mounted()
    writeFileSync(join(data, 'big'), '')
    truncateSync(join(data, 'big'), 500_000_000)
    const sandbox = createSandbox({
      mounts: { '/data': data },
      limits: { memoryBytes: 8 << 20, storageBytes: 1 << 20, cpuMs: 50_000 },
    })
    expect((await sandbox.run('cat /data/big | tr "\\0" x | wc -c', shell)).output).toBe('500000000\n')
  })
})
