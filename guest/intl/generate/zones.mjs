// The tables of time zones: their identifiers, and what each locale calls them.
//
// A zone's name depends on its offset and on the date. A history lists [offset, first day, specific, generic]: the last
// two are numbers of names in every locale's table, and hold at that offset from that day on.

import { readFileSync } from 'node:fs'
import { Pool, tabulate } from './probing.mjs'

const DAY = 86_400_000
const LAST_DAY = Date.UTC(2030, 0) / DAY
const STEP_DAYS = 45

const nameIn = (format, day) => format.formatToParts(day * DAY).find(({ type }) => type === 'timeZoneName').value
const formatOf = (locale, timeZone, timeZoneName) =>
  new Intl.DateTimeFormat(locale, { timeZone, timeZoneName, second: 'numeric' })

/** Each lower-case spelling of a zone, with its identifier. */
function findAliases() {
  const source = readFileSync('/usr/share/zoneinfo/tzdata.zi', 'utf8')
  const spellings = [...source.matchAll(/^(?:Z|L \S+) (\S+)/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== 'Factory')
  const lower = new Set([...spellings, ...Intl.supportedValuesOf('timeZone')].map((name) => name.toLowerCase()))
  // Abbreviations that are no IANA names, but that Node takes.
  for (const name of ['pst', 'cst', 'ist', 'jst', 'aet']) lower.add(name)
  return tabulate([...lower].sort(), (name) => formatOf('en', name).resolvedOptions().timeZone)
}

/** The states of a zone, as { offset, first, key, sample }. States with one key have the same names. */
function findStates(zone) {
  const formats = ['longOffset', 'long', 'longGeneric'].map((kind) => formatOf('en', zone, kind))
  const signature = (day) => formats.map((format) => format.format(day * DAY).replace(/^\d+/, ''))
  const [states, latest, lastDays] = [[], new Map(), new Map()]
  let previous
  for (let day = 1; day < LAST_DAY; day += STEP_DAYS) {
    const current = signature(day)
    if (latest.get(current[0]) !== `${current}`) {
      let first = day
      while (previous && first > day - STEP_DAYS && `${signature(first - 1)}` === `${current}`) first--
      const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?/.exec(current[0])
      const offset = (sign === '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + Number(seconds))
      states.push({ offset, first: first - 1, key: `${current}` })
      latest.set(current[0], `${current}`)
    }
    lastDays.set(`${current}`, day)
    previous = current
  }
  return states.map((state) => ({ ...state, sample: lastDays.get(state.key) }))
}

/** How offsets are written: zero, then plus and minus with whole hours, then with minutes. */
function offsetForms(locale, kind) {
  return ['+00:00', '+07:00', '-07:00', '+07:45', '-07:45'].map((zone) =>
    nameIn(formatOf(locale, zone, kind), 0)
      .replace('07', '{HH}')
      .replace('7', '{H}')
      .replace('45', '{mm}'),
  )
}

export function zoneTables(locales) {
  const aliases = findAliases()
  const [specific, generic] = [new Pool(), new Pool()]
  const histories = tabulate([...new Set(Object.values(aliases))].sort(), (zone) => {
    const kinds = ['short', 'long', 'shortGeneric', 'longGeneric']
    const formats = locales.map((locale) => kinds.map((kind) => formatOf(locale, zone, kind)))
    const numbers = new Map()
    return findStates(zone).map(({ offset, first, sample, key }) => {
      if (!numbers.has(key)) {
        // A name that is only an offset is left empty.
        const names = formats.map((row) =>
          row.map((format) => nameIn(format, sample).replace(/^(GMT|UTC) ?[-+−][\d:.]+$/, '')),
        )
        const pairs = (start) => names.map((row) => row.slice(start, start + 2))
        numbers.set(key, [specific.add(pairs(0)), generic.add(pairs(2))])
      }
      return [offset, first, ...numbers.get(key)]
    })
  })
  const names = tabulate(locales, (locale) => {
    const column = (pool, width) => ({ ...pool.values.map((pairs) => pairs[locales.indexOf(locale)][width]) })
    const filled = (table) => tabulate(Object.keys(table), (number) => table[number] || undefined)
    return {
      short: filled(column(specific, 0)),
      long: filled(column(specific, 1)),
      shortGeneric: filled(column(generic, 0)),
      longGeneric: filled(column(generic, 1)),
      shortOffset: offsetForms(locale, 'shortOffset'),
      longOffset: offsetForms(locale, 'longOffset'),
    }
  })
  return { aliases, histories, names }
}
