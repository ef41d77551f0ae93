// A recording's timeline, in words.

import type { CallErrorCode, TimelineEvent } from 'sandkeep/web'
import type { Script } from '../runner'
import { counted, formatValue } from '../text'

export interface Step {
  /** One word for what happened. */
  kind: string
  tone: 'plain' | 'good' | 'waiting' | 'bad'
  subject: string
  /** Made when the step is shown, since a value can be large. */
  detail?: { label: string; text: () => string }
  /** The script that it belongs to. */
  script: Script
  /** For a pause or an end, its place among the results of a replay. */
  resultIndex?: number
}

const LANGUAGE_NAMES = { javascript: 'JavaScript', shell: 'Shell' }

const ERROR_KINDS: Partial<Record<CallErrorCode, string>> = { TOOL_FAILED: 'failed', APPROVAL_DENIED: 'refused' }

const valueDetail = (label: string, value: unknown): Step['detail'] => ({
  label,
  text: () => formatValue(value) || '(none)',
})

function describe(event: TimelineEvent): Omit<Step, 'script'> {
  switch (event.type) {
    case 'run':
      return { kind: 'run', tone: 'plain', subject: LANGUAGE_NAMES[event.language] }
    case 'call':
      return { kind: 'call', tone: 'plain', subject: callName(event), detail: valueDetail('Input', event.input) }
    case 'ask':
      return { kind: 'asks', tone: 'waiting', subject: callName(event), detail: valueDetail('To approve', event.input) }
    case 'result':
      return { kind: 'result', tone: 'good', subject: callName(event), detail: valueDetail('Result', event.value) }
    case 'error': {
      const { code, message } = event.error
      const kind = ERROR_KINDS[code] ?? 'denied'
      return { kind, tone: 'bad', subject: callName(event), detail: { label: code, text: () => message } }
    }
    case 'pause':
      return { kind: 'pause', tone: 'waiting', subject: 'Waiting for a person' }
    case 'resume': {
      if (event.decisions.length === 0) return { kind: 'resume', tone: 'waiting', subject: 'With no decision' }
      const approved = event.decisions.filter((decision) => decision.approved).length
      const subject = `${counted(approved, 'call')} approved, ${event.decisions.length - approved} refused`
      return { kind: 'resume', tone: 'waiting', subject, detail: valueDetail('Decisions', event.decisions) }
    }
    case 'end':
      return { kind: 'end', tone: event.code ? 'bad' : 'good', subject: event.code ?? 'Finished' }
  }
}

function callName({ call, tool }: { call: number; tool: string }): string {
  return `#${call} ${tool}`
}

export function toSteps(events: TimelineEvent[]): Step[] {
  let script: Script = { language: 'javascript', code: '' }
  let results = 0
  return events.map((event) => {
    if (event.type === 'run') script = event
    const hasResult = event.type === 'pause' || event.type === 'end'
    return { ...describe(event), script, resultIndex: hasResult ? results++ : undefined }
  })
}
