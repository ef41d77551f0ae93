// The text in the policy editor, and what sandkeep makes of it.

import { effect, signal } from '@preact/signals'
import DEFAULT_POLICY from '../../examples/policy.json?raw'
import { progress } from '../download'
import { page } from '../route'
import { messageOf } from '../text'
import { sandboxUnder } from './policy-file'
import { noEffects, shopTools } from './shop'

export { DEFAULT_POLICY }

/** For a valid policy, the text that the model would be given. */
export type Verdict = { isValid: true; description: string } | { isValid: false; problem: string }

const TYPING_PAUSE_MS = 300

export const policy = signal(DEFAULT_POLICY)
export const verdict = signal<Verdict>()

async function judge(text: string): Promise<Verdict> {
  try {
    const sandbox = await sandboxUnder(text, { tools: shopTools(noEffects()) })
    const description = sandbox.describe()
    await sandbox.dispose()
    return { isValid: true, description }
  } catch (error) {
    return { isValid: false, problem: messageOf(error) }
  }
}

effect(() => {
  const text = policy.value
  if (page.value !== 'policy' || progress.value.state !== 'ready') return undefined
  const timer = setTimeout(async () => {
    const found = await judge(text)
    if (text === policy.value) verdict.value = found
  }, TYPING_PAUSE_MS)
  return () => clearTimeout(timer)
})
