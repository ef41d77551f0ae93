// Projects that have installed a release for another platform.

import { join } from 'node:path'
import { beforeAll, expect } from 'vitest'
import { targetFolder } from '../../../scripts/compile.mjs'
import { run } from '../../../scripts/programs.mjs'
import { installedNames, installedProject, packages, platform } from '../project'
import { startedBy, type System } from './tour'

let tarballs: string

/** Builds a release of these platforms and this machine's before the tests, unless `SANDKEEP_PACKAGES` names one. */
export function useRelease(...platforms: string[]): () => System {
  let here: System
  beforeAll(async () => {
    const isGiven = process.env.SANDKEEP_PACKAGES !== undefined
    if (!isGiven) await run(process.execPath, ['scripts/release.mjs', platform, ...platforms])
    tarballs = isGiven ? packages() : join(targetFolder, 'packages')
    here = startedBy(await installedProject(tarballs), [process.execPath])
  })
  return () => here
}

/** Sets a system up before the tests of a suite, around a project for which npm has chosen that platform's binary. */
export function useSystem(name: string, start: (project: string) => Promise<System>): () => System {
  let system: System
  beforeAll(async () => {
    const [os, cpu, abi] = name.split('-')
    const libc = os === 'linux' ? [`--libc=${abi === 'gnu' ? 'glibc' : abi}`] : []
    const project = await installedProject(tarballs, `--os=${os}`, `--cpu=${cpu}`, ...libc)
    expect(installedNames(project)).toEqual(['sandkeep', `@sandkeep/${name}`])
    system = await start(project)
  })
  return () => system
}
