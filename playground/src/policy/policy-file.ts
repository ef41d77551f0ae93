// A policy as JSON, in the form that `sandkeep --policy` reads.

import { createMemoryStore, createSandbox, type Sandbox, type SandboxOptions, type Tools } from 'sandkeep/web'
import { download } from '../download'
import { messageOf } from '../text'

/** Those keys of a policy file whose values JSON can hold. */
const KEYS = [
  'capabilities',
  'constraints',
  'maxCalls',
  'labels',
  'token',
  'trustedKeys',
  'metadata',
  'limits',
  'writable',
  'env',
]

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new Error(`The policy is not valid JSON: ${messageOf(error)}`, { cause: error })
  }
}

function parsePolicy(text: string): SandboxOptions {
  const given = parseJson(text)
  const policy = Array.isArray(given) ? { capabilities: given } : given
  if (typeof policy !== 'object' || policy === null) {
    throw new Error('The policy must be an object, or a list of capabilities.')
  }
  const keys = Object.keys(policy)
  const unknown = keys.find((key) => !KEYS.includes(key))
  if (unknown !== undefined) {
    throw new Error(`Unknown key "${unknown}" in the policy. The keys are: ${KEYS.join(', ')}.`)
  }
  if (keys.length === 0) throw new Error('An empty policy would grant every tool. To grant none, write [].')
  return policy
}

/** A sandbox under the policy that `text` holds. It rejects with the reason if that is not a policy for these tools. */
export async function sandboxUnder(text: string, options: SandboxOptions & { tools: Tools }): Promise<Sandbox> {
  const policy = parsePolicy(text)
  await download()
  return createSandbox({ ...policy, ...options, budgetStore: createMemoryStore() })
}
