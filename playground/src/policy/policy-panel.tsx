import { useSignal } from '@preact/signals'
import { Bot, RotateCcw } from 'lucide-preact'
import type { VNode } from 'preact'
import { printable } from '../text'
import { Dialog } from '../ui/dialog'
import { Editor } from '../ui/editor'
import { Footnote, Panel } from '../ui/panel'
import { PlainText } from '../ui/plain-text'
import { DEFAULT_POLICY, policy, verdict } from './policy'
import { runScript } from './session'
import { noEffects, shopTools } from './shop'

const TOOL_NAMES = Object.keys(shopTools(noEffects())).join(', ')

export function PolicyPanel(): VNode {
  const isDescribing = useSignal(false)
  const found = verdict.value
  const actions = (
    <>
      <button
        aria-label="What the model is told"
        disabled={!found?.isValid}
        onClick={() => (isDescribing.value = true)}
      >
        <Bot />
        <span class="wide-only">What the model is told</span>
      </button>
      <button class="icon" aria-label="Reset the policy" title="Reset" onClick={() => (policy.value = DEFAULT_POLICY)}>
        <RotateCcw />
      </button>
      <button onClick={runScript}>Apply and run</button>
    </>
  )
  return (
    <Panel title="Policy" class="policy" actions={actions}>
      <Editor
        label="Policy"
        syntax="json"
        text={policy.value}
        onChange={(text) => (policy.value = text)}
        onRun={runScript}
      />
      <Footnote isProblem={found?.isValid === false}>
        {found?.isValid === false ? printable(found.problem) : `The shop's tools: ${TOOL_NAMES}.`}
      </Footnote>
      {isDescribing.value && found?.isValid && (
        <Dialog title="What the model is told" onClose={() => (isDescribing.value = false)}>
          <div class="scroll">
            <PlainText label="Description" text={found.description} />
          </div>
        </Dialog>
      )}
    </Panel>
  )
}
