// npm run test:windows. Runs the Windows package under Wine. Needs Debian on x64, with micromamba.

import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { newFolder, removeFolders } from '../project'
import { useRelease, useSystem } from './release'
import { wine } from './systems'
import { tour } from './tour'

afterAll(removeFolders)

const here = useRelease('win32-x64-msvc')
const there = useSystem('win32-x64-msvc', wine)

// Wine 8 cannot make a junction or a symbolic link.
tour({ machine: 'win32 x64', there, here, without: ['links'] })

test('the command mounts a folder that has a drive letter', async () => {
  const folder = newFolder()
  mkdirSync(join(folder, 'my data'))
  writeFileSync(join(folder, 'my data', 'a.txt'), 'one\n')
  writeFileSync(join(folder, 'script.sh'), 'cat /workspace/a.txt /data/a.txt')
  const [script, data] = ['script.sh', 'my data'].map((name) => there().spell!(join(folder, name)))
  const mounts = ['--mount', data.replaceAll('\\', '/'), '--mount', `${data}:/data`]
  expect(await there().run('node_modules/sandkeep/dist/cli.mjs', 'run', script, ...mounts)).toBe('one\none\n')
})
