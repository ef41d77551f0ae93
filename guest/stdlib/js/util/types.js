'use strict'

const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1)
const instanceTest = (Kind) => (value) => value instanceof Kind
const tagTest = (pattern) => (value) => pattern.test(tagOf(value))

const KINDS = [
  ArrayBuffer,
  BigInt64Array,
  BigUint64Array,
  DataView,
  Date,
  Float16Array,
  Float32Array,
  Float64Array,
  Int8Array,
  Int16Array,
  Int32Array,
  Map,
  Promise,
  RegExp,
  Set,
  SharedArrayBuffer,
  Uint8Array,
  Uint8ClampedArray,
  Uint16Array,
  Uint32Array,
  WeakMap,
  WeakSet,
]
const BOXES = [BigInt, Boolean, Number, String, Symbol]

module.exports = {
  ...Object.fromEntries(KINDS.map((Kind) => [`is${Kind.name}`, instanceTest(Kind)])),
  ...Object.fromEntries(BOXES.map((Box) => [`is${Box.name}Object`, instanceTest(Box)])),
  isAnyArrayBuffer: tagTest(/^(Shared)?ArrayBuffer$/),
  isArgumentsObject: tagTest(/^Arguments$/),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: tagTest(/^Async(Generator)?Function$/),
  isBoxedPrimitive: (value) => BOXES.some((Box) => value instanceof Box),
  isGeneratorFunction: tagTest(/^(Async)?GeneratorFunction$/),
  isGeneratorObject: tagTest(/^(Async)?Generator$/),
  isMapIterator: tagTest(/^Map Iterator$/),
  isNativeError: Error.isError,
  isSetIterator: tagTest(/^Set Iterator$/),
  isTypedArray: instanceTest(Object.getPrototypeOf(Uint8Array)),
}
