import { fromHost } from '../bridge'
import { native, type Addon } from '../native'

export type { PolicyLink as NativeLink } from '../native-binding'

/** The part of a host that `crates/node/src/policy.rs` defines. */
export type PolicyAddon = Pick<
  Addon,
  'PolicyLink' | 'LinearRegExp' | 'generateTokenKeys' | 'mintToken' | 'attenuateToken' | 'openToken' | 'tokenIds'
>

/** Calls the addon, and turns what it refuses into a `SandkeepError`. */
export function withAddon<T>(use: (addon: PolicyAddon) => T): T {
  const addon: PolicyAddon = native()
  try {
    return use(addon)
  } catch (error) {
    throw fromHost(error)
  }
}
