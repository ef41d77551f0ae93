// Gathers the licences of the npm packages that are bundled.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './programs.mjs'

/** @typedef {import('esbuild').Metafile['outputs'][string]} Output */

/**
 * The files that have a part in a bundle.
 * @param {Output} output
 */
export const sourcesOf = ({ inputs }) => Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0)

/**
 * The licence of each npm package that has a part in the bundles.
 * @param {Output[]} outputs
 */
export function licences(outputs) {
  const folders = outputs
    .flatMap(sourcesOf)
    .flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [])
  const texts = [...new Set(folders)].toSorted().map((folder) => {
    const read = (name) => readFileSync(join(root, folder, name), 'utf8')
    const { name, version } = JSON.parse(read('package.json'))
    const file = readdirSync(join(root, folder)).find((each) => /^licen[cs]e/i.test(each))
    if (!file) throw new Error(`${name} has no licence file.`)
    return `${name} ${version}\n\n${read(file).trim()}\n`
  })
  return texts.join(`\n${'-'.repeat(80)}\n\n`)
}
