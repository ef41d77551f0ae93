// The one bundle that holds the package's state. `index.ts` is its public face; the other entries also use the rest.

export * from './index'
export { platformName } from './addon'
export { bridge } from './bridge'
export { invalidOption } from './errors'
export { refusedResult } from './report'
export { applySchema } from './schema/validate'
export { Turns } from './turns'
export { checkKeys, checkOptional, show } from './validate'
export { decodeValue, encodeValue } from './values'
