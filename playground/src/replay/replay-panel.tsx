import { Unplug } from 'lucide-preact'
import type { VNode } from 'preact'
import type { RunResult } from 'sandkeep/web'
import { counted, printable } from '../text'
import { Empty, Panel } from '../ui/panel'
import { LabelledText } from '../ui/plain-text'
import { replayed, replayRecording, type Recording } from './recording'

/** The last result of each run. It repeats what the results of that run's pauses held. */
const lastOfEachRun = (results: RunResult[]): RunResult[] =>
  results.filter(({ status }, index) => status !== 'paused' || index === results.length - 1)

function Verdict({ runs }: { runs: RunResult[] }): VNode {
  const calls = runs.reduce((sum, run) => sum + run.calls.length, 0)
  return (
    <p class="notice good" role="status">
      The replay matches the recording: {counted(runs.length, 'run')} and {counted(calls, 'call')}, with no tool
      connected.
    </p>
  )
}

export function ReplayPanel({ recording: { liveOutput } }: { recording: Recording }): VNode {
  const now = replayed.value
  const runs = now?.state === 'matched' ? lastOfEachRun(now.results) : undefined
  const actions = (
    <button class="primary" aria-disabled={now?.state === 'running'} onClick={replayRecording}>
      <Unplug />
      Replay with the tools off
    </button>
  )
  return (
    <Panel title="Replay" class="replay" actions={actions}>
      <div class="scroll">
        {runs && <Verdict runs={runs} />}
        {now?.state === 'failed' && (
          <p class="notice bad" role="alert">
            {printable(now.message)}
          </p>
        )}
        <div class="outputs">
          {liveOutput !== undefined && <LabelledText label="Original output" text={liveOutput} />}
          {runs && <LabelledText label="Replayed output" text={runs.map(({ output }) => output).join('\n')} />}
          {!now && (
            <Empty>The script runs again, and the recording answers its calls. Nothing is paid or sent twice.</Empty>
          )}
          {now?.state === 'running' && (
            <Empty>
              <span class="badge busy">Replaying</span>
            </Empty>
          )}
        </div>
      </div>
    </Panel>
  )
}
