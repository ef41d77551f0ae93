// Writes src/native-binding.ts from what napi's macros said of the addon when it was last compiled. It is committed, so
// that TypeScript compiles without Rust.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { format, resolveConfig } from 'prettier'
import { targetFolder } from './compile.mjs'
import { root } from './programs.mjs'

const HEAD = `// What the addon exports. Do not edit: \`npm run build\` writes this file from \`crates/node\`.

import type { NativeEvent } from './native'
import type { FileOperation, Settlement } from './native-types'
`

/** @typedef {{ kind: string, name: string, js_doc: string, def: string }} Definition */

/**
 * A class comes as a `struct` and its `impl`s. The portable host has classes of the same shapes.
 * @param {Definition} definition
 * @param {Definition[]} all
 * @returns {string}
 */
function declare({ kind, name, js_doc: comment, def: body }, all) {
  if (kind === 'fn') return `${comment}export declare ${body}`
  if (kind === 'interface') return `${comment}export interface ${name} {\n${body}\n}`
  if (kind !== 'struct') throw new Error(`The addon exports ${name}, whose kind "${kind}" cannot be declared.`)
  const methods = all.filter((other) => other.kind === 'impl' && other.name === name).map((other) => other.def)
  return `${comment}export declare class ${name} {\n${[body, ...methods].join('\n')}\n}`
}

export async function declareBinding() {
  const lines = readFileSync(join(targetFolder, 'sandkeep-node'), 'utf8').trim().split('\n')
  const all = lines.map((line) => JSON.parse(line)).toSorted((a, b) => a.name.localeCompare(b.name, 'en'))
  const declared = all.filter(({ kind }) => kind !== 'impl').map((definition) => declare(definition, all))
  const filepath = join(root, 'src', 'native-binding.ts')
  writeFileSync(
    filepath,
    await format([HEAD, ...declared].join('\n\n'), { ...(await resolveConfig(filepath)), filepath }),
  )
}
