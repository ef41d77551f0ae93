'use strict'
// Time zones: their offsets and their names.

const { primitives, table } = require('internal/intl/locales')

const twoDigits = (number) => `${number}`.padStart(2, '0')
const LAST_NAMED_TIME = Date.UTC(10_000, 0)
const zones = new Map()

function findZone(name) {
  if (name === 'utc') return { id: 'UTC', offsetAt: () => 0 }
  const [, sign, hours, minutes = '00'] = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(name) ?? []
  if (sign) {
    const offset = (sign === '-' ? -60 : 60) * (hours * 60 + Number(minutes))
    return { id: `${offset < 0 ? '-' : '+'}${hours}:${minutes}`, offsetAt: () => offset }
  }
  const aliases = table('zoneAliases')
  const offsetAt = Object.hasOwn(aliases, name) && primitives.zoneOffsets(aliases[name])
  return offsetAt && { id: aliases[name], offsetAt }
}

/** A zone's `id`, and `offsetAt`, which gives its offset in seconds at a time. */
function zoneOf(name) {
  return zones.getOrInsertComputed(name.toLowerCase(), (lower) => {
    const zone = findZone(lower)
    if (!zone) throw new RangeError(`Invalid time zone specified: ${name}`)
    return zone
  })
}

/** The zone that `TZ` names. One that is a rule, such as `EST5`, has no id, and takes its offsets from `Date`. */
function localZone() {
  const name = require('internal/process').localZoneName().replace(/^:/, '') || 'UTC'
  const offsetAt = (time) => new Date(time).getTimezoneOffset() * -60
  return (/^[a-z]/i.test(name) && (zones.get(name.toLowerCase()) ?? findZone(name.toLowerCase()))) || { offsetAt }
}

function offsetName(forms, offset) {
  const size = Math.abs(offset)
  const [hours, minutes, seconds] = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60]
  const form = forms[offset === 0 ? 0 : (size % 3600 ? 3 : 1) + (offset < 0 ? 1 : 0)]
  const rest = twoDigits(minutes) + (seconds ? form[form.indexOf('{mm}') - 1] + twoDigits(seconds) : '')
  return form.replace('{HH}', twoDigits(hours)).replace('{H}', hours).replace('{mm}', rest)
}

/** What a locale calls a zone at a time. `kind` is a value of the option `timeZoneName`. */
function zoneName(locale, zone, time, kind) {
  const names = table(`${locale}/zones`)
  const offset = zone.offsetAt(time)
  let name
  if (!kind.endsWith('Offset') && time < LAST_NAMED_TIME) {
    const day = zone.id === 'UTC' ? 0 : time / 86_400_000
    const states = table('zoneHistories')[zone.id]?.filter((state) => state[0] === offset) ?? []
    const state = states.findLast(([, firstDay]) => firstDay <= day) ?? (day >= 0 ? states[0] : undefined)
    name = names[kind][state?.[kind.endsWith('Generic') ? 3 : 2]]
  }
  return name ?? offsetName(names[kind.startsWith('long') ? 'longOffset' : 'shortOffset'], offset)
}

module.exports = { localZone, zoneName, zoneOf }
