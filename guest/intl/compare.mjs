// Compares the sandbox's Intl with that of the Node 24 that runs this, over a seeded grid of locales, options and values.
//
//   TZ=UTC node guest/intl/compare.mjs [--native BINARY] [--seed N] [--count N] [--show N] [KIND...]

import { spawnSync } from 'node:child_process'
import { parseArgs } from 'node:util'
import { LOCALES } from './generate/languages.mjs'

const number = (initial) => ({ type: 'string', default: initial })
const { values: settings, positionals } = parseArgs({
  allowPositionals: true,
  options: { native: { type: 'string' }, seed: number('1'), count: number('1000'), show: number('8') },
})

let state = Number(settings.seed)
const random = () => (state = (state * 48271) % 2147483647) / 2147483647
const pick = (values) => values[Math.floor(random() * values.length)]
const words = (text) => text.split(' ')
/** Each option with the given chance. */
const some = (chance, choices) =>
  Object.fromEntries(
    Object.entries(choices).flatMap(([name, values]) => (random() < chance ? [[name, pick(values)]] : [])),
  )

const WIDTHS = words('narrow short long')
const DIGITS = words('numeric 2-digit')
const STYLES = words('full long medium short')
const UNITS = Intl.supportedValuesOf('unit')
const CURRENCIES = Intl.supportedValuesOf('currency')
const ZONES = Intl.supportedValuesOf('timeZone')
const ZONE_NAMES = words('short long shortOffset longOffset shortGeneric longGeneric')
const WORDS = words(
  'a A á ä Ä å b B z Z ö ø ß ss ñ n ch côte coté cote a10 a2 a-b a_b ab 10 9 é e E ё е 中 文 あ ア 가 나 😀 ł l',
)

function anyNumber() {
  if (random() < 0.3)
    return pick([0, 1, 2, 5, 21, 1.5, 0.5, -1, 1.005, 999.9999, 1000, 999_999, 1e6, 2e6, 1e9, 1e21, 1e-7, -0.0001])
  return Number((pick([1, 1, -1]) * 10 ** (random() * 17 - 3)).toPrecision(pick([1, 2, 3, 6, 12])))
}

const anyTime = () =>
  Math.floor(random() < 0.2 ? Date.UTC(2024, 0, 1, pick([0, 12, 17])) : random() * Date.UTC(2035, 0))

function numberOptions() {
  const currency = random() < 0.6 ? pick(words('USD EUR GBP JPY CHF CAD INR')) : pick(CURRENCIES)
  const unit = random() < 0.8 ? pick(UNITS) : `${pick(UNITS)}-per-${pick(UNITS)}`
  const subject = pick([
    {},
    { style: 'percent' },
    { style: 'unit', unit, ...some(0.7, { unitDisplay: WIDTHS }) },
    { style: 'currency', currency },
    {
      style: 'currency',
      currency,
      ...some(0.6, { currencyDisplay: words('narrowSymbol code name'), currencySign: ['accounting'] }),
    },
  ])
  const usual = {
    notation: words('compact compact scientific engineering'),
    compactDisplay: ['long'],
    maximumFractionDigits: [0, 1, 2, 5],
  }
  const rare = {
    minimumFractionDigits: [0, 1, 2],
    minimumIntegerDigits: [2, 5],
    minimumSignificantDigits: [1, 3],
    maximumSignificantDigits: [1, 3, 5],
    signDisplay: words('never always exceptZero negative'),
    useGrouping: [true, false, 'min2'],
    roundingMode: words('ceil floor expand trunc halfCeil halfFloor halfTrunc halfEven'),
    roundingPriority: words('morePrecision lessPrecision'),
    roundingIncrement: [1, 1, 5, 25],
    trailingZeroDisplay: ['stripIfInteger'],
  }
  return { ...subject, ...some(0.3, usual), ...some(0.08, rare) }
}

function dateOptions() {
  const date = { year: DIGITS, month: [...DIGITS, ...WIDTHS], day: DIGITS }
  const fields = {
    ...some(pick([0, 0.8]), date),
    ...some(pick([0, 0.8]), { hour: DIGITS, minute: DIGITS, second: DIGITS }),
    ...some(0.25, { weekday: WIDTHS, timeZoneName: ZONE_NAMES }),
    ...some(0.06, { era: WIDTHS, dayPeriod: WIDTHS, fractionalSecondDigits: [1, 2, 3] }),
  }
  const clock = some(0.15, { hour12: [true, false], hourCycle: words('h11 h12 h23 h24') })
  return {
    ...(random() < 0.2 ? some(0.7, { dateStyle: STYLES, timeStyle: STYLES }) : fields),
    ...clock,
    ...some(0.6, { timeZone: ZONES }),
  }
}

const list = (length) => Array.from({ length }, () => pick(WORDS))
const json = (...values) => values.map((value) => JSON.stringify(value)).join(', ')
const call = (name, options, method, ...values) =>
  `new Intl.${name}(${json(pick(LOCALES), options)}).${method}(${json(...values)})`

