// Runs every `ts` and `js` block of the README and the docs as a module. A block marked `ts no-run` is left out.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { root } from './support/helpers'

const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith('.md'))
  .map((page) => ({ page, text: readFileSync(join(root, page), 'utf8') }))

const examples = pages.flatMap(({ page, text }) =>
  [...text.matchAll(/^```[tj]s\n(.*?)^```$/gms)].map((match) => ({
    page,
    line: text.slice(0, match.index).split('\n').length,
    code: match[1],
  })),
)

const folder = join(root, '__test__', '.examples')
mkdirSync(folder, { recursive: true })
afterAll(() => rmSync(folder, { recursive: true }))

test.each(examples)('the example at $page:$line runs', async ({ page, line, code }) => {
  expect(code).toContain('assert')
  const file = join(folder, `${page.replace(/\W/g, '-')}-${line}.ts`)
  writeFileSync(file, code)
  await import(file)
})

test.each(pages)('the links of $page lead to files', ({ page, text }) => {
  const prose = text.replace(/^```.*?^```$/gms, '').replace(/`[^`\n]*`/g, '')
  for (const [, target] of prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
    expect(() => readFileSync(join(root, page, '..', target)), target).not.toThrow(/ENOENT/)
  }
})
