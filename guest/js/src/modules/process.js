'use strict'
// `process` and `performance`. The objects last, but whatever a script sets on them is kept by its run.

const { run } = native

/** The methods of an event emitter, whose listeners end with the run. */
function emitter(name) {
  const listeners = (event) => ((run()[`${name} listeners`] ??= { __proto__: null })[event] ??= [])
  function add(event, listener, once) {
    listeners(event).push({ listener, once })
    if (name === 'process') listen()
  }
  const methods = {
    on(event, listener) {
      add(event, listener, false)
      return this
    },
    once(event, listener) {
      add(event, listener, true)
      return this
    },
    off(event, listener) {
      const index = listeners(event).findLastIndex((entry) => entry.listener === listener)
      if (index !== -1) listeners(event).splice(index, 1)
      return this
    },
    removeAllListeners(event) {
      if (event === undefined) delete run()[`${name} listeners`]
      else listeners(event).length = 0
      return this
    },
    listenerCount: (event) => listeners(event).length,
    emit(event, ...values) {
      const entries = [...listeners(event)]
      for (const { listener, once } of entries) {
        if (once) methods.off(event, listener)
        listener.apply(this, values)
      }
      return entries.length > 0
    },
  }
  return { ...methods, addListener: methods.on, removeListener: methods.off }
}

/** Leaves the two functions that the event loop calls. */
function listen() {
  const state = run()
  state.onUncaught ??= (error, promise) =>
    Number((promise && process.emit('unhandledRejection', error, promise)) || process.emit('uncaughtException', error))
  state.onExit ??= () => {
    if (!state.isExiting) {
      state.isExiting = true
      process.emit('exit', state.exitCode ?? 0)
    }
    return state.exitCode ?? 0
  }
  return state
}

function invalidArgument(message) {
  return Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_TYPE' })
}

function output(name, fd) {
  return {
    ...emitter(name),
    fd,
    isTTY: undefined,
    writable: true,
    write(chunk, encoding, callback = encoding) {
      if (typeof chunk !== 'string' && !(chunk instanceof Uint8Array)) {
        throw invalidArgument(
          `The "chunk" argument must be a string, a Buffer or a Uint8Array. Received ${typeof chunk}`,
        )
      }
      const isEncoded = typeof chunk === 'string' && typeof encoding === 'string'
      native.write(fd, isEncoded ? require('buffer').Buffer.from(chunk, encoding) : chunk)
      if (typeof callback === 'function') process.nextTick(callback)
      return true
    },
    end(...values) {
      const callback = typeof values.at(-1) === 'function' ? values.pop() : undefined
      this.write(values[0] ?? '', values[1], callback)
      return this
    },
    cork() {},
    uncork() {},
  }
}

/** `process.env`, which turns each value into a string, and tells `Date` of a change of `TZ`. */
function environment(variables) {
  const changed = (name) => {
    if (name === 'TZ') native.setZone(`${variables.TZ ?? ''}`)
    return true
  }
  changed('TZ')
  return new Proxy(variables, {
    __proto__: null,
    set: (_, name, value) => Reflect.set(variables, name, `${value}`) && changed(name),
    deleteProperty: (_, name) => delete variables[name] && changed(name),
  })
}

/** When the clocks were first read. That cannot be known at build time. */
let origin

function now() {
  const monotonicMs = native.monotonicMs()
  origin ??= { monotonicMs, timeMs: Date.now() }
  return monotonicMs - origin.monotonicMs
}

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = native.monotonicMs() * 1e6 - seconds * 1e9 - nanoseconds
  return [Math.floor(elapsed / 1e9), elapsed % 1e9]
}
hrtime.bigint = () => BigInt(native.monotonicMs()) * 1_000_000n

const process = {
  ...emitter('process'),
  [Symbol.toStringTag]: 'process',
  title: 'node',
  argv0: 'node',
  execPath: '/usr/bin/node',
  execArgv: [],
  platform: 'linux',
  arch: 'wasm32',
  pid: 1,
  version: `v${native.version}`,
  versions: { node: native.version },
  stdout: output('stdout', 1),
  stderr: output('stderr', 2),
  hrtime,
  uptime: () => now() / 1000,
  cwd: () => (run().cwd ??= native.cwd()),
  chdir(path) {
    run().cwd = native.directory(process.cwd(), String(path))
  },
  get stdin() {
    return (run().stdin ??= require('internal/stdin-stream').create())
  },
  get env() {
    return (run().env ??= environment(native.environment()))
  },
  set env(variables) {
    run().env = environment(variables)
  },
  get argv() {
    return (run().argv ??= [process.execPath, ...native.arguments()])
  },
  set argv(values) {
    run().argv = values
  },
  get exitCode() {
    return run().exitCode
  },
  set exitCode(code) {
    if (code !== undefined && code !== null && !Number.isInteger(Number(code))) {
      throw invalidArgument(`The "code" argument must be an integer. Received ${code}`)
    }
    listen().exitCode = code === undefined || code === null ? undefined : Number(code) | 0
  },
  exit(code) {
    if (code !== undefined) process.exitCode = code
    native.exit(listen().onExit())
  },
  nextTick(callback, ...values) {
    if (typeof callback !== 'function') throw invalidArgument('The "callback" argument must be of type function')
    native.nextTick(() => callback(...values))
  },
  emitWarning(warning, type) {
    const name = warning instanceof Error ? warning.name : (type?.type ?? type ?? 'Warning')
    native.write(2, `${name}: ${warning?.message ?? warning}\n`)
  },
  getBuiltinModule: (name) => require('internal/loader').builtin(name),
}

const entries = () => (run().performanceEntries ??= [])

function record(entry) {
  entries().push(entry)
  return entry
}

function timeOf(mark) {
  if (typeof mark !== 'string') return mark
  const entry = entries().findLast(({ name, entryType }) => name === mark && entryType === 'mark')
  if (!entry) throw new SyntaxError(`The "${mark}" performance mark has not been set`)
  return entry.startTime
}

const clear = (type) => (wanted) => {
  run().performanceEntries = entries().filter(({ name, entryType }) => entryType !== type || name !== (wanted ?? name))
}

const performance = {
  now,
  get timeOrigin() {
    now()
    return origin.timeMs
  },
  mark: (name, { startTime = now(), detail = null } = {}) =>
    record({ name, entryType: 'mark', startTime, duration: 0, detail }),
  measure(name, from, to) {
    const { start = 0, end = now(), detail = null } = typeof from === 'object' ? from : { start: from, end: to }
    return record({
      name,
      entryType: 'measure',
      startTime: timeOf(start),
      duration: timeOf(end) - timeOf(start),
      detail,
    })
  },
  getEntries: () => [...entries()],
  getEntriesByName: (name) => entries().filter((entry) => entry.name === name),
  getEntriesByType: (type) => entries().filter((entry) => entry.entryType === type),
  clearMarks: clear('mark'),
  clearMeasures: clear('measure'),
}

/** What `TZ` says, or the empty text for UTC. */
const localZoneName = () => (native.followsTz() && process.env.TZ) || ''

module.exports = { process, performance, localZoneName }
