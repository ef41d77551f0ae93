const MARKER = Symbol.for('sandkeep.error')

/** Why the API refused. A script's own failure is never thrown: it is in the run's result. */
export type SandkeepErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_TOKEN'
  | 'EXPIRED_TOKEN'
  | 'UNTRUSTED_TOKEN'
  | 'REVOKED_TOKEN'
  | 'INVALID_SNAPSHOT'
  | 'INVALID_RECORDING'
  | 'REPLAY_DIVERGED'
  | 'INVALID_STATE'
  | 'STORE_REQUIRED'
  | 'DISPOSED'
  | 'STORE_FAILED'
  | 'CONVERSATION_BUSY'
  | 'UNSUPPORTED_PLATFORM'
  | 'INTERNAL'

/** Thrown when the API is misused, or given something that it cannot accept. */
export class SandkeepError extends Error {
  override readonly name = 'SandkeepError'
  /** Stable across releases. */
  readonly code: SandkeepErrorCode

  static {
    // Node prints an uncaught error under the name of its class, which the bundle shortens.
    Object.defineProperty(this, 'name', { value: 'SandkeepError' })
  }

  constructor(code: SandkeepErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
    Object.defineProperty(this, MARKER, { value: true })
  }

  /** Like `instanceof`, but also true for an error from another copy of the package. */
  static isInstance(value: unknown): value is SandkeepError {
    return typeof value === 'object' && value !== null && MARKER in value
  }
}

/** The error for an option or argument that is unknown or malformed. */
export function invalidOption(message: string): SandkeepError {
  return new SandkeepError('INVALID_OPTION', message)
}
