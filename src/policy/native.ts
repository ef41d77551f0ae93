import { fromHost } from '../bridge'
import { native, type NativeBridge } from '../native'

/** A list of patterns, each with its alternatives, compiled in Rust. Inputs are in the form of `projection.ts`. */
export interface NativeLink {
  /** The indexes of the patterns that match a tool's name. */
  matching(name: string): number[]
  /** The first alternative of a pattern, from `start` on, whose rules hold; -1 if there is none. */
  firstHolding(pattern: number, start: number, input: string): number
  /** Those of some alternatives whose rules hold or cannot be judged. */
  notRuledOut(pattern: number, alternatives: number[], input: string): number[]
  /** A sentence for each rule of an alternative that the input breaks. */
  violations(pattern: number, alternative: number, input: string): string[]
  /** Judges an input by every alternative of a pattern, on another thread. The pieces must not change. */
  examine(bridge: NativeBridge, ticket: number, pattern: number, input: Buffer[]): void
  /** An alternative's rules as text. */
  rules(pattern: number, alternative: number): string[]
}

/** The part of the addon that `crates/node/src/policy.rs` defines. */
export interface PolicyAddon {
  PolicyLink: new (patterns: string) => NativeLink
  /**
   * A JavaScript regular expression that runs in linear time. Throws for one that cannot.
   * `test` gives `null` where finding out would take too much work.
   */
  LinearRegExp: new (source: string) => { test(text: string): boolean | null }
  /** The private key, then the public one. */
  generateTokenKeys(): [string, string]
  mintToken(privateKey: string, content: string): string
  attenuateToken(token: string, content: string): string
  /** The content of each block, once the signatures are verified. */
  openToken(token: string, trustedKeys: readonly string[]): string[]
  tokenIds(token: string): string[]
}

/** Calls the addon, and turns what it refuses into a `SandkeepError`. */
export function withAddon<T>(use: (addon: PolicyAddon) => T): T {
  const addon: PolicyAddon = native()
  try {
    return use(addon)
  } catch (error) {
    throw fromHost(error)
  }
}
