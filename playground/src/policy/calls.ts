// What became of each call, read from the audit events.

import type { AuditEvent } from 'sandkeep/web'
import { formatValue } from '../text'

type CallDecisionEvent = Extract<AuditEvent, { type: 'call.decision' }>

export interface ShopCall {
  id: string
  tool: string
  /** Whole, as JSON: an approver has to see all that the tool will get. */
  input: string
  state: 'allowed' | 'approved' | 'paused' | 'denied' | 'refused' | 'failed'
  /** Why it is in that state. */
  reason: string
}

function grounds({ rules }: CallDecisionEvent): string {
  const conditions = rules.map(({ rule }) => rule).filter(Boolean)
  return conditions.length > 0 ? `Rule: ${conditions.join('; ')}.` : 'Granted with no conditions.'
}

function origins({ labels = [] }: CallDecisionEvent): string {
  const named = labels.map((origin) => `${origin.label}${origin.source === 'tool' ? ` from ${origin.tool}` : ''}`)
  return named.length > 0 ? ` The sandbox is labelled ${named.join(', ')}.` : ''
}

function decided(event: CallDecisionEvent, before: ShopCall | undefined): Pick<ShopCall, 'state' | 'reason'> {
  if (event.decision === 'ask') return { state: 'paused', reason: grounds(event) + origins(event) }
  if (event.decision === 'allow') return { state: before ? 'approved' : 'allowed', reason: grounds(event) }
  return { state: event.code === 'APPROVAL_DENIED' ? 'refused' : 'denied', reason: `${event.code}: ${event.message}` }
}

/** Brings the calls, which are kept by their ids, up to date with an event. */
export function noteEvent(calls: Map<string, ShopCall>, event: AuditEvent): void {
  if (!('callId' in event)) return
  const id = event.callId
  const before = calls.get(id)
  if (event.type === 'call.decision') {
    calls.set(id, {
      id,
      tool: event.tool,
      input: formatValue(event.input).replace(/\n */g, ' '),
      ...decided(event, before),
    })
  } else if (before && event.type === 'call.approval' && !event.approved) {
    calls.set(id, { ...before, state: 'refused', reason: 'The run was stopped while it waited.' })
  } else if (before && event.type === 'call.result' && event.status === 'failed') {
    calls.set(id, { ...before, state: 'failed', reason: `The tool threw: ${event.message}` })
  }
}
