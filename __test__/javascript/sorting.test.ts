// Sorting with a comparator, which keeps the order of ties that Node gives.

import { expect, test } from 'vitest'
import { createSandbox } from 'sandkeep'

const NUMBERS =
  'Array.from({ length: 200 }, (_, n) => [((n * 37) % 101) / 4 - 9, 0, -0, Infinity, -Infinity, 5e-324][n % 9] ?? n % 7)'

test.each([
  [NUMBERS, '(a, b) => a - b'],
  [NUMBERS, '(x,y)=>y-x'],
  [NUMBERS, '(a, b) => a - a'],
  [NUMBERS, 'async (a, b) => a - b'],
  [`${NUMBERS}.map(String)`, '(a, b) => a - b'],
  [`[...${NUMBERS}, undefined, null]`, '(a, b) => b - a'],
  ['Array.from({ length: 50 }, (_, n) => [(n * 7) % 50])', '([a], [b]) => a - b'],
  ['Array.from({ length: 50 }, () => NaN)', '(a, b) => a - b'],
])('sorts as Node does, case %#', async (items, comparator) => {
  const body = `return ${items}.sort(${comparator}).map((each) => Object.is(each, -0) ? '-0' : String(each))`
  expect((await createSandbox().run(body)).value).toEqual(new Function(body)())
})
