// What the core uses of `node:util`.

export { inspect } from 'node-inspect-extracted'

/** Tells a built-in by its tag, which unlike `instanceof` also holds for one from another frame. */
function tagged(...names: string[]): (value: unknown) => boolean {
  const tags = names.map((name) => `[object ${name}]`)
  return (value) => typeof value === 'object' && tags.includes(Object.prototype.toString.call(value))
}

const isDataView = tagged('DataView')
const hasBytesTag = tagged('Uint8Array')

export const types = {
  isAnyArrayBuffer: tagged('ArrayBuffer', 'SharedArrayBuffer'),
  isArrayBuffer: tagged('ArrayBuffer'),
  isBoxedPrimitive: tagged('BigInt', 'Boolean', 'Number', 'String', 'Symbol'),
  isDataView,
  isDate: tagged('Date'),
  isMap: tagged('Map'),
  isNativeError: tagged('Error'),
  isPromise: tagged('Promise'),
  isRegExp: tagged('RegExp'),
  isSet: tagged('Set'),
  isTypedArray: (value: unknown): boolean => ArrayBuffer.isView(value) && !isDataView(value),
  isUint8Array: (value: unknown): boolean => ArrayBuffer.isView(value) && hasBytesTag(value),
}
