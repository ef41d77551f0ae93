import type * as OpenTelemetry from '@opentelemetry/api'
import { telemetry } from './telemetry'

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
