import { ChevronLeft, ChevronRight, Download } from 'lucide-preact'
import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { save } from '../save'
import { formatBytes, formatCount, printable } from '../text'
import { Empty, Panel } from '../ui/panel'
import { position, type Recording } from './recording'

/** A long timeline is listed a part at a time. The slider reaches all of it. */
const STEPS_AT_ONCE = 200

export function TimelinePanel({ recording: { name, bytes, steps } }: { recording: Recording }): VNode {
  const list = useRef<HTMLOListElement>(null)
  const now = position.value
  const first = now - (now % STEPS_AT_ONCE)
  const last = steps.length - 1
  const goTo = (index: number): void => void (position.value = Math.max(0, Math.min(index, last)))

  // Not `scrollIntoView`, which on a phone would also move the page away from the controls.
  useLayoutEffect(() => {
    const box = list.current!
    const row = box.querySelector<HTMLElement>('[aria-current]')
    if (!row) return
    const lowest = row.offsetTop + row.offsetHeight - box.clientHeight
    box.scrollTop = Math.min(row.offsetTop, Math.max(box.scrollTop, lowest))
  }, [now, steps])

  const actions = (
    <button
      aria-label={`Download ${printable(name)}`}
      title={formatBytes(bytes.length)}
      onClick={() => save(name, bytes)}
    >
      <Download />
      <span>{printable(name)}</span>
    </button>
  )
  return (
    <Panel title="Timeline" class="timeline" actions={actions}>
      {steps.length === 0 ? (
        <Empty>No script ran in this recording.</Empty>
      ) : (
        <div class="stepper">
          <button class="icon" aria-label="Previous step" aria-disabled={now === 0} onClick={() => goTo(now - 1)}>
            <ChevronLeft />
          </button>
          <input
            type="range"
            aria-label="Step"
            min={1}
            max={steps.length}
            value={now + 1}
            onInput={(event) => goTo(event.currentTarget.valueAsNumber - 1)}
          />
          <button class="icon" aria-label="Next step" aria-disabled={now === last} onClick={() => goTo(now + 1)}>
            <ChevronRight />
          </button>
          <span>
            {formatCount(now + 1)} of {formatCount(steps.length)}
          </span>
        </div>
      )}
      {/* The keyboard has the slider, so the rows add no stops for Tab. */}
      <ol class="scroll" ref={list} tabIndex={-1}>
        {steps.slice(first, first + STEPS_AT_ONCE).map(({ kind, tone, subject }, offset) => (
          <li key={offset} class={first + offset > now ? 'ahead' : undefined}>
            <button
              tabIndex={-1}
              aria-current={first + offset === now ? 'step' : undefined}
              onClick={() => goTo(first + offset)}
            >
              <span class={`badge ${tone}`}>{kind}</span> <span>{printable(subject)}</span>
            </button>
          </li>
        ))}
      </ol>
    </Panel>
  )
}
