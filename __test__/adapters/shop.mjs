// The tools, the policy and the scripts that every framework's tests use.

import { param } from 'sandkeep'

export function shop() {
  const effects = []
  return {
    effects,
    options: {
      tools: {
        reserve: () => void effects.push('reserve'),
        refund: ({ cents }) => (effects.push(`refund ${cents}`), `refunded ${cents}`),
      },
      capabilities: [
        { pattern: 'reserve' },
        { pattern: 'refund', constraints: [param('cents').lte(100)] },
        { pattern: 'refund', constraints: [param('cents').lte(5000)], approval: true },
      ],
    },
  }
}

export const DENIED = { code: 'return refund({ cents: 9000 })' }
export const ALLOWED = { code: 'tool refund --cents 90', language: 'shell' }
export const ASKS = { code: 'await reserve(); return refund({ cents: 4000 })' }
export const ASKS_TWICE = { code: 'await reserve(); await refund({ cents: 4000 }); return refund({ cents: 3000 })' }
