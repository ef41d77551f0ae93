import { seededRandom } from './random'

const REGIONS = ['north', 'south', 'east', 'west']
const ROWS_AT_ONCE = 1000

const twoDigits = (number: number): string => (number < 10 ? `0${number}` : `${number}`)

/** Sales of 200 products as CSV, in whole rows that fill at least `size` bytes. */
export function salesCsv(size: number): Uint8Array<ArrayBuffer> {
  const random = seededRandom(1)
  const encoder = new TextEncoder()
  const csv = new Uint8Array(size + ROWS_AT_ONCE * 64)
  let length = encoder.encodeInto('id,date,product,region,qty,cents\n', csv).written
  for (let first = 1; length < size; first += ROWS_AT_ONCE) {
    let rows = ''
    for (let id = first; id < first + ROWS_AT_ONCE; id++) {
      const date = `2026-${twoDigits(1 + random(12))}-${twoDigits(1 + random(28))}`
      rows += `${id},${date},product-${random(200)},${REGIONS[random(4)]},${1 + random(20)},${100 + random(20_000)}\n`
    }
    length += encoder.encodeInto(rows, csv.subarray(length)).written
  }
  return csv.subarray(0, length)
}
