// How a run is going, and what came of it.

import type { VNode } from 'preact'
import type { RunResult } from 'sandkeep/web'
import type { Runner } from '../runner'
import { counted, formatDuration, printable } from '../text'
import { Empty } from './panel'
import { PlainText } from './plain-text'

export function ResultBadge({ result: { status, error } }: { result: RunResult }): VNode {
  if (status === 'ok') return <span class="badge good">Finished</span>
  if (status === 'paused') return <span class="badge waiting">Paused</span>
  return <span class="badge bad">{error?.code}</span>
}

export function RunStatus({ runner }: { runner: Runner }): VNode {
  const { value: result } = runner.result
  return (
    <p class="run-status" role="status">
      {runner.activity.value && <span class="badge busy">{runner.activity.value}</span>}
      {result && (
        <>
          <span>
            {counted(result.calls.length, 'call')} · {formatDuration(result.stats.durationMs)}
          </span>
          <ResultBadge result={result} />
        </>
      )}
    </p>
  )
}

export function RunOutput({ runner, hint }: { runner: Runner; hint: string }): VNode {
  const { activity, printed, problem, result } = runner
  if (problem.value !== undefined) {
    return (
      <p class="notice bad" role="alert">
        {printable(problem.value)}
      </p>
    )
  }
  if (result.value?.output === '') return <Empty>The script printed nothing, and returned nothing.</Empty>
  if (result.value) return <PlainText label="Output" text={result.value.output} />
  return activity.value ? <PlainText label="Output so far" text={printed.value} /> : <Empty>{hint}</Empty>
}
