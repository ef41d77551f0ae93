// sandbox.changes and sandbox.diff, with git as the referee.

import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { createSandbox, restoreSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { seeded } from '../policy/gate'
import { key, shell, temporaryFolder } from '../support/helpers'

function folderWith(files: Record<string, string | Buffer>) {
  const folder = temporaryFolder()
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true })
    fs.writeFileSync(join(folder, path), content)
  }
  return folder
}

function gitApply(folder: string, patch: string) {
  const env = { PATH: process.env.PATH, GIT_CEILING_DIRECTORIES: dirname(folder), GIT_CONFIG_NOSYSTEM: '1' }
  execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: folder, input: patch, env })
}

/** Every file and link as git sees it. It runs on the host, and as a script. */
function treeOf(files, root: string, folder = '') {
  return files
    .readdirSync(`${root}/${folder}`)
    .sort()
    .flatMap((name) => {
      const [path, whole] = [folder + name, `${root}/${folder}${name}`]
      const stats = files.lstatSync(whole)
      if (stats.isDirectory()) return treeOf(files, root, `${path}/`)
      if (stats.isSymbolicLink()) return [[path, `link ${files.readlinkSync(whole)}`]]
      return [[path, `${stats.mode & 0o100} ${files.readFileSync(whole, 'base64')}`]]
    })
}

test('changes lists what differs, and not what was only touched', async () => {
  const folder = folderWith({
    'a.txt': 'a\n',
    'b.txt': 'b\n',
    'same.txt': 's\n',
    'run.sh': '',
    'src/x': 'x',
    'old/y': 'y',
  })
  const sandbox = createSandbox({ mounts: { '/repo': folder }, cwd: '/repo' })
  expect([await sandbox.changes('/repo'), await sandbox.diff('/repo')]).toEqual([[], ''])
  const script =
    'echo A > a.txt; rm b.txt; echo s > same.txt; touch src/x src/z; chmod +x run.sh; mv old new; mkdir empty'
  await sandbox.run(`${script}; echo t > /tmp/t`, shell)
  const expected = [
    { path: 'a.txt', kind: 'changed' },
    { path: 'b.txt', kind: 'removed' },
    { path: 'new/y', kind: 'added' },
    { path: 'old/y', kind: 'removed' },
    { path: 'run.sh', kind: 'changed' },
    { path: 'src/z', kind: 'added' },
  ]
  expect(await sandbox.changes('.')).toEqual(expected)
  expect(await sandbox.changes('src/')).toEqual([{ path: 'z', kind: 'added' }])
  expect(await sandbox.changes('old')).toEqual([{ path: 'y', kind: 'removed' }])
  expect(await sandbox.changes('/')).toEqual(expected.map(({ path, kind }) => ({ path: `repo/${path}`, kind })))
  expect(await (await restoreSandbox(await sandbox.snapshot({ key }), { key })).changes('/repo')).toEqual(expected)
  expect(fs.readFileSync(join(folder, 'a.txt'), 'utf8')).toBe('a\n')
})

test('a mount inside another is compared with its own source', async () => {
  const mounts = { '/repo': folderWith({ 'lib/outer': '' }), '/repo/lib': folderWith({ inner: '', kept: '' }) }
  const sandbox = createSandbox({ mounts })
  await sandbox.fs.rm('/repo/lib/inner')
  expect(await sandbox.changes('/repo')).toEqual([{ path: 'lib/inner', kind: 'removed' }])
})

test('links that scripts see tidied, or not at all, are removed and moved as they are written', async () => {
  const folder = folderWith({ 'old/file': '' })
  const targets = { absolute: join(folder, 'old/file'), outside: '../../elsewhere', untidy: './/file' }
  for (const [name, target] of Object.entries(targets)) fs.symlinkSync(target, join(folder, 'old', name))
  const sandbox = createSandbox({ mounts: { '/repo': folder } })
  await sandbox.run('fs.renameSync("/repo/old", "/repo/new")')
  gitApply(folder, await sandbox.diff('/repo'))
  expect(fs.readdirSync(folder)).toEqual(['new'])
  for (const [name, target] of Object.entries(targets)) expect(fs.readlinkSync(join(folder, 'new', name))).toBe(target)
})

test.each(['old', 'old/file'])('once a move of %s is applied, no second patch deletes it', async (path) => {
  const folder = folderWith({ 'old/file': 'kept\n' })
  const sandbox = createSandbox({ mounts: { '/repo': folder } })
  await sandbox.run(`mv /repo/${path} /repo/new`, shell)
  gitApply(folder, await sandbox.diff('/repo'))
  await expect(sandbox.diff('/repo')).rejects.toThrow('ENOENT: no such file or directory at "new"')
})

const UNDOES = 'ESTALE: the patch would undo changes that were made outside the sandbox, to'

