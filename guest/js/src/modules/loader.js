'use strict'
// `require` and `import`, for scripts. ES modules arrive reshaped into functions: see `source/reshape/modules.rs`.

const { builtins, run } = native

const NO_NETWORK = 'There is no network here: call a tool. listTools() shows them.'
const NO_PROCESSES = "There are no processes here. Use: const { stdout, stderr, exitCode } = await shell('…')"
const INSTEAD = [
  [/^(child_process|execa|shelljs|zx)$/, NO_PROCESSES],
  [/^(https?2?|net|tls|dns|dgram|axios|node-fetch|undici|got|request|ws|superagent)(\/|$)/, NO_NETWORK],
  [/^(csv-|papaparse$|fast-csv$)/, 'Use the global csv: csv.parse(text) and csv.stringify(rows).'],
  [/^(moment|dayjs|date-fns|luxon)/, 'Use Date and Intl.DateTimeFormat, which knows the time zones.'],
  [/^(lodash|underscore|ramda)/, 'Use built-ins such as Object.groupBy, toSorted, Set and structuredClone.'],
  [/^(uuid|nanoid)$/, 'Use crypto.randomUUID().'],
]

const cwd = () => require('process').cwd()
const directoryOf = (file) => (file?.startsWith('/') ? file.slice(0, file.lastIndexOf('/')) || '/' : cwd())
const absolute = (directory, path) => (path.startsWith('/') ? path : `${directory.replace(/\/$/, '')}/${path}`)
const withCode = (error, code) => Object.assign(error, { code })

function builtinName(specifier) {
  const name = specifier.replace(/^node:/, '')
  return builtins.includes(name) ? name : undefined
}

/** The name of a built-in module, or the absolute path of a file. */
function resolve(specifier, directory, code) {
  if (typeof specifier !== 'string')
    throw withCode(new TypeError('A module is named by a string'), 'ERR_INVALID_ARG_TYPE')
  const path = specifier.startsWith('file://') ? decodeURIComponent(specifier.slice('file://'.length)) : specifier
  const isFile = /^(\.\.?(\/|$)|\/)/.test(path)
  const found = isFile ? native.findFile(absolute(directory, path)) : builtinName(path)
  if (found !== undefined) return found
  let advice = `There is no such file from ${directory}.`
  if (!isFile) {
    advice = INSTEAD.find(([pattern]) => pattern.test(path.replace(/^node:/, '')))?.[1]
    if (native.findFile(absolute(directory, path))) advice ??= `For the file, write './${path}'.`
    advice ??= `There are no npm packages here. The built-in modules are ${builtins.toSorted().join(', ')}.`
  }
  throw withCode(new Error(`Cannot find module '${specifier}'. ${advice}`), code)
}

/** Runs a module's code, and gives what that returns. */
function evaluate(record, source, prints) {
  const { module, path } = record
  const { wrapper, isModule } = native.compile(path, source, prints)
  if (isModule) module.exports = record.namespace = { __proto__: null }
  if (isModule) Object.defineProperty(record.namespace, Symbol.toStringTag, { value: 'Module' })
  const body = wrapper(createLinker(record), module.exports, createRequire(path), module, path, directoryOf(path))
  return record.checksOnly ? undefined : body.call(isModule ? undefined : module.exports)
}

const createRecord = (path, importer) => ({ path, importer, module: { id: path, filename: path, exports: {} } })

/** The record of a module, which is evaluated unless this run has done so. It is `pending` while that awaits. */
function load(path, importer) {
  if (!path.startsWith('/')) return { module: { exports: require(path) } }
  const records = (run().modules ??= new Map())
  if (records.has(path)) return records.get(path)
  const record = createRecord(path, importer)
  records.set(path, record)
  try {
    if (path.endsWith('.json')) record.module.exports = parseJson(path)
    else watch(record, evaluate(record, native.read(path), false))
  } catch (error) {
    records.delete(path)
    throw error
  }
  return record
}

function parseJson(path) {
  try {
    return JSON.parse(native.read(path))
  } catch (error) {
    error.message = `${path}: ${error.message}`
    throw error
  }
}

/** A module that has not really waited has ended by the time that its function returns. */
function watch(record, result) {
  if (!(result instanceof Promise)) return
  const [state, reason] = native.promiseState(result)
  if (state === 'pending') record.pending = result.then(() => (record.pending = undefined))
  if (state !== 'rejected') return
  result.catch(() => {})
  throw reason
}

