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

/** A span in progress. */
export interface Span {
  /** Starts a span inside this one. */
  child(name: string, attributes: Attributes): Span | undefined
  /** Runs `work` with this span as the active one. */
  within<T>(work: () => T): T
  end(attributes: Attributes, errorType?: string): void
}

type Attributes = Record<string, string | number | boolean | undefined>

/** A tracer's failure must not become the run's. */
function quietly<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}

function start(name: string, attributes: Attributes, parent?: OpenTelemetry.Span): Span | undefined {
  const api = telemetry()
  if (!api) return undefined
  const inside = (span?: OpenTelemetry.Span): OpenTelemetry.Context =>
    span ? api.trace.setSpan(api.context.active(), span) : api.context.active()
  const span = quietly(() => api.trace.getTracer('sandkeep').startSpan(name, { attributes }, inside(parent)))
  if (!span) return undefined
  return {
    child: (childName, childAttributes) => start(childName, childAttributes, span),
    within: (work) => api.context.with(inside(span), work),
    end: (finalAttributes, errorType) =>
      quietly(() => {
        span.setAttributes({ ...finalAttributes, 'error.type': errorType })
        if (errorType) span.setStatus({ code: api.SpanStatusCode.ERROR })
        span.end()
      }),
  }
}

/** Starts a span inside the active one, if OpenTelemetry is in use. */
export function startSpan(name: string, attributes: Attributes): Span | undefined {
  return start(name, attributes)
}
