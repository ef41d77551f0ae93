// The key, the tools and the policy of the committed samples.

export const key = 'the key of the committed samples, which is no secret'

export function sampleOptions(effects = []) {
  const note = (name) => (input) => (effects.push(name), input)
  return {
    tools: { look: note('look'), pay: note('pay') },
    capabilities: [
      { pattern: 'look', maxCalls: 3 },
      { pattern: 'pay', approval: true },
    ],
  }
}
