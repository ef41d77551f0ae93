// Runs every `ts` and `js` block of the README and the docs as a module. A block marked `ts no-run` is left out.
// A block whose first line is a comment such as `// model.mts` is a file that the other examples can import.

import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { Lexer, walkTokens, type Token } from 'marked'
import { afterAll, expect, test } from 'vitest'
import { root } from './support/helpers'

const read = (path: string) => readFileSync(join(root, path), 'utf8')

const pages = readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name.replaceAll('\\', '/')}`)
  .concat('README.md')
const guides = pages.filter((page) => page.startsWith('docs/guides/'))

const folder = join(root, '__test__', '.examples')

const blocks = pages.flatMap((page) => {
  const text = read(page)
  return [...text.matchAll(/^```[tj]s\n(.*?)^```$/gms)].map(({ 1: code, index }) => {
    const line = text.slice(0, index).split('\n').length
    const name = /^\/\/ ([\w-]+\.mts)\n/.exec(code)?.[1]
    const file = join(folder, name ?? `${page.replace(/\W/g, '-')}-${line}.mts`)
    return { page, line, code, file, isExample: name === undefined }
  })
})

// On Node 20, `npm install ai` gives major 6, so the guides must work with that too.
const blocksForAi6 = blocks
  .filter(({ page }) => guides.includes(page))
  .map((block) => ({
    ...block,
    page: `${block.page} (AI SDK 6)`,
    code: block.code.replace(/ from 'ai\b/g, " from 'ai6"),
    file: join(folder, 'ai6', basename(block.file)),
  }))
const examples = [...blocks, ...blocksForAi6].filter(({ isExample }) => isExample)

mkdirSync(join(folder, 'ai6'), { recursive: true })
for (const { file, code } of [...blocks, ...blocksForAi6]) writeFileSync(file, code)
afterAll(() => rmSync(folder, { recursive: true }))

test.each(examples)('the example at $page:$line runs', async ({ code, file }) => {
  expect(code).toContain('assert')
  await import(file)
})

test('the examples compile in strict TypeScript', () => {
  // Inside the package, `sandkeep` resolves through its own `exports` to the built declarations.
  const compilerOptions = {
    strict: true,
    noUncheckedIndexedAccess: true,
    verbatimModuleSyntax: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
    skipLibCheck: true,
    noEmit: true,
  }
  const files = [...blocks, ...blocksForAi6].map(({ file }) => file)
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }))
  const { stdout, status } = spawnSync('npx', ['tsc', '-p', folder], { cwd: root, encoding: 'utf8' })
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 })
})

function tokensOf(page: string) {
  const tokens: Token[] = []
  walkTokens(Lexer.lex(read(page)), (token) => void tokens.push(token))
  return tokens
}

const linksOf = (page: string): string[] =>
  tokensOf(page).flatMap((token) => (token.type === 'link' || token.type === 'image' ? [token.href] : []))

/** The anchors that GitHub and npm make of a page's headings. */
const anchorsOf = (page: string) =>
  tokensOf(page)
    .flatMap((token) => (token.type === 'heading' ? [token.text.toLowerCase()] : []))
    .map((heading) => heading.replace(/[^\p{L}\p{N}_ -]/gu, '').replaceAll(' ', '-'))

const packaged: string[] = ['README.md', 'LICENSE', ...JSON.parse(read('package.json')).files]

/** npm shows a README's pictures from the repository, so this one need not add to the package. */
const SCREENSHOT = 'playground/screenshot.png'

function isAlive(page: string, link: string) {
  const [target, anchor] = link.split('#')
  const path = target ? posix.join(page, '..', target) : page
  const isPackaged = packaged.some((entry) => path === entry || path.startsWith(`${entry}/`))
  return (
    (isPackaged || path === SCREENSHOT) &&
    existsSync(join(root, path)) &&
    (anchor === undefined || anchorsOf(path).includes(anchor))
  )
}

test.each(pages)('the links of %s lead to files and headings in the npm package', (page) => {
  expect(linksOf(page).filter((link) => !/^https?:/.test(link) && !isAlive(page, link))).toEqual([])
})

test.each(guides)('%s has an example, and the README links to it', (guide) => {
  expect(blocks.some(({ page, isExample }) => page === guide && isExample)).toBe(true)
  expect(linksOf('README.md')).toContain(guide)
})

test('the index of the manual links to every page', () => {
  const linked = linksOf('docs/README.md').map((link) => `docs/${link}`)
  expect(pages.filter((page) => !page.endsWith('README.md') && !linked.includes(page))).toEqual([])
})

test('the architecture page names every crate and every folder of src', () => {
  const folders = ['src', 'crates', 'guest'].flatMap((parent) =>
    readdirSync(join(root, parent), { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => `${parent}/${name}`),
  )
  const page = read('docs/architecture.md')
  expect(folders.filter((name) => !page.includes(`| \`${name}\` |`))).toEqual([])
})
