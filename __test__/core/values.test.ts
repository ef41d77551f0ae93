import { expect, test } from 'vitest'
import { createSandbox } from 'sandkeep'

test('bytes and BigInts cross at any depth, under any key, and touch no prototype', async () => {
  const { value } = await createSandbox().run(
    'return { list: [[1n, "\\0n2"], { bytes: Uint8Array.of(7) }], ["__proto__"]: { big: 3n }, "\\0n4": null }',
  )
  expect(Object.entries(value as object)).toEqual([
    ['list', [[1n, '\0n2'], { bytes: Uint8Array.of(7) }]],
    ['__proto__', { big: 3n }],
    ['\0n4', null],
  ])
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype)
})
