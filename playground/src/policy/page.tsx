import { History } from 'lucide-preact'
import type { VNode } from 'preact'
import { openRecording } from '../replay/recording'
import { Examples } from '../ui/examples'
import { RunOutput, RunStatus } from '../ui/outcome'
import { Page } from '../ui/page'
import { Panel } from '../ui/panel'
import { ScriptPanel } from '../ui/script-panel'
import { CallsPanel } from './calls-panel'
import { EXAMPLES } from './examples'
import { PolicyPanel } from './policy-panel'
import { recording, runExample, runner, runScript, script, stop } from './session'

function ResultPanel(): VNode {
  return (
    <Panel title="Result" class="result" actions={<RunStatus runner={runner} />}>
      <div class="scroll">
        <RunOutput runner={runner} hint="What the model would read appears here." />
      </div>
      {runner.result.value && (
        <footer>
          This run was recorded.
          <a class="button" href="#replay" onClick={() => openRecording('shop.recording', recording())}>
            <History />
            Open the recording
          </a>
        </footer>
      )}
    </Panel>
  )
}

export function PolicyPage(): VNode {
  const canStop = runner.activity.value !== undefined || runner.result.value?.status === 'paused'
  return (
    <Page
      name="policy"
      title="Every call passes your policy."
      summary="An agent works in a mock shop. Change the rules, and run it again."
      starters={<Examples examples={EXAMPLES} code={script.value.code} onChoose={runExample} />}
    >
      <ScriptPanel script={script} canStop={canStop} onRun={runScript} onStop={stop} />
      <CallsPanel />
      <ResultPanel />
      <PolicyPanel />
    </Page>
  )
}
