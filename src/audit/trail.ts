import { newId } from '../ids'
import { Audit } from './audit'
import type { AuditListener } from './events'
import { mergeMetadata, type Metadata } from './metadata'
import { telemetry } from './telemetry'

/** What a sandbox's options say about its audit trail. */
interface TrailOptions {
  onEvent?: AuditListener | undefined
  metadata?: Metadata | undefined
}

/** Who hears a sandbox's events, and what those have in common. */
export class Trail {
  readonly sandboxId: string = newId()
  readonly parentId: string | undefined
  readonly conversationId: string | undefined
  readonly listeners: readonly AuditListener[]
  readonly metadata: Metadata | undefined
  /** Shared with forks and delegates. */
  readonly counter: { sequence: number }
  #audit: Audit | undefined

  /** The listeners of `parent`, if there is one, hear this trail too. */
  constructor(options: TrailOptions, parentId: string | undefined, conversationId: string | undefined, parent?: Trail) {
    const [{ onEvent, metadata }, inherited] = [options, parent?.listeners ?? []]
    this.parentId = parentId
    this.conversationId = conversationId
    this.listeners = onEvent && !inherited.includes(onEvent) ? [...inherited, onEvent] : inherited
    this.metadata = mergeMetadata(parent?.metadata, metadata)
    this.counter = parent?.counter ?? { sequence: 0 }
  }

  /** The trail of a fork or a delegate. */
  child(options: TrailOptions = {}): Trail {
    return new Trail(options, this.sandboxId, this.conversationId, this)
  }

  /** Where to report; undefined while there is neither a listener nor a tracer. */
  get audit(): Audit | undefined {
    return this.listeners.length > 0 || telemetry() ? (this.#audit ??= new Audit(this)) : undefined
  }
}
