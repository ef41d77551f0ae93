// The sandbox of the first page, which the editor, the shell and the file browser share.

import { signal } from '@preact/signals'
import { createSandbox, type Sandbox } from 'sandkeep/web'
import { download } from '../download'
import { SAMPLES, type SampleName } from './samples'
import { tools } from './tools'

export const HOME = '/workspace'

/** Longer than the package's default, since a phone may take several times as long as a server. */
export const DEFAULT_CPU_MS = 30_000

/** The CPU limit of each script and command. */
export const cpuMs = signal(DEFAULT_CPU_MS)

/** Goes up whenever the files may have changed. */
export const filesVersion = signal(0)

let sandbox: Promise<Sandbox> | undefined
const samplesUnderWay = new Map<SampleName, Promise<void>>()

export async function workbench(): Promise<Sandbox> {
  await download()
  sandbox ??= createSandbox({
    tools,
    files: { 'access.log': SAMPLES['access.log'](), 'customers.csv': SAMPLES['customers.csv']() },
    limits: { timeoutMs: Infinity },
  })
  return sandbox
}

async function writeIfMissing(name: SampleName): Promise<void> {
  const { fs } = await workbench()
  const path = `${HOME}/${name}`
  if (await fs.stat(path).catch(() => undefined)) return
  await fs.writeFile(path, await SAMPLES[name]())
  filesVersion.value++
}

/** Makes a sample file, unless a file of that name is there. */
export function ensureSample(name: SampleName): Promise<void> {
  const work = samplesUnderWay.get(name) ?? writeIfMissing(name).finally(() => samplesUnderWay.delete(name))
  samplesUnderWay.set(name, work)
  return work
}
