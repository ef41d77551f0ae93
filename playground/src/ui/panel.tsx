import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

interface Props {
  title: string
  class: string
  /** What stands beside the title. */
  actions?: ComponentChildren
  /** A count. Each time it goes up the panel comes into view, which on a phone it may not be. */
  revealOn?: number
  children: ComponentChildren
}

export function Panel({ title, class: kind, actions, revealOn = 0, children }: Props): VNode {
  const section = useRef<HTMLElement>(null)
  useLayoutEffect(() => {
    if (revealOn > 0) section.current?.scrollIntoView({ block: 'nearest' })
  }, [revealOn])
  return (
    <section ref={section} class={`panel ${kind}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {actions}
      </header>
      {children}
    </section>
  )
}

/** What a panel says while it has nothing to show. */
export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>
}

/** A panel's last line, whose changes a screen reader announces. */
export function Footnote({ isProblem, children }: { isProblem?: boolean; children: ComponentChildren }): VNode {
  return (
    <footer>
      <p role="status" class={isProblem ? 'problem' : undefined}>
        {children}
      </p>
    </footer>
  )
}
