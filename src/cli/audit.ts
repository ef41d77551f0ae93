import { once } from 'node:events'
import { parseArgs } from 'node:util'
import type { GapEvent } from '../audit/chain'
import { decodeValue, readAuditLog, type AuditEvent, type Verification } from '../core'
import { briefJson, originText, printable, toJson, UsageError } from './setup'

const FLAGS = {
  head: { type: 'string' },
  previous: { type: 'string' },
  json: { type: 'boolean' },
  quiet: { type: 'boolean' },
} as const

/** The parts that are there, with a space between them. */
const words = (...parts: unknown[]): string => parts.filter(Boolean).join(' ')

/** What happened, in a few words. `redact` may have left out or replaced any field. */
function summary(event: AuditEvent | GapEvent): string {
  switch (event.type) {
    case 'run.start':
      return words(event.resumed ? 'resumed' : 'run', event.language, briefJson(event.code))
    case 'run.end':
      return words('ended', event.status, event.code)
    case 'run.refused':
      return words('run refused', event.code, event.message)
    case 'call.decision':
      return words(event.decision, `${event.tool}(${briefJson(event.input)})`, event.code, event.message)
    case 'call.approval':
      return words(
        event.approved ? 'approved' : 'refused',
        `${event.tool}(${briefJson(event.input)})`,
        event.edited && 'as edited',
        event.aborted && 'by an abort',
        event.by && `by ${event.by}`,
        event.reason && briefJson(event.reason),
      )
    case 'call.result':
      if (event.status === 'ok') return words(event.tool, 'returned', briefJson(event.output))
      return words(event.tool, 'failed', briefJson(event.message), event.released && 'and released its budget')
    case 'label.added':
      return words('label', originText(event))
    case 'file.write':
      return words('file', event.operation, event.path)
    case 'limit.hit':
      return words('limit', event.code)
    case 'log.gap':
      return 'GAP'
    default:
      return briefJson(event)
  }
}

function describe(event: AuditEvent, line: number): string {
  const time = new Date(event.timestamp).toJSON()
  const owner = words(event.conversationId ?? event.sandboxId, event.metadata && briefJson(event.metadata))
  const what = 'withheld' in event ? `${event.type} (withheld)` : summary(event)
  // A script chooses names and messages, and must not be able to start a line of its own.
  return words(line, time, owner && `[${owner}]`, what).replaceAll('\n', '\\n')
}

function conclusion(verification: Verification): string {
  if (verification.valid) return `The log is valid: ${verification.lines} lines, head ${verification.head}.`
  const { line, reason, gaps } = verification
  if (!gaps) return `The log is broken at line ${line}: ${reason}.`
  return [...gaps.map((gap) => `Gap at line ${gap.line}: ${gap.reason}.`), 'All other lines are intact.'].join('\n')
}

async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${printable(text)}\n`)) await once(process.stdout, 'drain')
}

/** `sandkeep audit FILE` */
export async function main(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true })
  const [file] = positionals
  if (file === undefined || positionals.length > 1) throw new UsageError('audit takes one FILE.')
  // Not a flag, which other users of the machine could read.
  const key = process.env.SANDKEEP_AUDIT_KEY

  async function show(json: string, line: number): Promise<void> {
    const event = decodeValue(json) as AuditEvent
    await print(flags.json ? toJson(event) : describe(event, line))
  }

  const options = { head: flags.head, previous: flags.previous, ...(key !== undefined && { key }) }
  const verification = await readAuditLog(file, options, flags.quiet ? undefined : show)
  await print(flags.json ? toJson(verification) : conclusion(verification))
  if (!verification.valid && verification.line === 1 && key === undefined) {
    console.error('If the log was written with a key, put that in SANDKEEP_AUDIT_KEY.')
  }
  return verification.valid ? 0 : 1
}
