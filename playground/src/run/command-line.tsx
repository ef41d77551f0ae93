import { useSignal } from '@preact/signals'
import type { Ref, TargetedKeyboardEvent, VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { enter, interrupt, screen, unfinished } from './shell'

const MAX_ROWS = 6

/** The field in which commands are typed, with their history. */
export function CommandLine({ field }: { field: Ref<HTMLTextAreaElement> }): VNode {
  const text = useSignal('')
  /** The last of `lines` is the one being written. */
  const history = useRef({ lines: [''], position: 0 }).current

  function submit(): void {
    const earlier = history.lines.slice(0, -1)
    history.lines = text.value.trim() === '' ? [...earlier, ''] : [...earlier, text.value, '']
    history.position = history.lines.length - 1
    void enter(text.value)
    text.value = ''
  }

  function recall(step: number): void {
    const line = history.lines[history.position + step]
    if (line === undefined) return
    if (history.position === history.lines.length - 1) history.lines[history.position] = text.value
    history.position += step
    text.value = line
  }

  function cancel(): void {
    text.value = ''
    interrupt()
  }

  /** What a key does here, if it is not left to the browser. */
  function actionOf(event: TargetedKeyboardEvent<HTMLTextAreaElement>): (() => void) | undefined {
    const { key, ctrlKey, shiftKey, isComposing } = event
    const { value, selectionStart, selectionEnd } = event.currentTarget
    if (isComposing || shiftKey) return undefined
    if (key === 'Enter') return submit
    if (key === 'ArrowUp' && !value.slice(0, selectionStart).includes('\n')) return () => recall(-1)
    if (key === 'ArrowDown' && !value.slice(selectionEnd).includes('\n')) return () => recall(1)
    if (key === 'PageUp') return () => screen.scroll(-1)
    if (key === 'PageDown') return () => screen.scroll(1)
    if (ctrlKey && key === 'c' && selectionStart === selectionEnd) return cancel
    return undefined
  }

  function onKeyDown(event: TargetedKeyboardEvent<HTMLTextAreaElement>): void {
    const action = actionOf(event)
    if (!action) return
    event.preventDefault()
    action()
  }

  return (
    <label class="command-line">
      <span aria-hidden="true">{unfinished.value ? '>' : '$'}</span>
      <textarea
        ref={field}
        aria-label="Command"
        placeholder={unfinished.value ? 'Go on, or press Ctrl+C' : 'Type a command'}
        rows={Math.min(text.value.split('\n').length, MAX_ROWS)}
        value={text.value}
        autocapitalize="off"
        autocomplete="off"
        autocorrect="off"
        enterkeyhint="go"
        spellcheck={false}
        onInput={(event) => (text.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </label>
  )
}
