// The engine's shortcuts, on seeded random inputs. Node is the referee.

import { expect, test, vi } from 'vitest'
import { createSandbox } from 'sandkeep'
import { programs } from './engine-programs.mjs'

test.each(Object.entries(programs))('%s are as in Node', async (_, program) => {
  vi.stubEnv('TZ', 'UTC')
  const body = `return (${program})(1, 1500)`
  const { value, error } = await createSandbox({ limits: { maxOutputBytes: 1 << 24 } }).run(body)
  expect(error).toBeUndefined()
  expect(value).toEqual(new Function(body)())
})
