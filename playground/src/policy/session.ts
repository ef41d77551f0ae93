// A run against the shop. Each gets a new shop and a new sandbox, under the policy of that moment, and is recorded.

import { signal } from '@preact/signals'
import type { ApprovalDecisions, Sandbox } from 'sandkeep/web'
import { throttled } from '../throttle'
import type { Recorded } from '../replay/recording'
import { Runner, type Script } from '../runner'
import { noteEvent, type ShopCall } from './calls'
import { EXAMPLES } from './examples'
import { policy } from './policy'
import { sandboxUnder } from './policy-file'
import { noEffects, shopTools, type Effects } from './shop'

export const script = signal<Script>(EXAMPLES[0])
export const runner = new Runner()
/** What the latest run has tried and done. */
export const trail = signal<{ calls: ShopCall[]; effects: Effects }>()

let opened: Promise<Sandbox> | undefined

function openShop(): Promise<Sandbox> {
  const calls = new Map<string, ShopCall>()
  const effects = noEffects()
  const show = throttled(() => {
    if (opened === sandbox) trail.value = { calls: [...calls.values()], effects: { ...effects } }
  })
  const sandbox = sandboxUnder(policy.value, {
    tools: shopTools(effects),
    record: true,
    onEvent(event) {
      noteEvent(calls, event)
      show()
    },
  })
  return sandbox
}

export function runScript(): Promise<void> {
  const { code, language } = script.value
  return runner.start(async (controls) => {
    // One that failed to open has been reported by its own run.
    opened?.then((earlier) => earlier.dispose()).catch(() => {})
    trail.value = undefined
    opened = openShop()
    const sandbox = await runner.prepare('Starting', opened, controls)
    return sandbox.run(code, { language, ...controls })
  })
}

export function runExample(example: Script): Promise<void> {
  script.value = example
  return runScript()
}

/** Continues the paused run. */
export function decide(decisions: ApprovalDecisions | 'abort'): Promise<void> {
  return runner.start(async (controls) => (await opened!).resume(decisions, controls))
}

export function stop(): void {
  if (runner.result.value?.status === 'paused') void decide('abort')
  else runner.stop()
}

/** The recording of the latest run. */
export async function recording(): Promise<Recorded> {
  const liveOutput = runner.result.value?.output
  return { bytes: await (await opened!).recording(), liveOutput }
}
