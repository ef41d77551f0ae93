// The starting files, in words for the model.

import { shorten } from './failure'
import { groupBy, listWithin } from './lists'

const MAX_FILES_LENGTH = 600
const MAX_PATH_LENGTH = 120

/** A size, such as `1.5 MiB`. */
export function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3)
  const figure = bytes / 1024 ** power
  return `${Number(figure.toFixed(figure < 10 ? 1 : 0))} ${['bytes', 'KiB', 'MiB', 'GiB'][power]}`
}

/** The name of an upload is anybody's text, so one that is not plain stands in quotes. */
function pathText(path: string): string {
  const text = shorten(path, MAX_PATH_LENGTH)
  return /^[\w./-]+$/.test(text) ? text : JSON.stringify(text).replaceAll('`', '\\u0060')
}

/** The starting files with their sizes, in a bounded text. If they are many, folders stand for their files. */
export function listFiles(paths: readonly string[], contents: readonly Uint8Array[], cwd: string): string | undefined {
  if (paths.length === 0) return undefined
  const prefix = cwd.replace(/\/?$/, '/')
  const files = paths.map((path, index) => ({
    path: path.startsWith(prefix) ? path.slice(prefix.length) : path,
    size: contents[index]?.length ?? 0,
  }))
  const fileText = ({ path, size }: (typeof files)[number]): string => `${pathText(path)} (${sizeText(size)})`
  const all = files.slice(0, MAX_FILES_LENGTH / 10).map(fileText)
  if (all.length === files.length && all.join(', ').length <= MAX_FILES_LENGTH) return all.join(', ')
  const folders = groupBy(files, ({ path }) => /^\/?[^/]+\//.exec(path)?.[0] ?? path).map(([path, members]) => ({
    path,
    members,
    size: members.reduce((sum, { size }) => sum + size, 0),
  }))
  const texts = folders
    .toSorted((a, b) => b.size - a.size)
    .map(({ path, members, size }) =>
      members.length === 1 ? members.map(fileText) : `${pathText(path)} (${members.length} files, ${sizeText(size)})`,
    )
  return listWithin(texts.flat(), MAX_FILES_LENGTH)
}
