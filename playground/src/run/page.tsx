import type { VNode } from 'preact'
import { Examples } from '../ui/examples'
import { Page } from '../ui/page'
import { ScriptPanel } from '../ui/script-panel'
import { EXAMPLES } from './examples'
import { addFiles } from './files'
import { FilesPanel } from './files-panel'
import { ResultPanel } from './result-panel'
import { runExample, runner, runScript, script } from './script'
import { ShellPanel } from './shell-panel'
import { cpuMs, DEFAULT_CPU_MS } from './workbench'

const CPU_LIMITS_MS = [3000, 10_000, DEFAULT_CPU_MS, 120_000]

function CpuLimit(): VNode {
  return (
    <select aria-label="CPU limit" value={cpuMs.value} onChange={(event) => (cpuMs.value = +event.currentTarget.value)}>
      {CPU_LIMITS_MS.map((ms) => (
        <option key={ms} value={ms}>
          {ms / 1000} s CPU
        </option>
      ))}
    </select>
  )
}

export function RunPage(): VNode {
  return (
    <Page
      name="run"
      title="One script instead of ten tool calls."
      summary="The data stays in the sandbox, and only the answer reaches the model."
      starters={<Examples examples={EXAMPLES} code={script.value.code} onChoose={runExample} />}
      drop={{ hint: 'Drop to add to the sandbox. Nothing is uploaded.', onFiles: addFiles }}
    >
      <ScriptPanel
        script={script}
        canStop={runner.activity.value !== undefined}
        onRun={runScript}
        onStop={() => runner.stop()}
      >
        <CpuLimit />
      </ScriptPanel>
      <ResultPanel />
      <ShellPanel />
      <FilesPanel />
    </Page>
  )
}
