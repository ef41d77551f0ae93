'use strict'
// Exact decimal rounding. A decimal is `{ digits, point }`, with the value 0.digits × 10^point; `digits` has no zero
// at either end, and is empty for zero.

const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000]
const MODES = ['halfExpand', 'ceil', 'floor', 'expand', 'trunc', 'halfCeil', 'halfFloor', 'halfTrunc', 'halfEven']

function normalize(digits, point) {
  let [start, end] = [0, digits.length]
  while (digits[start] === '0') start++
  while (end > start && digits[end - 1] === '0') end--
  return start === end ? { digits: '', point: 1 } : { digits: digits.slice(start, end), point: point - start }
}

/** Reads an unsigned decimal literal. A number is taken as the shortest one that stands for it, so 1.005 rounds up. */
function parseDecimal(text) {
  const mark = text.indexOf('e')
  const mantissa = mark < 0 ? text : text.slice(0, mark)
  const exponent = mark < 0 ? 0 : Number(text.slice(mark + 1))
  const dot = mantissa.indexOf('.')
  if (dot < 0) return normalize(mantissa, mantissa.length + exponent)
  return normalize(mantissa.slice(0, dot) + mantissa.slice(dot + 1), dot + exponent)
}

const shift = (decimal, places) =>
  decimal.digits === '' ? decimal : { digits: decimal.digits, point: decimal.point + places }

/** Whether an inexact value goes away from zero. `half` is the sign of its distance from the midpoint. */
function roundsUp(mode, negative, half, isOdd) {
  if (mode.startsWith('half') && half !== 0) return half > 0
  if (mode === 'halfEven') return isOdd
  const direction = mode.replace('half', '').toLowerCase()
  return direction === 'expand' || direction === (negative ? 'floor' : 'ceil')
}

/** Rounds to a multiple of `increment` units of the last of `places` decimal places. */
function roundAt(decimal, places, mode, negative, increment) {
  const { digits, point } = decimal
  const kept = point + places
  if (kept >= digits.length && increment === 1) return decimal
  const whole = BigInt(kept > 0 ? digits.slice(0, kept).padEnd(kept, '0') : 0)
  const rest = kept < 0 ? '01' : digits.slice(kept)
  const step = BigInt(increment)
  const remainder = Number(whole % step)
  if (remainder === 0 && (rest === '' || digits === '')) return decimal
  // Beside a whole remainder, it matters only whether the rest is nothing, under a half, a half, or more.
  const fraction = rest === '' ? 0 : rest < '5' ? 0.25 : rest === '5' ? 0.5 : 0.75
  const isUp = roundsUp(mode, negative, remainder + fraction - increment / 2, (whole / step) % 2n === 1n)
  const result = `${(whole / step + (isUp ? 1n : 0n)) * step}`
  return normalize(result, result.length - places)
}

/** The digit options of ECMA-402, and rounding by them. */
class Rounding {
  constructor(options, leastUsual, mostUsual, isCompact) {
    this.minimumIntegerDigits = options.integer('minimumIntegerDigits', 1, 21) ?? 1
    let [least, most] = ['minimumFractionDigits', 'maximumFractionDigits'].map((name) => options.integer(name, 0, 100))
    const leastSignificant = options.integer('minimumSignificantDigits', 1, 21)
    const mostSignificant = options.integer('maximumSignificantDigits', leastSignificant ?? 1, 21)
    this.increment = options.integer('roundingIncrement', 1, 5000) ?? 1
    if (!INCREMENTS.includes(this.increment)) throw new RangeError('roundingIncrement value is out of range.')
    this.mode = options.oneOf('roundingMode', MODES)
    this.priority = options.oneOf('roundingPriority', ['auto', 'morePrecision', 'lessPrecision'])
    this.trailingZeroDisplay = options.oneOf('trailingZeroDisplay', ['auto', 'stripIfInteger'])

    const hasSignificant = (leastSignificant ?? mostSignificant) !== undefined
    if (this.priority === 'auto' && isCompact && !hasSignificant && (least ?? most) === undefined) {
      Object.assign(this, { fraction: [0, 0], significant: [1, 2], priority: 'morePrecision' })
    } else {
      if (hasSignificant || this.priority !== 'auto') this.significant = [leastSignificant ?? 1, mostSignificant ?? 21]
      if (!hasSignificant || this.priority !== 'auto') {
        least ??= Math.min(leastUsual, most ?? leastUsual)
        most ??= Math.max(mostUsual, least)
        if (least > most) throw new RangeError('maximumFractionDigits value is out of range.')
        this.fraction = [least, most]
      }
    }
    if (this.increment === 1) return
    if (this.significant) throw new TypeError('RoundingType is not fractionDigits')
    if (least !== most) throw new RangeError('maximumFractionDigits value is out of range.')
  }

  /** The rounded decimal, with the `integer` and `fraction` digits to show. */
  round(decimal, negative) {
    const { fraction, significant } = this
    let bySignificance = fraction === undefined
    if (fraction && significant) {
      const rounded = roundAt(decimal, significant[1] - decimal.point, this.mode, negative, 1)
      bySignificance = significant[1] - rounded.point >= fraction[1] === (this.priority === 'morePrecision')
    }
    const places = bySignificance ? significant[1] - decimal.point : fraction[1]
    const { digits, point } = roundAt(decimal, places, this.mode, negative, this.increment)
    const integer = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0'
    let shown = point >= 0 ? digits.slice(point) : '0'.repeat(-point) + digits
    if (shown !== '' || this.trailingZeroDisplay === 'auto') {
      shown = shown.padEnd(bySignificance ? significant[0] - point : fraction[0], '0')
    }
    return { digits, point, integer, fraction: shown }
  }

  /** The members of `resolvedOptions` that come before those of the owner. */
  digitOptions() {
    const [minimumFractionDigits, maximumFractionDigits] = this.fraction ?? []
    const [minimumSignificantDigits, maximumSignificantDigits] = this.significant ?? []
    const { minimumIntegerDigits } = this
    return {
      minimumIntegerDigits,
      minimumFractionDigits,
      maximumFractionDigits,
      minimumSignificantDigits,
      maximumSignificantDigits,
    }
  }

  /** And those that come after. */
  roundingOptions() {
    const { increment, mode, priority, trailingZeroDisplay } = this
    return { roundingIncrement: increment, roundingMode: mode, roundingPriority: priority, trailingZeroDisplay }
  }
}

const pluralOperand = ({ integer, fraction }) => (fraction ? `${integer}.${fraction}` : integer)

module.exports = { Rounding, parseDecimal, pluralOperand, shift }