test.each([
  ['an edit in place', 'sed -i s/one/ONE/ src/a', 'src/a'],
  ['an append', 'echo more >> src/a', 'src/a'],
  ['a replacement', 'echo new > src/a', 'src/a'],
  ['a removal', 'rm src/a', 'src/a'],
  ['an edit through a hard link', 'ln src/a b; echo more >> b', 'src/a'],
  ['an edit in a moved folder', 'mv src lib; echo more >> lib/a', 'src/a'],
  ['an edit and a move of its folder', 'echo more >> src/a; mv src lib', 'src/a'],
  ['a new file', 'echo new > src/new', 'src/new'],
  ['a new folder', 'mkdir lib; echo new > lib/new', 'lib/other'],
  ['a removed folder', 'rm -r src', 'src/new'],
])('after %s, no patch undoes what another has written since', async (_, script, path) => {
  const folder = folderWith({ 'src/a': 'one\ntwo\n' })
  const sandbox = createSandbox({ mounts: { '/repo': folder }, cwd: '/repo' })
  expect((await sandbox.run(script, shell)).status).toBe('ok')
  expect(await sandbox.diff('.')).toContain('diff --git')
  fs.mkdirSync(dirname(join(folder, path)), { recursive: true })
  fs.writeFileSync(join(folder, path), 'one\nTWO\n')
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key })
  for (const each of [sandbox, await sandbox.fork(), restored]) {
    await expect(each.diff('.')).rejects.toMatchObject({ code: 'ESTALE', message: `${UNDOES} "${path}", diff '.'` })
  }
})

test("another's edit stays refused through later changes, until the sandbox has taken it over", async () => {
  const folder = folderWith({ a: 'one\n', untouched: '', script: 'old' })
  const sandbox = createSandbox({ mounts: { '/repo': folder }, cwd: '/repo' })
  await sandbox.run('echo ours >> a; chmod +x script', shell)
  for (const name of ['a', 'untouched', 'script']) fs.appendFileSync(join(folder, name), 'theirs\n')
  await sandbox.run('echo again >> a', shell)
  await expect(sandbox.diff('.')).rejects.toThrow(`${UNDOES} "a", diff`)
  await sandbox.fs.writeFile('a', fs.readFileSync(join(folder, 'a')))
  await sandbox.run('echo ours >> a', shell)
  gitApply(folder, await sandbox.diff('.'))
  expect(fs.readFileSync(join(folder, 'a'), 'utf8')).toBe('one\ntheirs\nours\n')
})

test('among many removed files, one that another has added to is found', async () => {
  const folder = folderWith(Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [1000 + index, 'old'])))
  const sandbox = createSandbox({ mounts: { '/repo': folder } })
  await sandbox.run('rm /repo/*', shell)
  fs.appendFileSync(join(folder, '2099'), 'new')
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key })
  await expect(restored.diff('/repo')).rejects.toThrow(`${UNDOES} "2099", diff`)
})

test("of two forks' patches to one file, the second is refused", async () => {
  const folder = folderWith({ a: 'one\n' })
  const first = createSandbox({ mounts: { '/repo': folder } })
  const second = await first.fork()
  await first.run('echo first >> /repo/a', shell)
  await second.run('echo second >> /repo/a', shell)
  gitApply(folder, await first.diff('/repo'))
  await expect(second.diff('/repo')).rejects.toMatchObject({ code: 'ESTALE' })
})

test('a patch is made for another checkout of the same files, long ones too', async () => {
  const files = { short: 'one\n', long: Buffer.alloc(17 << 20) }
  const sandbox = createSandbox({ mounts: { '/repo': folderWith(files) } })
  await sandbox.run('echo two > /repo/short; rm /repo/long', shell)
  const other = folderWith(files)
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, mounts: { '/repo': other } })
  gitApply(other, await restored.diff('/repo'))
  expect(treeOf(fs, other)).toEqual([['short', `0 ${btoa('two\n')}`]])
})

test('a folder that has no source is refused', async () => {
  const sandbox = createSandbox({ mounts: { '/repo': folderWith({ file: '' }) } })
  await expect(sandbox.diff('/workspace')).rejects.toThrow('/workspace has no source')
  await expect(sandbox.changes('/repo/typo')).rejects.toMatchObject({ code: 'ENOENT' })
  await expect(sandbox.changes('/repo/file')).rejects.toMatchObject({ code: 'ENOTDIR' })
  await expect(sandbox.diff(undefined)).rejects.toMatchObject({ code: 'INVALID_OPTION' })
})

