// How the worker calls from one module into the other. To Rust every call is synchronous.

type Exported = (...values: never[]) => unknown

/** One of the two ways to make those calls. */
export interface Calling {
  /** Calls a module's export, and hands on how it ended. */
  call<Result>(
    exported: Exported,
    values: unknown[],
    onReturn: (value: unknown) => Result,
    onThrow: (error: unknown) => Result,
  ): Result | Promise<Result>
  /** Makes an import of a function that gives what `call` gives, or that waits. */
  toImport(imported: (...values: never[]) => unknown): unknown
  /** Whether the export that is called has only what its caller has left of the stack. */
  sharesStack: boolean
}

/** Plain calls. */
export const direct: Calling = {
  call(exported, values, onReturn, onThrow) {
    let value: unknown
    try {
      value = Reflect.apply(exported, undefined, values)
    } catch (error) {
      return onThrow(error)
    }
    return onReturn(value)
  },
  toImport: (imported) => imported,
  sharesStack: true,
}

interface PromiseIntegration {
  Suspending: new (imported: unknown) => unknown
  promising(exported: Exported): (...values: unknown[]) => Promise<unknown>
}

const integration = WebAssembly as unknown as PromiseIntegration

/** Whether the engine has JavaScript Promise Integration, with which an import can wait for the event loop. */
export const canSuspend = typeof integration.Suspending === 'function'

const promised = new WeakMap<Exported, (...values: unknown[]) => Promise<unknown>>()

/** Calls that can be suspended. Each has a stack of its own. */
export const suspending: Calling = {
  call(exported, values, onReturn, onThrow) {
    let start = promised.get(exported)
    if (!start) promised.set(exported, (start = integration.promising(exported)))
    return start(...values).then(onReturn, onThrow)
  },
  toImport: (imported) => new integration.Suspending(imported),
  sharesStack: false,
}
