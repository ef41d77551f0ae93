'use strict'
// Finding tools. The catalog is fetched before a script that mentions these starts, so that `await` is optional.

const MAX_MATCHES = 20

/** Gives `use`'s answer, or a promise of it if the catalog has yet to be fetched. */
function withEntries(query, use) {
  const read = () =>
    native.entries(query)?.map(([name, description, declaration]) => ({ name, description, declaration }))
  const entries = read()
  return entries ? use(entries) : new Promise((resolve) => native.fetch(resolve)).then(() => use(read()))
}

/** The text that an argument holds, also when it is given in the form that tools take. */
function textOf(argument) {
  const text = typeof argument === 'object' && argument !== null ? Object.values(argument)[0] : argument
  return String(text ?? '').toWellFormed()
}

const spelling = (name) => name.replaceAll('/', '.').replace(/[^\p{ID_Continue}$.]/gu, '_')

exports.listTools = function listTools(namespace) {
  const prefix = spelling(textOf(namespace).replace(/[./*]+$/, ''))
  const isWanted = ({ name }) => prefix === '' || `${spelling(name)}.`.startsWith(`${prefix}.`)
  return withEntries(undefined, (entries) =>
    entries.filter(isWanted).map(({ name, description }) => ({ name, description })),
  )
}

exports.searchTools = function searchTools(query) {
  return withEntries(textOf(query), (entries) => entries.slice(0, MAX_MATCHES))
}

exports.describeTool = function describeTool(tool) {
  const { at, failure, pathOf } = require('internal/tools')
  const wanted = pathOf(tool) ?? textOf(tool)
  const name = pathOf(at(wanted.replace(/^tools\./, '')))
  const frames = native.captureFrames()
  return withEntries(undefined, (entries) => {
    const exact = entries.filter((entry) => entry.name === name || entry.name === wanted)
    const found =
      exact.length > 0 ? exact : entries.filter((entry) => spelling(entry.name).startsWith(`${spelling(name)}.`))
    if (found.length > 0) return found.map((entry) => entry.declaration).join('\n')
    const near = native
      .entries(wanted)
      .slice(0, 5)
      .map(([other]) => other)
    const advice = near.length > 0 ? `Did you mean ${near.join(', ')}?` : 'listTools() shows them all.'
    throw failure(wanted, 'UNKNOWN_TOOL', `There is no tool named ${wanted}. ${advice}`, frames)
  })
}