const KINDS = {
  numbers: () =>
    call(
      'NumberFormat',
      numberOptions(),
      pick(words('format format formatToParts')),
      random() < 0.02 ? pick(['NaN', '-Infinity', '-0']) : anyNumber(),
    ),
  dates: () => call('DateTimeFormat', dateOptions(), pick(words('format format formatToParts')), anyTime()),
  ranges() {
    const fields = {
      ...some(0.8, { year: DIGITS, month: [...DIGITS, ...WIDTHS], day: DIGITS }),
      ...some(0.2, { weekday: WIDTHS }),
    }
    const [start, options] = [anyTime(), random() < 0.2 ? { dateStyle: pick(STYLES) } : fields]
    return call(
      'DateTimeFormat',
      options,
      pick(words('formatRange formatRangeToParts')),
      start,
      start + pick([0, 3, 40, 400]) * 86_400_000,
    )
  },
  methods: () =>
    `new Date(${anyTime()}).toLocale${pick(['', 'Date', 'Time'])}String(${json(pick(LOCALES), dateOptions())})`,
  zones: () =>
    call(
      'DateTimeFormat',
      { timeZone: pick(ZONES), timeZoneName: pick(ZONE_NAMES), hour: 'numeric' },
      'format',
      anyTime(),
    ),
  resolved: () =>
    call(
      ...pick([
        ['NumberFormat', numberOptions()],
        ['DateTimeFormat', dateOptions()],
        ['Collator', {}],
        ['PluralRules', {}],
      ]),
      'resolvedOptions',
    ),
  plurals: () =>
    call(
      'PluralRules',
      some(0.4, { type: ['ordinal'], minimumFractionDigits: [1] }),
      'select',
      pick([anyNumber(), Math.floor(random() * 130)]),
    ),
  lists: () =>
    call(
      'ListFormat',
      some(0.7, { type: words('disjunction unit'), style: WIDTHS }),
      pick(words('format formatToParts')),
      list(pick([0, 1, 2, 3, 5])),
    ),
  relative() {
    const [value, unit] = [
      pick([anyNumber(), -2, -1, 0, 1, 2]),
      pick(words('year quarter month week days hour minute second')),
    ]
    return call(
      'RelativeTimeFormat',
      some(0.6, { numeric: ['auto'], style: WIDTHS }),
      pick(words('format formatToParts')),
      value,
      unit,
    )
  },
  names() {
    const [type, codes] = pick([
      ['region', words('US DE JP CI HK 419 XX us')],
      ['language', words('en de-AT fr-BE zh-CN pt-BR xx')],
      ['currency', CURRENCIES],
    ])
    return call('DisplayNames', { type }, 'of', pick(codes))
  },
  collation() {
    const choices = {
      numeric: [true],
      sensitivity: words('base accent case'),
      caseFirst: words('upper lower'),
      ignorePunctuation: [true],
    }
    return `${json(list(12))}.sort(new Intl.Collator(${json(pick(LOCALES), some(0.25, choices))}).compare)`
  },
}

/** A function body that gives the JSON of what each expression comes to, or the kind of its error. */
const scriptOf = (
  expressions,
) => `return JSON.stringify([${expressions.map((expression) => `() => ${expression}`).join(',\n')}]
  .map((evaluate) => { try { return JSON.stringify(evaluate()) } catch (error) { return /not available/.test(error.message) ? 'refused' : error.name } }))`

async function inSandbox(script) {
  if (settings.native) {
    const input = JSON.stringify({ language: 'javascript', cwd: '/workspace', files: {}, tools: {}, scripts: [script] })
    return JSON.parse(spawnSync(settings.native, { input, encoding: 'utf8', maxBuffer: 1 << 28 }).stdout)[0].output
  }
  const sandbox = (await import('sandkeep')).createSandbox({ limits: { cpuMs: 100_000 } })
  const { value, output } = await sandbox.run(script)
  await sandbox.dispose()
  return value ?? output
}

for (const kind of positionals.length > 0 ? positionals : Object.keys(KINDS)) {
  const expressions = Array.from({ length: Number(settings.count) }, KINDS[kind])
  const script = scriptOf(expressions)
  const [expected, actual] = [new Function(script)(), await inSandbox(script)].map((text) => JSON.parse(text))
  const wrong = [...expressions.keys()].filter((index) => ![expected[index], 'refused'].includes(actual[index]))
  const refused = actual.filter((result) => result === 'refused').length
  for (const index of wrong.slice(0, Number(settings.show))) {
    console.log(`${expressions[index]}\n  Node    ${expected[index]}\n  sandbox ${actual[index]}`)
  }
  console.log(
    `${kind}: ${expressions.length - wrong.length - refused} equal, ${refused} refused, ${wrong.length} different`,
  )
}
