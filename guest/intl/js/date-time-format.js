'use strict'

const { joinParts, piecesOf, resolvedName, table } = require('internal/intl/locales')
const { Options, defined, unavailable } = require('internal/intl/options')
const { localZone, zoneName, zoneOf } = require('internal/intl/zones')

/** The options by which templates are looked up, each with its values. Of one with a single value, only the presence counts. */
const { CYCLES, DATE_FIELDS, STYLE_FIELDS, TIME_FIELDS } = table('dateFields')

const DAY_NAMES = ['weekday', 'year', 'month', 'day']
const CLOCK_NAMES = ['dayPeriod', 'hour', 'minute', 'second', 'fractionalSecondDigits']
/** The calendar repeats every 400 years. */
const CYCLE_MS = 146_097 * 86_400_000

const hasAny = (fields, names) => names.some((name) => fields[name] !== undefined)

/** The place of a choice of fields among all choices. */
function indexOf(keys, fields) {
  let index = 0
  for (const [name, values] of Object.entries(keys)) {
    const place = values.length === 1 ? Number(fields[name] !== undefined) : values.indexOf(fields[name]) + 1
    index = index * (values.length + 1) + place
  }
  return index
}

const unpack = ({ templates }, packed, index) => templates[packed.charCodeAt(index) - 35]
const lookUp = (dates, packed, keys, fields) => unpack(dates, packed, indexOf(keys, fields))

function templateOf(dates, fields, cycle) {
  if (fields.dateStyle || fields.timeStyle) return lookUp(dates, dates.styles[cycle], STYLE_FIELDS, fields)
  const date = lookUp(dates, dates.date, DATE_FIELDS, fields)
  if (!hasAny(fields, [...CLOCK_NAMES, 'timeZoneName'])) return date
  if (!hasAny(fields, ['era', 'year', 'month', 'day'])) return lookUp(dates, dates.time[cycle], TIME_FIELDS, fields)
  const time = lookUp(dates, dates.time[cycle], TIME_FIELDS, { ...fields, weekday: undefined })
  const width =
    fields.month === 'long' ? (fields.weekday ? 'full' : 'long') : fields.month === 'short' ? 'medium' : 'short'
  return dates.glue[width].replace('{date}', date).replace('{time}', time)
}

/** `required` and `defaults` are as in ECMA-402: `date`, `time`, or `any` and `all` for both. */
function readFields(options, required, defaults) {
  const fields = {}
  for (const [name, values] of Object.entries(DATE_FIELDS)) fields[name] = options.choice(name, values)
  fields.dayPeriod = options.choice('dayPeriod', DATE_FIELDS.weekday)
  for (const name of ['hour', 'minute', 'second']) fields[name] = options.choice(name, TIME_FIELDS[name])
  fields.fractionalSecondDigits = options.integer('fractionalSecondDigits', 1, 3)
  fields.timeZoneName = options.choice('timeZoneName', TIME_FIELDS.timeZoneName)
  const [dateStyle, timeStyle] = Object.entries(STYLE_FIELDS).map(([name, values]) => options.choice(name, values))
  if (dateStyle || timeStyle) {
    const field = Object.keys(fields).find((name) => fields[name] !== undefined)
    if (field && required === 'any' && defaults === 'date') {
      throw new TypeError(`Can't set option ${field} when ${dateStyle ? 'dateStyle' : 'timeStyle'} is used`)
    }
    const wrong =
      field ?? (required === 'date' && timeStyle ? 'timeStyle' : required === 'time' && dateStyle && 'dateStyle')
    if (wrong)
      throw new TypeError(`Invalid option : ${wrong}${field ? ' cannot be used with dateStyle or timeStyle' : ''}`)
    return { dateStyle, timeStyle }
  }
  if ((required !== 'time' && hasAny(fields, DAY_NAMES)) || (required !== 'date' && hasAny(fields, CLOCK_NAMES)))
    return fields
  if (defaults !== 'time') fields.year = fields.month = fields.day = 'numeric'
  if (defaults !== 'date') fields.hour = fields.minute = fields.second = 'numeric'
  return fields
}

