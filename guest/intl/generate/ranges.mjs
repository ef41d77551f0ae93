// The templates of date ranges. A field's type ends in `Start` or `End` unless both ends share it.

/** Two days of which the day, the month or the year is the first thing to differ. */
const SPANS = [
  [Date.UTC(2024, 8, 3), Date.UTC(2024, 8, 5)],
  [Date.UTC(2024, 1, 6), Date.UTC(2024, 8, 5)],
  [Date.UTC(2024, 8, 3), Date.UTC(2025, 1, 6)],
]
const SUFFIXES = { shared: '', startRange: 'Start', endRange: 'End' }

/**
 * A template for each span, which is empty where the two ends look the same. `names` has the lists of names, and
 * `single` is the template of one date, whose lists are preferred.
 */
export function rangeTemplates(locale, options, names, single) {
  const format = new Intl.DateTimeFormat(locale, { timeZone: 'UTC', ...options })
  return SPANS.map((span) => {
    const detailOf = ({ type, value, source }) => {
      if (type === 'literal') return value
      if (/^\d+$/.test(value)) return value.length === 2 ? 'two' : 'one'
      const date = new Date(span[source === 'endRange' ? 1 : 0])
      const [length, index] = type === 'month' ? [12, date.getUTCMonth()] : [7, date.getUTCDay()]
      const fitting = [...names.keys()].filter(
        (number) => names[number].length === length && names[number][index] === value,
      )
      return fitting.find((number) => single.includes(`{${type}:${number}}`)) ?? fitting[0]
    }
    const parts = format.formatRangeToParts(...span)
    if (parts.every(({ source }) => source === 'shared')) return ''
    if (parts.some((part) => detailOf(part) === undefined)) return '{unavailable}'
    return parts.map((part) => `{${part.type}${SUFFIXES[part.source]}:${detailOf(part)}}`).join('')
  })
}
