'use strict'
// `require` and `import`, for scripts. ES modules arrive reshaped into functions: see `source/reshape/modules.rs`.

const { run } = native
const {
  IMPORT,
  REQUIRE,
  absolute,
  builtinName,
  builtins,
  parentOf,
  readJson,
  resolve,
  withCode,
} = require('internal/resolve')

const cwd = () => require('process').cwd()
const directoryOf = (file) => (file?.startsWith('/') ? parentOf(file) : cwd())
const isInPackage = (path) => path.includes('/node_modules/')

/** The records of packages' files. They last from run to run, so that a value still belongs to its package's class. */
const packaged = new Map()

/** The records that hold a file. All packages are loaded again once a file has changed, or was left half loaded. */
function recordsFor(path) {
  if (!isInPackage(path)) return (run().modules ??= new Map())
  if (!run().hasCheckedPackages) {
    const isCurrent = (record) => record.module.loaded && record.version === native.versionOf(record.path)
    if (!packaged.values().every(isCurrent)) packaged.clear()
    run().hasCheckedPackages = true
  }
  return packaged
}

/** Runs a module's code, and gives what that returns. */
function evaluate(record, source, prints) {
  const { module, path } = record
  const { wrapper, isModule } = native.compile(path, source, prints)
  if (isModule) module.exports = record.namespace = { __proto__: null }
  if (isModule) Object.defineProperty(record.namespace, Symbol.toStringTag, { value: 'Module' })
  // A package can test for these, to find out what kind of module it is.
  const commonJs =
    isModule && isInPackage(path) ? [] : [module.exports, module.require, module, path, directoryOf(path)]
  const body = wrapper(createLinker(record), ...commonJs)
  return record.checksOnly ? undefined : body.call(isModule ? undefined : module.exports)
}

function createRecord(path, importer) {
  const module = { id: path, filename: path, loaded: false, exports: {} }
  Object.defineProperty(module, 'require', { value: createRequire(path), writable: true })
  return { path, importer, module, version: isInPackage(path) && native.versionOf(path) }
}

/** The record of a module, which is evaluated unless that has been done. It is `pending` while that awaits. */
function load(path, importer) {
  if (!path.startsWith('/')) return { module: { exports: require(path) } }
  const records = recordsFor(path)
  if (records.has(path)) return records.get(path)
  if (path.endsWith('.node'))
    throw withCode(new Error(`${path} is a native addon, which cannot run here`), 'ERR_DLOPEN_FAILED')
  const record = createRecord(path, importer)
  records.set(path, record)
  try {
    if (path.endsWith('.json')) record.module.exports = readJson(path)
    watch(record, path.endsWith('.json') ? undefined : evaluate(record, native.read(path), false))
  } catch (error) {
    records.delete(path)
    throw error
  }
  return record
}

function finish(record) {
  const { namespace } = record
  // As in Node, a namespace lists its names in order.
  for (const name of Object.keys(namespace ?? {}).toSorted()) {
    const descriptor = Object.getOwnPropertyDescriptor(namespace, name)
    delete namespace[name]
    Object.defineProperty(namespace, name, descriptor)
  }
  record.module.loaded = true
  record.pending = undefined
}

/** A module that has not really waited has ended by the time that its function returns. */
function watch(record, result) {
  const [state, reason] = result instanceof Promise ? native.promiseState(result) : []
  if (state === 'rejected') {
    result.catch(() => {})
    throw reason
  }
  if (state === 'pending') record.pending = result.then(() => finish(record))
  else finish(record)
}

/** What `require` gives. Compiled code looks for `__esModule` before it trusts a default export. */
function requiredValue(record) {
  const { namespace } = record
  if (!namespace || !('default' in namespace) || !record.module.loaded) return record.module.exports
  const flag = { __esModule: { value: true, enumerable: true } }
  return (record.required ??= Object.create(null, { ...flag, ...Object.getOwnPropertyDescriptors(namespace) }))
}

function namespaceOf(record) {
  if (record.namespace) return record.namespace
  const { exports } = record.module
  const named = typeof exports === 'string' || record.path?.endsWith('.json') ? {} : exports
  return { __proto__: null, ...named, default: exports }
}

function createRequire(file) {
  const path = `${file}`.startsWith('file://') ? decodeURIComponent(`${file}`.slice('file://'.length)) : file
  const find = (specifier) => resolve(specifier, directoryOf(path), REQUIRE)
  const required = function require(specifier) {
    const record = load(find(specifier))
    if (!record.pending) return requiredValue(record)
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
    const loaded = load(resolve(specifier, directoryOf(record?.path), IMPORT), record)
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
  hasMainFile: () => run().mainModule?.id.startsWith('/') ?? true,
  syntaxError: (message) => new SyntaxError(message),
  print: (value) => require('console').log(value),

  async importDynamically(specifier, referrer) {
    const record = load(resolve(specifier, directoryOf(referrer), IMPORT))
    await record.pending
    return namespaceOf(record)
  },

  /** Runs the program of a `node` command. */
  runMain(path, source, prints, checksOnly) {
    const record = { ...createRecord(path), checksOnly }
    run().mainModule = record.module
    recordsFor(path).set(path, record)
    if (!path.startsWith('/')) {
      for (const name of builtins) if (!(name in globalThis)) require.defineLazily(name, () => require(name))
    }
    return evaluate(record, source, prints)
  },
}
