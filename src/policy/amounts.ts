// Totals are kept as whole numbers of tiny units, so that 0.1 + 0.1 + 0.1 is 0.3 and no small amount is lost in a large sum.

const DECIMALS = 18
const ONE = 10n ** BigInt(DECIMALS)

/** An amount in units, read as the decimal that it prints as and rounded up. A negative amount is nothing. */
export function toUnits(amount: number | bigint): bigint {
  if (amount <= 0) return 0n
  if (typeof amount === 'bigint' || Number.isSafeInteger(amount)) return BigInt(amount) * ONE
  const [mantissa = '', exponent] = amount.toExponential().split('e')
  const digits = mantissa.replace('.', '')
  const shift = DECIMALS + Number(exponent) - (digits.length - 1)
  const scale = 10n ** BigInt(Math.abs(shift))
  return shift >= 0 ? BigInt(digits) * scale : (BigInt(digits) + scale - 1n) / scale
}

/** The number nearest to some units. */
export function fromUnits(units: bigint): number {
  return Number(`${units}e-${DECIMALS}`)
}
