import { Play } from 'lucide-preact'
import type { VNode } from 'preact'
import type { Script } from '../runner'

export interface Example extends Script {
  title: string
}

interface Props<Item> {
  examples: readonly Item[]
  /** The code in the editor, whose example is marked. */
  code: string
  onChoose: (example: Item) => void
}

/** A button for each example, which runs it. */
export function Examples<Item extends Example>({ examples, code, onChoose }: Props<Item>): VNode {
  return (
    <div class="examples" role="group" aria-label="Examples">
      {examples.map((example) => (
        <button key={example.title} aria-current={example.code === code} onClick={() => onChoose(example)}>
          <Play />
          {example.title}
        </button>
      ))}
    </div>
  )
}
