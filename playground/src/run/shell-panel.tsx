import { Square } from 'lucide-preact'
import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { formatBytes } from '../text'
import { Panel } from '../ui/panel'
import { CommandLine } from './command-line'
import { interrupt, lastStats, running, screen, unfinished } from './shell'

const GREETING = `bash, awk, jq, rg, sqlite3 and more:
  grep -c ' 500 ' access.log
  tool --list
  help
`

export function ShellPanel(): VNode {
  const parent = useRef<HTMLDivElement>(null)
  const field = useRef<HTMLTextAreaElement>(null)

  useLayoutEffect(() => {
    screen.open(parent.current!)
    screen.write(GREETING, 'note')
  }, [])

  function stop(): void {
    interrupt()
    field.current?.focus()
  }

  const stats = lastStats.value
  const actions =
    running.value || unfinished.value ? (
      <button class="danger" onClick={stop}>
        <Square />
        Stop
      </button>
    ) : (
      stats && (
        <p class="run-status">
          {formatBytes(stats.bytesProcessed)} processed · {formatBytes(stats.bytesReturned)} returned
        </p>
      )
    )
  return (
    <Panel title="Shell" class="shell" actions={actions}>
      <div
        class="screen"
        ref={parent}
        onClick={() => screen.hasSelection || field.current?.focus()}
        onKeyDown={({ key, ctrlKey, metaKey }) => key.length === 1 && !ctrlKey && !metaKey && field.current?.focus()}
      />
      <CommandLine field={field} />
    </Panel>
  )
}
