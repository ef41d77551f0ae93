import { X } from 'lucide-preact'
import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

interface Props {
  title: string
  actions?: ComponentChildren
  onClose: () => void
  children: ComponentChildren
}

/** Open for as long as it is rendered. The browser closes it on Escape, and gives the focus back. */
export function Dialog({ title, actions, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog ref={dialog} class="panel" aria-label={title} closedby="any" onClose={onClose}>
      <header>
        <h2>{title}</h2>
        {actions}
        <button class="icon" aria-label="Close" onClick={() => dialog.current?.close()}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  )
}
