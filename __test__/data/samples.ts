import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** Files that real programs made: see `samples/make.py`. */
export const samplesFolder = fileURLToPath(new URL('samples', import.meta.url))

/** The samples, as a sandbox's `files`. */
export const files = Object.fromEntries(
  readdirSync(samplesFolder).map((name) => [`/workspace/${name}`, readFileSync(`${samplesFolder}/${name}`)]),
)
