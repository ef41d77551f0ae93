// The tables of Intl.DateTimeFormat.
//
// There is a template for every choice of date fields and for every choice of time fields, since the rules by which a
// locale answers a choice are too irregular to restate. One with both is the two joined by `glue`, except that a
// weekday alone counts as a time field.

import { Pool, tabulate } from './probing.mjs'
import { rangeTemplates } from './ranges.mjs'

const WIDTHS = ['narrow', 'short', 'long']
const DIGITS = ['numeric', '2-digit']
const STYLES = ['full', 'long', 'medium', 'short']
const CYCLES = ['h11', 'h12', 'h23', 'h24']
const ZONE_NAMES = ['short', 'long', 'shortOffset', 'longOffset', 'shortGeneric', 'longGeneric']

const DATE_FIELDS = { weekday: WIDTHS, era: WIDTHS, year: DIGITS, month: [...DIGITS, ...WIDTHS], day: DIGITS }
const TIME_FIELDS = {
  weekday: ['short'],
  dayPeriod: ['short'],
  hour: DIGITS,
  minute: DIGITS,
  second: DIGITS,
  fractionalSecondDigits: [3],
  timeZoneName: ZONE_NAMES,
}

const STYLE_FIELDS = { dateStyle: STYLES, timeStyle: STYLES }

/** The choices that the tables list, in their order. */
export const dateFields = { CYCLES, DATE_FIELDS, STYLE_FIELDS, TIME_FIELDS }

const timeZone = 'America/New_York'
/** A Tuesday, at 4:06:09 in that zone. Each of its numbers has one digit, which shows whether a field is padded. */
const PROBE = Date.UTC(2024, 2, 5, 9, 6, 9, 123)
const DAY = 86_400_000
const HOUR = 3_600_000
const series = (length, timeOf) => Array.from({ length }, (_, index) => timeOf(index))

/** The times that show all the names of a field. The last of the flexible day periods is noon itself. */
const SAMPLES = {
  weekday: series(7, (day) => PROBE + (day - 2) * DAY),
  month: series(12, (month) => Date.UTC(2024, month, 15)),
  era: [Date.UTC(-5, 5), PROBE],
  dayPeriod: [PROBE, PROBE + 12 * HOUR],
  flexiblePeriod: [...series(24, (hour) => PROBE + (hour - 4) * HOUR), Date.UTC(2024, 2, 5, 17)],
}

function choices(fields) {
  const extend = (all, [name, values]) =>
    all.flatMap((choice) => [undefined, ...values].map((value) => ({ ...choice, [name]: value })))
  return Object.entries(fields).reduce(extend, [{}])
}