function namespaceOf(record) {
  if (record.namespace) return record.namespace
  const { exports } = record.module
  const named = typeof exports === 'string' || record.path?.endsWith('.json') ? {} : exports
  return { __proto__: null, ...named, default: exports }
}

function createRequire(file) {
  const path = file === undefined ? undefined : decodeURIComponent(String(file).replace(/^file:\/\//, ''))
  const find = (specifier) => resolve(specifier, directoryOf(path), 'MODULE_NOT_FOUND')
  const required = function require(specifier) {
    const record = load(find(specifier))
    if (!record.pending) return record.module.exports
    const message = `${specifier} has a top-level await. Load it with: await import('${specifier}')`
    throw withCode(new Error(message), 'ERR_REQUIRE_ASYNC_MODULE')
  }
  required.resolve = find
  return Object.defineProperty(required, 'main', { get: () => run().mainModule ?? scriptModule })
}

/** What the code of a module sees as `$sandkeep`. A run's script has no record. */
function createLinker(record) {
  const found = new Map()
  function dependency(specifier) {
    if (found.has(specifier)) return found.get(specifier)
    const loaded = load(resolve(specifier, directoryOf(record?.path), 'ERR_MODULE_NOT_FOUND'), record)
    if (record) found.set(specifier, loaded)
    return loaded
  }
  const exportAs = (name, get) =>
    Object.defineProperty(record.namespace, name, { get, enumerable: true, configurable: true })
  const linker = {
    imports: { __proto__: null },
    export: exportAs,
    load(specifier) {
      const loaded = dependency(specifier)
      // In a cycle, to wait for an importer would be to wait for oneself.
      for (let other = record; other; other = other.importer) if (other === loaded) return undefined
      return loaded.pending
    },
    binding(specifier, name) {
      const loaded = dependency(specifier)
      const { namespace, module } = loaded
      if (name === null || (name === 'default' && !namespace)) {
        const value = name === null ? namespaceOf(loaded) : module.exports
        return { get: () => value }
      }
      if (name in Object(module.exports)) return { get: () => module.exports[name], isLive: namespace !== undefined }
      throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${name}'`)
    },
    pick: (specifier, name) => linker.binding(specifier, name).get(),
    link(specifier, name, local) {
      let get
      Object.defineProperty(linker.imports, local, { get: () => (get ??= linker.binding(specifier, name).get)() })
    },
    exportAll(specifier) {
      const namespace = namespaceOf(dependency(specifier))
      for (const name in namespace)
        if (name !== 'default' && !(name in record.namespace)) exportAs(name, () => namespace[name])
    },
    get meta() {
      const filename = absolute(cwd(), record?.path ?? native.scriptFile)
      const main = !record || record.module === run().mainModule
      return { url: `file://${encodeURI(filename)}`, filename, dirname: directoryOf(filename), main }
    },
  }
  return linker
}

const scriptModule = { id: '.', exports: {} }

module.exports = {
  require: createRequire(),
  module: scriptModule,
  exports: scriptModule.exports,
  get __filename() {
    return absolute(cwd(), native.scriptFile)
  },
  get __dirname() {
    return cwd()
  },
  Module: { createRequire, builtinModules: [...builtins], isBuiltin: (name) => builtinName(name) !== undefined },
  scriptLinker: createLinker(),
  builtin: (specifier) => builtinName(specifier) && require(builtinName(specifier)),
  syntaxError: (message) => new SyntaxError(message),
  print: (value) => require('console').log(value),

  async importDynamically(specifier, referrer) {
    const record = load(resolve(specifier, directoryOf(referrer), 'ERR_MODULE_NOT_FOUND'))
    await record.pending
    return namespaceOf(record)
  },

  /** Runs the program of a `node` command. */
  runMain(path, source, prints, checksOnly) {
    const record = { ...createRecord(path), checksOnly }
    run().mainModule = record.module
    run().modules = new Map([[path, record]])
    if (!path.startsWith('/')) {
      for (const name of builtins) if (!(name in globalThis)) require.defineLazily(name, () => require(name))
    }
    return evaluate(record, source, prints)
  },
}
