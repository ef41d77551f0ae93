// Rules and tokens, from the instance on the application's thread. See `crates/wasm/src/policy.rs`.

import type { NativeBridge } from '../native'
import type { NativeLink, PolicyAddon } from '../policy/native'
import type { Bridge } from './bridge'
import type { LocalHost } from './local-host'

export function policyAddon(local: LocalHost): PolicyAddon {
  const ask = <Result>(question: unknown, parts?: string[]): Result => local.ask({ policy: question }, parts)
  const collected = new FinalizationRegistry<number>((id) => ask({ forget: id }))
  let lastId = 0

  /** Compiles `source` in the instance, now and whenever that has been replaced. Gives the way to its id. */
  function compile(owner: object, kind: 'compileLink' | 'compileExpression', source: string): () => number {
    const id = ++lastId
    let generation: number | undefined
    function current(): number {
      if (generation !== local.generation) ask({ [kind]: id }, [source])
      generation = local.generation
      return id
    }
    current()
    collected.register(owner, id)
    return current
  }

  class PolicyLink implements NativeLink {
    readonly #patterns: string
    readonly #id: () => number

    constructor(patterns: string) {
      this.#patterns = patterns
      this.#id = compile(this, 'compileLink', patterns)
    }

    matching(name: string): number[] {
      return ask({ matching: [this.#id(), name] })
    }

    firstHolding(pattern: number, start: number, input: string): number {
      return ask<number | null>({ firstHolding: [this.#id(), pattern, start] }, [input]) ?? -1
    }

    notRuledOut(pattern: number, alternatives: number[], input: string): number[] {
      return ask({ notRuledOut: [this.#id(), pattern, alternatives] }, [input])
    }

    violations(pattern: number, alternative: number, input: string): string[] {
      return ask({ violations: [this.#id(), pattern, alternative] }, [input])
    }

    examine(bridge: NativeBridge, ticket: number, pattern: number, input: Buffer[]): void {
      ;(bridge as Bridge).connection().start(ticket, { examine: { ticket, pattern } }, [this.#patterns, ...input])
    }

    rules(pattern: number, alternative: number): string[] {
      return ask({ rules: [this.#id(), pattern, alternative] })
    }
  }

  class LinearRegExp {
    readonly #id: () => number

    constructor(source: string) {
      this.#id = compile(this, 'compileExpression', source)
    }

    test(text: string): boolean | null {
      return ask({ test: this.#id() }, [text])
    }
  }

  return {
    PolicyLink,
    LinearRegExp,
    generateTokenKeys: () => ask('generateKeys'),
    mintToken: (privateKey, content) => ask({ mint: [privateKey, content] }),
    attenuateToken: (token, content) => ask({ attenuate: [token, content] }),
    openToken: (token, trustedKeys) => ask({ open: [token, trustedKeys] }),
    tokenIds: (token) => ask({ ids: token }),
  }
}
