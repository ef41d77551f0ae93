import type * as OpenTelemetry from '@opentelemetry/api'

/** Where every copy of `@opentelemetry/api` 1.x keeps what an application has registered. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1')

let loaded: typeof OpenTelemetry | null | undefined

/** The API, once the application has registered a tracer provider. Until then spans would go nowhere, so it is not loaded. */
export function telemetry(): typeof OpenTelemetry | undefined {
  if (!(globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace) return undefined
  if (loaded === undefined) {
    try {
      loaded = require('@opentelemetry/api') as typeof OpenTelemetry
    } catch {
      loaded = null
    }
  }
  return loaded ?? undefined
}