function timeOf(date) {
  const time = date === undefined ? Date.now() : Math.trunc(+date)
  if (!(Math.abs(time) <= 8.64e15)) throw new RangeError('Invalid time value')
  return time
}

const pad = (number, detail) => (detail === 'two' && number < 10 ? `0${number}` : `${number}`)
const isNumeric = (detail) => detail === 'one' || detail === 'two'

/** What the `toLocale…String` methods pass as a third argument, which a script cannot make. */
class Purpose {
  constructor(required, defaults) {
    Object.assign(this, { required, defaults })
  }
}

class DateTimeFormat {
  #locale
  #dates
  #fields
  #cycle
  #isCycleNamed
  #zone
  #pieces
  #format

  constructor(locales, given, purpose = undefined) {
    const options = new Options('DateTimeFormat', locales, given)
    options.limited('calendar', 'ca', ['gregory'])
    options.limited('numberingSystem', 'nu', ['latn'])
    options.choice('formatMatcher', ['best fit', 'basic'])
    this.#locale = options.locale
    this.#dates = table(`${this.#locale.source}/dates`)
    const { cycles } = this.#dates
    const keyword = CYCLES.find((cycle) => cycle === this.#locale.keywords.hc)
    const hourCycle = options.choice('hourCycle', CYCLES) ?? keyword
    this.#isCycleNamed = options.flag('hour12') === undefined
    this.#cycle = cycles[options.flag('hour12')] ?? hourCycle ?? cycles.usual
    const timeZone = options.text('timeZone')
    this.#zone = timeZone === undefined ? localZone() : zoneOf(timeZone)
    const { required, defaults } = purpose instanceof Purpose ? purpose : { required: 'any', defaults: 'date' }
    this.#fields = readFields(options, required, defaults)
    this.#pieces = piecesOf(templateOf(this.#dates, this.#fields, this.#cycle))
    // With the default time fields, Node takes only the number of hours from a cycle, and the rest from the locale.
    if (this.#fields.hour && options.values.hour === undefined) {
      this.#cycle = this.#cycle >= 'h23' ? 'h23' : this.#locale.language === 'ja' ? 'h11' : 'h12'
    }
    const { fractionalSecondDigits, minute } = this.#fields
    if (fractionalSecondDigits && !minute && hasAny(this.#fields, ['weekday', 'dayPeriod', 'hour', 'timeZoneName'])) {
      throw unavailable('A fraction of a second among other fields, without the minute,', 'Add the option minute')
    }
    if (this.#piece('unavailable'))
      throw unavailable(`This choice of fields in ${this.#locale.name}`, 'Leave out the era')
  }

  #piece(type) {
    return this.#pieces.find((piece) => piece.type === type)
  }

  #flexiblePeriod(local) {
    const isZero = (type, value) => value === 0 || !this.#piece(type)
    const isNoon =
      local.getUTCHours() === 12 && isZero('minute', local.getUTCMinutes()) && isZero('second', local.getUTCSeconds())
    return this.#dates.names[this.#dates.periods[this.#fields.dayPeriod]][isNoon ? 24 : local.getUTCHours()]
  }

  #value(type, detail, { time, local, year }) {
    const { names, weekdays, loneWeekdays } = this.#dates
    switch (type) {
      case 'literal':
        return detail
      case 'era':
        return names[detail][year > 0 ? 1 : 0]
      case 'year': {
        const ofEra = year > 0 ? year : 1 - year
        return pad(detail === 'two' ? ofEra % 100 : ofEra, detail)
      }
      case 'month':
        return isNumeric(detail) ? pad(local.getUTCMonth() + 1, detail) : names[detail][local.getUTCMonth()]
      case 'day':
        return pad(local.getUTCDate(), detail)
      case 'weekday':
        return (names[detail] ?? names[(detail ? loneWeekdays : weekdays)[this.#fields.weekday]])[local.getUTCDay()]
      case 'dayPeriod':
        return detail ? names[detail][local.getUTCHours() < 12 ? 0 : 1] : this.#flexiblePeriod(local)
      case 'hour': {
        const span = this.#cycle < 'h23' ? 12 : 24
        return pad(local.getUTCHours() % span || (this.#cycle === 'h12' || this.#cycle === 'h24' ? span : 0), detail)
      }
      case 'minute':
        return pad(local.getUTCMinutes(), detail)
      case 'second':
        return pad(local.getUTCSeconds(), detail)
      case 'fractionalSecond':
        return `${1000 + local.getUTCMilliseconds()}`.slice(1, 1 + this.#fields.fractionalSecondDigits)
      default:
        return zoneName(this.#locale.source, this.#zone, time, detail)
    }
  }

  /** A time, with the date whose UTC fields show it in the zone, and its year. */
  #localize(date) {
    const time = timeOf(date)
    // With its offset, a time at either end of the range would be no date.
    const cycles = Math.trunc(time / CYCLE_MS)
    const local = new Date(time - cycles * CYCLE_MS + this.#zone.offsetAt(time) * 1000)
    return { time, local, year: local.getUTCFullYear() + cycles * 400 }
  }

  #parts(date) {
    const moment = this.#localize(date)
    return this.#pieces.map(({ type, value }) => ({ type, value: this.#value(type, value, moment) }))
  }

  #rangeTemplate(start, end) {
    const fields = this.#fields
    if (hasAny(fields, [...CLOCK_NAMES, 'era', 'timeZoneName', 'timeStyle']) || start.year < 1600 || end.year < 1600) {
      return '{unavailable}'
    }
    const differs = (method) => start.local[method]() !== end.local[method]()
    const span = [differs('getUTCDate'), differs('getUTCMonth'), start.year !== end.year].lastIndexOf(true)
    if (span < 0) return ''
    const ranges = table(`${this.#locale.source}/ranges`)
    const index = indexOf(
      fields.dateStyle ? { dateStyle: STYLE_FIELDS.dateStyle } : { ...DATE_FIELDS, era: [] },
      fields,
    )
    return unpack(ranges, fields.dateStyle ? ranges.styles : ranges.date, index * 3 + span)
  }

  /** Node writes a plain space for the narrow one that comes before AM and PM, though not in the parts. */
  get format() {
    return (this.#format ??= (date) => joinParts(this.#parts(date)).replaceAll('\u202f', ' '))
  }

  formatToParts(date) {
    return this.#parts(date)
  }

  formatRange(start, end) {
    const parts = this.formatRangeToParts(start, end)
    return parts.every(({ source }) => source === 'shared') ? this.format(start) : joinParts(parts)
  }

  formatRangeToParts(startDate, endDate) {
    if (startDate === undefined || endDate === undefined) throw new TypeError('formatRange needs a start and an end')
    const [start, end] = [this.#localize(startDate), this.#localize(endDate)]
    const template = this.#rangeTemplate(start, end)
    if (template === '{unavailable}') {
      throw unavailable('formatRange with these fields or dates', 'Format the two ends and join them')
    }
    if (template === '') return this.#parts(startDate).map((part) => ({ ...part, source: 'shared' }))
    return piecesOf(template).map((piece) => {
      const [, type, side] = /^(.*?)(Start|End)?$/.exec(piece.type)
      const source = side ? `${side.toLowerCase()}Range` : 'shared'
      return { type, value: this.#value(type, piece.value, side === 'End' ? end : start), source }
    })
  }

  resolvedOptions() {
    const fields = { ...this.#fields }
    for (const name of ['year', 'month', 'day', 'hour', 'minute', 'second']) {
      const detail = this.#piece(name)?.value
      if (fields[name] && isNumeric(detail)) fields[name] = detail === 'two' ? '2-digit' : 'numeric'
    }
    if (!this.#piece('dayPeriod')) fields.dayPeriod = undefined
    const hasHour = this.#piece('hour') !== undefined
    return defined({
      locale: resolvedName(this.#locale, { ca: 'gregory', hc: this.#isCycleNamed && this.#cycle, nu: 'latn' }),
      calendar: 'gregory',
      numberingSystem: 'latn',
      timeZone: this.#zone.id,
      hourCycle: hasHour ? this.#cycle : undefined,
      hour12: hasHour ? this.#cycle < 'h23' : undefined,
      ...fields,
    })
  }
}

module.exports = { DateTimeFormat, Purpose }
