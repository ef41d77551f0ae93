// npm run test:source. It builds the checkout's last commit from nothing, unless CARGO_TARGET_DIR names a warm folder.

import { pathToFileURL } from 'node:url'
import { afterAll, expect, test } from 'vitest'
import { root } from '../../support/helpers'
import { execute, installedNames, JOB_RESULT, newProject, node, npmInstall, removeFolders } from '../project'

afterAll(removeFolders)

test('an install from a git URL builds from source', async () => {
  const project = newProject()
  const commit = (await execute(root, ['git', 'rev-parse', 'HEAD'])).trim()
  await npmInstall(project, `git+${pathToFileURL(root)}#${commit}`)
  expect(installedNames(project)).toEqual(['sandkeep'])
  for (const file of ['main.mjs', 'main.cjs']) expect(await node(project, file)).toEqual(JOB_RESULT)
})
