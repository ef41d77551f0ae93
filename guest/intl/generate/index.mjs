// Makes data/tables.bin by asking Node 24's Intl how it formats things. The facts are CLDR's: see ../LICENSE-UNICODE.
//
//   node guest/intl/generate/index.mjs             all tables; needs /usr/share/zoneinfo/tzdata.zi for the zones' names
//   node guest/intl/generate/index.mjs KIND...     only these kinds, such as `numbers`
//   node guest/intl/generate/index.mjs --show NAME  prints a table, such as `en/dates`

import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { dateFields, dates } from './dates.mjs'
import { LANGUAGES, LOCALES } from './languages.mjs'
import { currencies, currencyDigits, currencyNames, numbers, units } from './numbers.mjs'
import { tabulate } from './probing.mjs'
import { displayNames, phrases } from './words.mjs'
import { zoneTables } from './zones.mjs'

const ARCHIVE = new URL('../data/tables.bin', import.meta.url)

function readArchive() {
  const entries = new Map()
  for (let rest = existsSync(ARCHIVE) ? readFileSync(ARCHIVE) : []; rest.length > 0;) {
    const start = rest.indexOf('\n') + 5
    const end = start + rest.readUInt32LE(start - 4)
    entries.set(rest.toString('utf8', 0, start - 5), inflateRawSync(rest.subarray(start, end)).toString())
    rest = rest.subarray(end)
  }
  return entries
}

function writeArchive(entries) {
  const blocks = [...entries.keys()].sort().flatMap((name) => {
    const content = deflateRawSync(entries.get(name), { level: 9 })
    return [Buffer.from(`${name}\n`), Buffer.from(Uint32Array.of(content.length).buffer), content]
  })
  writeFileSync(ARCHIVE, Buffer.concat(blocks))
}

/** What must be laid over `base` to make `table`. A member that is to go is `null`. */
function difference(base, table) {
  if (typeof base !== 'object' || typeof table !== 'object' || Array.isArray(table)) return table ?? null
  const changed = Object.keys({ ...base, ...table }).filter((key) => !isDeepStrictEqual(base[key], table[key]))
  return Object.fromEntries(changed.map((key) => [key, difference(base[key], table[key])]))
}

function generate(entries, kinds) {
  const isWanted = (kind) => kinds.length === 0 || kinds.includes(kind)
  const store = (name, table) => entries.set(name, JSON.stringify(table))
  const storeLocales = (kind, tableOf) => {
    for (const [language, [, ...regions]] of Object.entries(LANGUAGES)) {
      const base = tableOf(language)
      store(`${language}/${kind}`, base)
      for (const region of regions)
        store(`${language}-${region}/${kind}`, difference(base, tableOf(`${language}-${region}`)))
    }
  }
  store('languages', LANGUAGES)
  store('dateFields', dateFields)
  store('currencyDigits', currencyDigits())
  store('currencyCodes', Intl.supportedValuesOf('currency'))
  const makers = { numbers, currencies, currencyNames, units, phrases, displayNames }
  for (const [kind, tableOf] of Object.entries(makers)) if (isWanted(kind)) storeLocales(kind, tableOf)
  if (isWanted('dates')) {
    // Ranges are stored apart, since few scripts need them.
    const made = tabulate(LOCALES, dates)
    storeLocales('dates', (locale) => ({ ...made[locale], ranges: undefined }))
    storeLocales('ranges', (locale) => made[locale].ranges)
  }
  if (!isWanted('zones')) return
  const { aliases, histories, names } = zoneTables(LOCALES)
  store('zoneAliases', aliases)
  store('zoneHistories', histories)
  store('zoneIds', Intl.supportedValuesOf('timeZone'))
  storeLocales('zones', (locale) => names[locale])
}

const [first, ...rest] = process.argv.slice(2)
if (first === '--show') console.log(readArchive().get(rest[0]))
else if (!process.versions.node.startsWith('24.')) throw new Error('The tables are made from Node 24.')
else {
  const entries = first ? readArchive() : new Map()
  generate(entries, first ? [first, ...rest] : [])
  writeArchive(entries)
}
