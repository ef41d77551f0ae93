// The script in the first page's editor.

import { signal } from '@preact/signals'
import { Runner, type Script } from '../runner'
import { EXAMPLES, type DataExample } from './examples'
import { cpuMs, DEFAULT_CPU_MS, ensureSample, filesVersion, HOME, workbench } from './workbench'

export const script = signal<Script>(EXAMPLES[0])
export const runner = new Runner()

/** The example that the script is, or was edited from. */
let origin: DataExample = EXAMPLES[0]

export function runScript(): Promise<void> {
  const { code, language } = script.value
  const { sample } = origin
  return runner.start(async (controls) => {
    const sandbox = await runner.prepare('Waiting for the download', workbench(), controls)
    if (sample && code.includes(sample)) await runner.prepare(`Generating ${sample}`, ensureSample(sample), controls)
    // The examples start at home, wherever the shell has gone.
    const result = await sandbox.run(code, { language, cwd: HOME, limits: { cpuMs: cpuMs.value }, ...controls })
    filesVersion.value++
    return result
  })
}

export function runExample(example: DataExample): Promise<void> {
  origin = example
  script.value = example
  cpuMs.value = example.cpuMs ?? DEFAULT_CPU_MS
  return runScript()
}
