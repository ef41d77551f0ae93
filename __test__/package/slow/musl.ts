// npm run test:musl. Runs both musl packages, that for arm64 under qemu. Needs Debian on x64, with micromamba.

import { afterAll, describe, expect, test } from 'vitest'
import { removeFolders } from '../project'
import { useRelease, useSystem } from './release'
import { muslNode } from './systems'
import { startedBy, tour } from './tour'

afterAll(removeFolders)

const here = useRelease('linux-x64-musl', 'linux-arm64-musl')

describe.each(['x64', 'arm64'] as const)('%s', (cpu) => {
  const there = useSystem(`linux-${cpu}-musl`, async (project) => startedBy(project, await muslNode(cpu)))

  test('has no glibc', async () => {
    expect(await there().run('-p', 'process.report.getReport().header.glibcVersionRuntime')).toBe('undefined\n')
  })

  tour({ machine: `linux ${cpu}`, there, here })
})
