import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { onTestFinished } from 'vitest'

export const root = fileURLToPath(new URL('../..', import.meta.url))
export const shell = { language: 'shell' } as const
export const key = 'a key for tests, of 32 characters or more'

/** Whether the tests run against the portable host, and not the addon. */
export const isPortable = process.env.SANDKEEP_HOST === 'wasm'

/** A folder that is removed when the test ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sandkeep-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A promise, with the function that resolves it. */
export function deferred<T = void>() {
  let resolve!: (value: T) => void
  const promise = new Promise<T>((settle) => (resolve = settle))
  return { promise, resolve }
}

/** Runs an ES module in a new Node process, which must end by itself, and gives what it printed. */
export async function inProcess(source: string, flags: string[] = [], env = {}) {
  const args = [...flags, '--input-type=module', '-e', source]
  const options = { cwd: root, timeout: 50_000, env: { ...process.env, ...env } }
  return (await promisify(execFile)(process.execPath, args, options)).stdout.trim()
}

/** Approves every pending call of a result. */
export const approveAll = ({ pending }) => Object.fromEntries(pending.map(({ id }) => [id, true]))