test('a small edit of a long file is a small patch, as git writes it', async () => {
  const lines = Array.from({ length: 100_000 }, (_, index) => `${index + 1}\n`).join('')
  const sandbox = createSandbox({ mounts: { '/repo': folderWith({ 'n.txt': lines }) } })
  await sandbox.fs.writeFile('/repo/n.txt', lines.replace('\n500\n', '\nfive hundred\n'))
  expect((await sandbox.diff('/repo')).replace(/^index \w{40}\.\.\w{40} 100644\n/m, '')).toBe(
    'diff --git a/n.txt b/n.txt\n--- a/n.txt\n+++ b/n.txt\n@@ -497,7 +497,7 @@\n 497\n 498\n 499\n-500\n+five hundred\n 501\n 502\n 503\n',
  )
})

const NAMES = ['a', 'b.txt', 'c d', 'é"\\', 'tab\there', '-x']
const LINES = [
  'one\n',
  'two\n',
  'three\r\n',
  '\n',
  '-- a\n',
  '++ b\n',
  'naïve\n',
  '\\ x\n',
  'cr\ronly\n',
  '@@ -1 +1 @@\n',
]

/** Makes the changes, each of which may fail, on the host or as a script. */
function change(files, root: string, steps) {
  for (const [action, path, other, base64] of steps) {
    const [at, bytes] = [`${root}/${path}`, Buffer.from(base64, 'base64')]
    try {
      if (action === 'remove' || action === 'replace' || action === 'link')
        files.rmSync(at, { recursive: true, force: true })
      if (action !== 'remove') files.mkdirSync(at.replace(/\/[^/]*$/, ''), { recursive: true })
      if (action === 'write' || action === 'replace') files.writeFileSync(at, bytes)
      if (action === 'link') files.symlinkSync(`missing-${other.length}`, at)
      if (action === 'move') files.renameSync(at, `${root}/${other}`)
      if (action === 'mode' && files.lstatSync(at).isFile()) files.chmodSync(at, bytes.length % 2 ? 0o755 : 0o644)
      if (action === 'edit') {
        const old = files.readFileSync(at)
        const cuts = [other.length % 4, 3 + (bytes.length % 2)].map((quarter) => Math.floor((old.length * quarter) / 4))
        const parts = [
          old.subarray(0, cuts[0]),
          bytes.subarray(0, 9),
          old.subarray(cuts[0], cuts[1]),
          old.subarray(cuts[1] + 7),
        ]
        files.writeFileSync(at, Buffer.concat(parts))
      }
    } catch {}
  }
}

test.each(Array.from({ length: Number(process.env.SANDKEEP_PATCH_SEEDS ?? 40) }, (_, seed) => seed))(
  'git apply turns the source into what the sandbox has (seed %i)',
  async (seed) => {
    const { below, pick } = seeded(seed)
    const some = <Item>(most: number, make: () => Item) => Array.from({ length: below(most + 1) }, make)
    const paths = Array.from({ length: 10 }, () => [pick(NAMES), ...some(2, () => pick(NAMES.slice(0, 3)))].join('/'))
    const contents = [
      () => Buffer.from(some(80, () => pick(LINES)).join('') + pick(['', 'no end'])),
      () => Buffer.from(some(80, () => pick(LINES)).join('')),
      () => Buffer.from(some(200, () => below(256))),
      () => Buffer.from('caf\xe9\n', 'latin1'),
      () => Buffer.alloc(0),
    ]
    const steps = (actions) =>
      Array.from({ length: 14 }, () => [pick(actions), pick(paths), pick(paths), pick(contents)().toString('base64')])
    const folder = temporaryFolder()
    change(fs, folder, steps(['write', 'write', 'write', 'write', 'link', 'mode']))
    execFileSync('find', [folder, '-mindepth', '1', '-type', 'd', '-empty', '-delete'])
    const sandbox = createSandbox({ mounts: { '/repo': folder } })

    // What a script has moved is still read from its old place, so only the last patch has moves.
    for (const more of [...Array(seed % 3).fill(['mode']), ['move', 'mode']]) {
      const before = new Map(treeOf(fs, folder))
      const planned = JSON.stringify(steps(['write', 'edit', 'edit', 'edit', 'replace', 'remove', 'link', ...more]))
      const result = await sandbox.run(
        `${change}\n${treeOf}\nchange(fs, '/repo', ${planned}); return treeOf(fs, '/repo')`,
      )
      const after = new Map(result.value as [string, string][])
      const differing = [...new Set([...before.keys(), ...after.keys()])].filter(
        (path) => before.get(path) !== after.get(path),
      )
      const kindOf = (path) => (!before.has(path) ? 'added' : after.has(path) ? 'changed' : 'removed')
      expect(await sandbox.changes('/repo')).toEqual(differing.sort().map((path) => ({ path, kind: kindOf(path) })))

      const patch = await sandbox.diff('/repo')
      if (differing.length === 0) expect(patch).toBe('')
      else gitApply(folder, patch)
      expect(new Map(treeOf(fs, folder))).toEqual(after)
    }
    await sandbox.dispose()
  },
)
