'use strict'
// Which module a specifier means, by Node's rules: https://nodejs.org/api/packages.html

const { builtins, run } = native

/** The modules that Node has of its own, whether or not they are here. No package replaces one. */
const NODES_OWN = new Set(
  `assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs
  http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
  string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib`.split(/\s+/),
)

const NO_NETWORK = 'There is no network here: call a tool. listTools() shows them.'
const NO_PROCESSES = "There are no processes here. Use: const { stdout, stderr, exitCode } = await shell('…')"
const INSTEAD = [
  [/^(child_process|execa|shelljs|zx)$/, NO_PROCESSES],
  [/^(https?2?|net|tls|dns|dgram|axios|node-fetch|undici|got|request|ws|superagent)(\/|$)/, NO_NETWORK],
  [/^(csv-|papaparse$|fast-csv$)/, 'Use the global csv: csv.parse(text) and csv.stringify(rows).'],
  [/^(better-sqlite3|sqlite3|sql\.js)$/, "Use: const { DatabaseSync } = require('node:sqlite')"],
  [/^(exceljs|node-xlsx|read-excel-file|xlsx-)/, "Use require('xlsx'), which has the common calls of SheetJS."],
  [/^(moment|dayjs|date-fns|luxon)/, 'Use Date and Intl.DateTimeFormat, which knows the time zones.'],
  [/^(lodash|underscore|ramda)/, 'Use built-ins such as Object.groupBy, toSorted, Set and structuredClone.'],
  [/^(uuid|nanoid)$/, 'Use crypto.randomUUID().'],
]

/** The two ways of loading: which conditions of `exports` fit, and the code of a module that is not found. */
const REQUIRE = { conditions: ['require', 'node', 'module-sync', 'default'], missing: 'MODULE_NOT_FOUND' }
const IMPORT = { conditions: ['import', 'node', 'module-sync', 'default'], missing: 'ERR_MODULE_NOT_FOUND' }

const withCode = (error, code) => Object.assign(error, { code })
const absolute = (directory, path) => (path.startsWith('/') ? path : `${directory.replace(/\/$/, '')}/${path}`)
const parentOf = (path) => path.slice(0, path.lastIndexOf('/')) || '/'

function builtinName(specifier) {
  const name = specifier.replace(/^node:/, '')
  return builtins.includes(name) ? name : undefined
}

function readJson(path) {
  try {
    return JSON.parse(native.read(path))
  } catch (error) {
    error.message = `${path}: ${error.message}`
    throw error
  }
}

/** A folder's package.json, if it has one. */
function manifestOf(folder) {
  const path = absolute(folder, 'package.json')
  const manifests = (run().manifests ??= new Map())
  if (!manifests.has(path) && native.kindOf(path) === 'file') manifests.set(path, Object(readJson(path)))
  return manifests.get(path)
}

function* foldersUpFrom(directory) {
  for (; directory !== '/'; directory = parentOf(directory)) yield directory
  yield '/'
}

/** The package that a directory is in. */
function scopeOf(directory) {
  for (const folder of foldersUpFrom(directory)) {
    if (folder.endsWith('/node_modules')) break
    const manifest = manifestOf(folder)
    if (manifest) return { folder, manifest }
  }
}

/** The file at a path, with or without its ending, or else the main file of the folder there. */
function findPath(path) {
  const index = (folder) => native.findFile(`${folder}/index.js`) ?? native.findFile(`${folder}/index`)
  const file = path.endsWith('/') ? undefined : native.findFile(path)
  if (file !== undefined) return file
  const main = manifestOf(path)?.main
  const mainFile = typeof main === 'string' && (native.findFile(`${path}/${main}`) ?? index(`${path}/${main}`))
  return mainFile || index(path)
}

/** What a value of `exports` or `imports` leads to: a text, null if it is closed, or undefined if nothing fits. */
function pickTarget(target, conditions) {
  if (typeof target === 'string' || target === null) return target
  if (Array.isArray(target)) return target.map((each) => pickTarget(each, conditions)).find(Boolean)
  for (const [condition, inner] of Object.entries(Object(target))) {
    const picked = conditions.includes(condition) ? pickTarget(inner, conditions) : undefined
    if (picked !== undefined) return picked
  }
}

/** Looks a name up in `exports` or `imports`. Of the keys with a `*` that fit, the longest beginning wins. */
function lookUp(map, name, conditions) {
  if (Object.hasOwn(map, name)) return pickTarget(map[name], conditions)
  const fitting = Object.keys(map)
    .map((key) => key.split('*'))
    .filter((parts) => parts.length === 2 && name.length > parts.join('').length)
    .filter(([start, end]) => name.startsWith(start) && name.endsWith(end))
    .toSorted((a, b) => b[0].length - a[0].length || b[1].length - a[1].length)
  if (fitting.length === 0) return undefined
  const [start, end] = fitting[0]
  const filled = name.slice(start.length, name.length - end.length)
  return pickTarget(map[`${start}*${end}`], conditions)?.replaceAll('*', () => filled)
}

