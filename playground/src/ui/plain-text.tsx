import type { VNode } from 'preact'
import { clip, printable } from '../text'

/** Laying out more than this would hold up the page. */
export const MAX_SHOWN_LENGTH = 40_000

/** Text that a script, a file or a recording supplied. It takes the focus, so that the keyboard can scroll it. */
export function PlainText({ label, text }: { label: string; text: string }): VNode {
  return (
    <pre class="plain-text" role="group" aria-label={label} tabIndex={0}>
      {printable(clip(text, MAX_SHOWN_LENGTH))}
    </pre>
  )
}

/** The same under a heading. */
export function LabelledText({ label, text }: { label: string; text: string }): VNode {
  return (
    <div>
      <h3 class="label">{label}</h3>
      <PlainText label={label} text={text} />
    </div>
  )
}
