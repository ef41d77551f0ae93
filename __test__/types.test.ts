import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { root } from './support/helpers'

test('the compiler accepts and refuses what the type tests say', () => {
  const { stdout, status } = spawnSync('npx', ['tsc', '-p', '__test__'], { cwd: root, encoding: 'utf8' })
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 })
})
