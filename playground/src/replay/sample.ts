import raffle from '../../examples/raffle.js?raw'
import { DEFAULT_POLICY } from '../policy/policy'
import { sandboxUnder } from '../policy/policy-file'
import { noEffects, shopTools } from '../policy/shop'
import type { Recorded } from './recording'

/** Records a run in the shop that depends on chance, the clock and an approval, which it is given. */
export async function recordSample(): Promise<Recorded> {
  const sandbox = await sandboxUnder(DEFAULT_POLICY, { tools: shopTools(noEffects()), record: true })
  try {
    const { pending = [] } = await sandbox.run(raffle)
    const { output } = await sandbox.resume(Object.fromEntries(pending.map(({ id }) => [id, true])))
    return { bytes: await sandbox.recording(), liveOutput: output }
  } finally {
    await sandbox.dispose()
  }
}