export function dates(locale) {
  const [names, templates] = [new Pool(), new Pool()]
  const formatOf = (options) => new Intl.DateTimeFormat(locale, { timeZone, ...options })
  const valueOf = (format, type, time) => format.formatToParts(time).find((part) => part.type === type).value
  const namesOf = (format, type, kind = type) => names.add(SAMPLES[kind].map((time) => valueOf(format, type, time)))
  const zoneNames = tabulate(ZONE_NAMES, (timeZoneName) => valueOf(formatOf({ timeZoneName }), 'timeZoneName', PROBE))
  const byWidth = (namesAt) => tabulate(WIDTHS, namesAt)

  const weekdays = byWidth((weekday) => namesOf(formatOf({ weekday, month: 'long', day: 'numeric' }), 'weekday'))
  const loneWeekdays = byWidth((weekday) => namesOf(formatOf({ weekday }), 'weekday'))
  const eras = byWidth((era) => namesOf(formatOf({ era, year: 'numeric' }), 'era'))
  const periods = byWidth((dayPeriod) =>
    namesOf(formatOf({ dayPeriod, hour: 'numeric', minute: 'numeric', hour12: true }), 'dayPeriod', 'flexiblePeriod'),
  )

  /** Where a weekday's name shows whether it is the form that stands alone: a width and a day. */
  const tellingDay = (width) =>
    names.values[weekdays[width]].findIndex((name, day) => name !== names.values[loneWeekdays[width]][day])
  const tellingWidth = ['short', 'narrow', 'long'].find((width) => tellingDay(width) >= 0)
  const isLone = (options) => {
    if (!tellingWidth) return false
    const name = valueOf(
      formatOf({ ...options, weekday: tellingWidth }),
      'weekday',
      SAMPLES.weekday[tellingDay(tellingWidth)],
    )
    return name === names.values[loneWeekdays[tellingWidth]][tellingDay(tellingWidth)]
  }

  const periodNames = new Map()
  /** A number's detail is its least count of digits, and a name's the number of its list. Without one, the options say. */
  const templateOf = (options, isTimeTable) => {
    const format = formatOf(options)
    const piece = ({ type, value }) => {
      if (type === 'literal') return value
      if (type === 'fractionalSecond') return `{${type}}`
      if (type === 'timeZoneName') {
        return `{${type}:${[options.timeZoneName, ...ZONE_NAMES].find((kind) => zoneNames[kind] === value)}}`
      }
      if (/^\d+$/.test(value) && type !== 'weekday') return `{${type}:${value.length === 2 ? 'two' : 'one'}}`
      if (type === 'weekday' && isTimeTable) return isLone(options) ? '{weekday:lone}' : '{weekday}'
      if (type !== 'dayPeriod') return `{${type}:${namesOf(format, type)}}`
      if (options.dayPeriod) return '{dayPeriod}'
      if (!periodNames.has(value)) periodNames.set(value, namesOf(format, type))
      return `{${type}:${periodNames.get(value)}}`
    }
    return format.formatToParts(PROBE).map(piece).join('')
  }

  const hasAny = (choice, fields) => fields.some((field) => choice[field])
  const date = choices(DATE_FIELDS).map((choice) => {
    // This pattern has the year of the week in it, on which V8's formatToParts aborts the process.
    if (locale === 'de-CH' && choice.weekday && choice.era && choice.year && DIGITS.includes(choice.month))
      return templates.add('{unavailable}')
    // An era or a zone alone brings the default date with it, and so cannot be asked for by itself.
    if (hasAny(choice, ['weekday', 'year', 'month', 'day'])) return templates.add(templateOf(choice))
    return templates.add(choice.era ? `{era:${eras[choice.era]}}` : '')
  })
  const time = tabulate(CYCLES, (hourCycle) =>
    choices(TIME_FIELDS).map((choice) => {
      if (hasAny(choice, Object.keys(TIME_FIELDS).slice(0, -1)))
        return templates.add(templateOf({ ...choice, hourCycle }, true))
      return templates.add(choice.timeZoneName ? `{timeZoneName:${choice.timeZoneName}}` : '')
    }),
  )

  const glueOf = (options) => {
    const [day, clock] = [
      { ...options, year: 'numeric', day: 'numeric' },
      { hour: 'numeric', minute: 'numeric', hourCycle: 'h23' },
    ]
    return templateOf({ ...day, ...clock })
      .replace(templateOf(day), '{date}')
      .replace(templateOf(clock), '{time}')
  }
  const glue = {
    full: glueOf({ month: 'long', weekday: 'long' }),
    long: glueOf({ month: 'long' }),
    medium: glueOf({ month: 'short' }),
    short: glueOf({ month: 'numeric' }),
  }
  const styles = tabulate(CYCLES, (hourCycle) =>
    choices(STYLE_FIELDS).map((choice) => templates.add(templateOf({ ...choice, hourCycle }))),
  )
  const cycleOf = (hour12) => formatOf({ hour: 'numeric', hour12 }).resolvedOptions().hourCycle
  const cycles = { usual: cycleOf(undefined), true: cycleOf(true), false: cycleOf(false) }
  const rangePool = new Pool()
  const rangesOf = (fields) =>
    choices(fields).flatMap((choice) =>
      rangeTemplates(locale, choice, names.values, templateOf(choice)).map((template) => rangePool.add(template)),
    )
  const [fieldRanges, styleRanges] = [rangesOf({ ...DATE_FIELDS, era: [] }), rangesOf({ dateStyle: STYLES })]
  // As one string, a list of numbers is quick to load.
  const pack = (numbers) => String.fromCharCode(...numbers.map((number) => number + 35))
  const ranges = { date: pack(fieldRanges), styles: pack(styleRanges), templates: rangePool.values }
  return {
    ranges,
    cycles,
    date: pack(date),
    time: tabulate(CYCLES, (cycle) => pack(time[cycle])),
    styles: tabulate(CYCLES, (cycle) => pack(styles[cycle])),
    templates: templates.values,
    glue,
    names: names.values,
    weekdays,
    loneWeekdays,
    periods,
  }
}
