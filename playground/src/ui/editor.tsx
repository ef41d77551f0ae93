import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands'
import { javascript } from '@codemirror/lang-javascript'
import { json, jsonParseLinter } from '@codemirror/lang-json'
import { bracketMatching, indentOnInput, StreamLanguage, syntaxHighlighting } from '@codemirror/language'
import { shell } from '@codemirror/legacy-modes/mode/shell'
import { linter } from '@codemirror/lint'
import { Compartment, EditorState } from '@codemirror/state'
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view'
import { classHighlighter } from '@lezer/highlight'
import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

const SYNTAXES = {
  javascript: javascript({ typescript: true }),
  shell: StreamLanguage.define(shell),
  json: [json(), linter(jsonParseLinter())],
}

// Tab is left unbound, so that it moves the focus on.
const EDITING = [
  lineNumbers(),
  highlightSpecialChars(),
  history(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  syntaxHighlighting(classHighlighter),
  keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
]

const syntaxSlot = new Compartment()

interface Props {
  label: string
  syntax: keyof typeof SYNTAXES
  text: string
  /** The editor keeps the first of each of these two that it is given. Without them it only shows the text. */
  onChange?: (text: string) => void
  onRun?: () => void
}

export function Editor({ label, syntax, text, onChange, onRun }: Props): VNode {
  const parent = useRef<HTMLDivElement>(null)
  const view = useRef<EditorView>(null)

  useLayoutEffect(() => {
    const run = (): boolean => {
      onRun?.()
      return true
    }
    view.current = new EditorView({
      parent: parent.current!,
      doc: text,
      extensions: [
        keymap.of([{ key: 'Mod-Enter', run }]),
        EDITING,
        syntaxSlot.of([]),
        EditorState.readOnly.of(!onChange),
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange?.(state.doc.toString())),
      ],
    })
    return () => view.current?.destroy()
  }, [])

  useLayoutEffect(() => view.current?.dispatch({ effects: syntaxSlot.reconfigure(SYNTAXES[syntax]) }), [syntax])

  // A change and not a new state, so that undo brings back what an example replaced.
  useLayoutEffect(() => {
    const editor = view.current!
    if (editor.state.doc.toString() === text) return
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text }, selection: { anchor: 0 } })
    editor.scrollDOM.scrollTo(0, 0)
  }, [text])

  return <div class="editor" ref={parent} />
}
