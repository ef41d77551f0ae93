import type { VNode } from 'preact'
import { printable } from '../text'
import { Editor } from '../ui/editor'
import { Panel } from '../ui/panel'
import { LabelledText } from '../ui/plain-text'
import { position, replayed, type Recording } from './recording'

/** A recording holds no output: only a replay can give it. */
function OutputPart({ resultIndex }: { resultIndex: number }): VNode {
  const result = replayed.value?.state === 'matched' ? replayed.value.results[resultIndex] : undefined
  return <LabelledText label="Output" text={result?.output ?? '(replay the recording to see it)'} />
}

export function StepPanel({ recording: { steps } }: { recording: Recording }): VNode | null {
  const step = steps[position.value]
  if (!step) return null
  const { kind, tone, subject, detail, script, resultIndex } = step
  const actions = (
    <p class="run-status" role="status">
      <span>{printable(subject)}</span> <span class={`badge ${tone}`}>{kind}</span>
    </p>
  )
  return (
    <Panel title="Step" class="step" actions={actions}>
      <div class="parts">
        {detail && <LabelledText label={detail.label} text={detail.text()} />}
        {resultIndex !== undefined && <OutputPart resultIndex={resultIndex} />}
        <div>
          <h3 class="label">Script</h3>
          <Editor label="Recorded script" syntax={script.language} text={script.code} />
        </div>
      </div>
    </Panel>
  )
}
