import { readFile } from 'node:fs/promises'
import { parseArgs } from 'node:util'
import { replay, SandkeepError, timeline, type RunResult, type TimelineEvent } from '../core'
import { briefJson, printable, toJson, UsageError } from './setup'

const quote = (text: string): string => text.trimEnd().replace(/^/gm, '  | ')

function describe(event: TimelineEvent, results: RunResult[]): string {
  switch (event.type) {
    case 'run':
      return `run ${event.language}\n${quote(event.code)}`
    case 'call':
      return `  #${event.call} call    ${event.tool}(${briefJson(event.input)})`
    case 'result':
      return `  #${event.call} allowed ${event.tool} returned ${briefJson(event.value)}`
    case 'error':
      return `  #${event.call} ${event.error.code === 'TOOL_FAILED' ? 'failed ' : 'denied '} ${event.error.code}: ${event.error.message}`
    case 'ask':
      return `  #${event.call} asks for approval`
    case 'pause':
      results.shift()
      return '  paused'
    case 'resume':
      return [
        '  resumed',
        ...event.decisions.map(({ id, approved }) => `${approved ? 'approved' : 'denied'} ${id}`),
      ].join(', ')
    case 'end': {
      const output = results.shift()?.output
      return `  ended ${event.code ?? 'ok'}, status ${event.exitCode}${output ? `\n${quote(output)}` : ''}\n`
    }
  }
}

/** `sandkeep replay FILE` */
export async function main(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseArgs({
    args,
    options: { json: { type: 'boolean' } },
    allowPositionals: true,
  })
  const [file] = positionals
  if (file === undefined || positionals.length > 1) throw new UsageError('replay takes one FILE.')
  const recording = await readFile(file)
  const events = await timeline(recording)
  let divergence: string | undefined
  const results = await replay(recording).catch((error: unknown) => {
    if (!SandkeepError.isInstance(error) || error.code !== 'REPLAY_DIVERGED') throw error
    divergence = error.message
    return []
  })
  if (flags.json) {
    console.log(toJson({ timeline: events, results, divergence }))
  } else {
    const lines = [
      ...events.map((event) => describe(event, results)),
      divergence ?? 'The replay matches the recording.',
    ]
    console.log(printable(lines.join('\n')))
  }
  return divergence ? 1 : 0
}
