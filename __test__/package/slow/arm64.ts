// npm run test:arm64. Runs linux-arm64-gnu under qemu. Needs Debian on x64, with micromamba.

import { afterAll, expect, test } from 'vitest'
import { OLDEST } from '../../../scripts/platforms.mjs'
import { removeFolders } from '../project'
import { useRelease, useSystem } from './release'
import { arm64Node } from './systems'
import { startedBy, tour } from './tour'

afterAll(removeFolders)

const here = useRelease('linux-arm64-gnu')
const there = useSystem('linux-arm64-gnu', async (project) => startedBy(project, await arm64Node()))

test('has the oldest glibc', async () => {
  expect(await there().run('-p', 'process.report.getReport().header.glibcVersionRuntime')).toBe(`${OLDEST.glibc}\n`)
})

tour({ machine: 'linux arm64', there, here })
