// npm run test:native. The tour on this very machine, which may be any of the platforms.

import { afterAll, beforeAll } from 'vitest'
import { installedProject, packages, removeFolders } from '../project'
import { startedBy, tour, type System } from './tour'

let system: System

beforeAll(async () => {
  system = startedBy(await installedProject(packages()), [process.execPath])
})
afterAll(removeFolders)

tour({ machine: `${process.platform} ${process.arch}`, there: () => system, here: () => system })