function findTarget(folder, target) {
  if (!target.startsWith('./') || /\/(\.\.?|node_modules)(\/|$)/.test(target)) {
    const message = `Invalid target '${target}' in ${folder}/package.json: it must be a file of that package`
    throw withCode(new Error(message), 'ERR_INVALID_PACKAGE_TARGET')
  }
  return native.findFile(absolute(folder, target))
}

function findExport(folder, exported, subpath, way) {
  const hasSubpaths = Object.keys(Object(exported))[0]?.startsWith('.')
  const target = lookUp(hasSubpaths ? exported : { '.': exported }, subpath, way.conditions)
  if (target) return findTarget(folder, target)
  const message = `Package subpath '${subpath}' is not defined by "exports" in ${folder}/package.json`
  throw withCode(new Error(message), 'ERR_PACKAGE_PATH_NOT_EXPORTED')
}

/** A `#name` of the package that a directory is in. */
function findImport(specifier, directory, way) {
  const scope = scopeOf(directory)
  const target = lookUp(Object(scope?.manifest.imports), specifier, way.conditions)
  if (target) return /^[./#]/.test(target) ? findTarget(scope.folder, target) : resolve(target, scope.folder, way)
  const message = `Package import specifier "${specifier}" is not defined in the package.json of ${directory}`
  throw withCode(new TypeError(message), 'ERR_PACKAGE_IMPORT_NOT_DEFINED')
}

const packageNameOf = (specifier) => /^(@[^/]*\/)?[^/]*/.exec(specifier)[0]

function findInPackages(specifier, directory, way) {
  const name = packageNameOf(specifier)
  const subpath = `.${specifier.slice(name.length)}`
  const scope = scopeOf(directory)
  if (scope?.manifest.name === name && scope.manifest.exports != null) {
    return findExport(scope.folder, scope.manifest.exports, subpath, way)
  }
  for (const folder of foldersUpFrom(directory)) {
    const packages = absolute(folder, 'node_modules')
    if (native.kindOf(packages) !== 'directory') continue
    const exported = manifestOf(`${packages}/${name}`)?.exports
    if (exported != null) return findExport(`${packages}/${name}`, exported, subpath, way)
    const found = findPath(`${packages}/${specifier}`)
    if (found !== undefined) return found
  }
}

function findBare(specifier, directory, way) {
  if (specifier.startsWith('#')) return findImport(specifier, directory, way)
  // A slash at the end, as in `buffer/`, asks for the package.
  const isNodes = NODES_OWN.has(specifier) || (NODES_OWN.has(packageNameOf(specifier)) && builtinName(specifier))
  if (isNodes || specifier.startsWith('node:') || specifier === '') return builtinName(specifier)
  return findInPackages(specifier, directory, way) ?? builtinName(specifier)
}

function adviceFor(specifier, directory) {
  const name = packageNameOf(specifier)
  const homes = [...foldersUpFrom(directory)].map((folder) => absolute(folder, `node_modules/${name}`))
  const installed = name !== '' && homes.find((home) => native.kindOf(home) === 'directory')
  if (installed && !NODES_OWN.has(name)) return `The package in ${installed} has no such file.`
  const instead = INSTEAD.find(([pattern]) => pattern.test(specifier.replace(/^node:/, '')))
  if (instead) return instead[1]
  if (findPath(absolute(directory, specifier))) return `For the file, write './${specifier}'.`
  const others = `The built-in modules are ${builtins.toSorted().join(', ')}.`
  return `No node_modules folder here has it, and npm packages cannot be installed. ${others}`
}

/** The name of a built-in module, or the absolute path of a file. `way` is `REQUIRE` or `IMPORT`. */
function resolve(specifier, directory, way) {
  if (typeof specifier !== 'string')
    throw withCode(new TypeError('A module is named by a string'), 'ERR_INVALID_ARG_TYPE')
  const path = specifier.startsWith('file://') ? decodeURIComponent(specifier.slice('file://'.length)) : specifier
  const isFile = /^(\.\.?(\/|$)|\/)/.test(path)
  const found = isFile ? findPath(absolute(directory, path)) : findBare(path, directory, way)
  if (found !== undefined) return found
  const advice = isFile ? `There is no such file from ${directory}.` : adviceFor(path, directory)
  throw withCode(new Error(`Cannot find module '${specifier}'. ${advice}`), way.missing)
}

module.exports = { IMPORT, REQUIRE, absolute, builtinName, builtins, parentOf, readJson, resolve, withCode }
