import type { Signal } from '@preact/signals'
import { Play, Square } from 'lucide-preact'
import type { ComponentChildren, VNode } from 'preact'
import type { Script } from '../runner'
import { Editor } from './editor'
import { Panel } from './panel'

const LANGUAGES = [
  { language: 'javascript', title: 'JavaScript' },
  { language: 'shell', title: 'Shell' },
] as const

interface Props {
  script: Signal<Script>
  canStop: boolean
  onRun: () => void
  onStop: () => void
  /** Settings of the run. */
  children?: ComponentChildren
}

export function ScriptPanel({ script, canStop, onRun, onStop, children }: Props): VNode {
  const change = (part: Partial<Script>): void => void (script.value = { ...script.value, ...part })
  const actions = (
    <>
      <div class="choice" role="group" aria-label="Language">
        {LANGUAGES.map(({ language, title }) => (
          <button key={language} aria-pressed={script.value.language === language} onClick={() => change({ language })}>
            {title}
          </button>
        ))}
      </div>
      {children}
      {/* One button for both, so that it keeps the focus. */}
      <button
        class={`run ${canStop ? 'danger' : 'primary'}`}
        title={canStop ? undefined : 'Ctrl+Enter or ⌘+Enter in the editor'}
        onClick={canStop ? onStop : onRun}
      >
        {canStop ? <Square /> : <Play />}
        {canStop ? 'Stop' : 'Run'}
      </button>
    </>
  )
  return (
    <Panel title="Script" class="script" actions={actions}>
      <Editor
        label="Script"
        syntax={script.value.language}
        text={script.value.code}
        onChange={(code) => change({ code })}
        onRun={onRun}
      />
    </Panel>
  )
}
