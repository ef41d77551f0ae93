import { Check, X } from 'lucide-preact'
import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { clip, counted, formatDollars, printable } from '../text'
import { Empty, Footnote, Panel } from '../ui/panel'
import { MAX_SHOWN_LENGTH } from '../ui/plain-text'
import type { ShopCall } from './calls'
import { decide, runner, trail } from './session'
import type { Effects } from './shop'

/** A script may make thousands of calls. */
const MAX_ROWS = 100
const MAX_BRIEF_LENGTH = 400

const TONES = { allowed: 'good', approved: 'good', paused: 'waiting', denied: 'bad', refused: 'bad', failed: 'bad' }

type Answer = (ids: string[], approved: boolean) => void

function Answers({ ids, suffix = '', onAnswer }: { ids: string[]; suffix?: string; onAnswer: Answer }): VNode {
  return (
    <div class="answers">
      <button class="primary" onClick={() => onAnswer(ids, true)}>
        <Check />
        Approve{suffix}
      </button>
      <button onClick={() => onAnswer(ids, false)}>
        <X />
        Refuse{suffix}
      </button>
    </div>
  )
}

function Row({ call, onAnswer }: { call: ShopCall; onAnswer: Answer | undefined }): VNode {
  const { id, tool, input, state, reason } = call
  return (
    <li class={state}>
      <span class={`badge ${TONES[state]}`}>{state}</span>
      <div>
        <code>
          <b>{printable(tool)}</b> {printable(clip(input, state === 'paused' ? MAX_SHOWN_LENGTH : MAX_BRIEF_LENGTH))}
        </code>
        <p>{printable(clip(reason, MAX_BRIEF_LENGTH))}</p>
        {onAnswer && <Answers ids={[id]} onAnswer={onAnswer} />}
      </div>
    </li>
  )
}

function describeEffects({ refundedCents, coupons, mails, deletedOrders }: Effects): string {
  const done = [
    refundedCents > 0 && `${formatDollars(refundedCents)} refunded`,
    coupons > 0 && `${counted(coupons, 'coupon')} made`,
    mails > 0 && `${counted(mails, 'mail')} sent`,
    deletedOrders > 0 && `${counted(deletedOrders, 'order')} deleted`,
  ]
  return done.filter(Boolean).join(', ') || 'nothing has changed'
}

export function CallsPanel(): VNode {
  const list = useRef<HTMLDivElement>(null)
  const { calls = [], effects } = trail.value ?? {}
  const pending = runner.result.value?.pending?.map(({ id }) => id) ?? []
  const answerable = new Set(pending.slice(0, MAX_ROWS))
  const shown = calls.filter(({ id }, index) => index >= calls.length - MAX_ROWS || answerable.has(id))

  const firstToAnswer = shown.find(({ id }) => answerable.has(id))?.id
  useLayoutEffect(() => list.current?.querySelector('.answers')?.scrollIntoView({ block: 'nearest' }), [firstToAnswer])

  const onAnswer: Answer = (ids, approved) => {
    // The button is about to go, and would take the focus with it.
    list.current?.focus({ preventScroll: true })
    void decide(Object.fromEntries(ids.map((id) => [id, approved])))
  }

  const actions = pending.length > 1 && <Answers ids={pending} suffix={` all ${pending.length}`} onAnswer={onAnswer} />
  return (
    <Panel title="Calls" class="calls" revealOn={runner.starts.value} actions={actions}>
      <div class="scroll" ref={list} role="group" aria-label="List of calls" tabIndex={0}>
        {calls.length === 0 && <Empty>Each call of a tool appears here: allowed, denied, or paused for you.</Empty>}
        {shown.length < calls.length && <Empty>{counted(calls.length - shown.length, 'other call')} not shown.</Empty>}
        <ol>
          {shown.map((call) => (
            <Row key={call.id} call={call} onAnswer={answerable.has(call.id) ? onAnswer : undefined} />
          ))}
        </ol>
      </div>
      {effects && <Footnote>In the shop: {describeEffects(effects)}.</Footnote>}
    </Panel>
  )
}
