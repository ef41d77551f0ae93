/** `node:crypto`, loaded on first use: that takes longer than all the rest of start-up. */
export const nodeCrypto = (): typeof import('node:crypto') => require('node:crypto') as typeof import('node:crypto')

/** The SHA-256 of a list of texts, in hexadecimal. Lists that differ, if only by a lone surrogate, never give the same. */
export function digestOf(...texts: string[]): string {
  return nodeCrypto().createHash('sha256').update(JSON.stringify(texts)).digest('hex')
}
