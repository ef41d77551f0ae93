import { types } from 'node:util'
import { invalidOption, SandkeepError } from '../errors'
import { messageOf } from '../failure'
import type { Tools } from '../gate/options'
import { isPlainObject } from '../plain-data'
import { noteMinted } from '../stores/default'
import { checkCapabilities } from './capability'
import type { Capability, LabelMap } from './capability-types'
import { checkLabelRules } from './label-rules'
import { Labelling } from './labelling'
import { Link } from './link'
import { assertApprovalsReachable } from './mistakes'
import { withAddon } from './native'

const VERSION = 1

/** Compiling one can take milliseconds, and whoever holds a token can add them. */
const MAX_EXPRESSIONS = 32

/** An Ed25519 key pair. Keep the private key where tokens are minted; sandboxes need only the public one. */
export interface KeyPair {
  privateKey: string
  publicKey: string
}

/** What a new token grants, and until when. */
export interface MintOptions<T extends Tools = Tools> {
  privateKey: string
  capabilities: readonly NoInfer<Capability<T, string>>[]
  /** The labels that tools and files bring, besides those that the sandbox declares. */
  labels?: NoInfer<LabelMap<T>>
  /** A date, or epoch milliseconds. */
  expiresAt: Date | number
}

/** How to narrow a token. At least one of the three is needed. */
export interface AttenuateOptions<T extends Tools = Tools> {
  /** A call must pass these as well as all that the token already has. */
  capabilities?: readonly NoInfer<Capability<T, string>>[]
  /** Further labels. Those that the token has already stay. */
  labels?: NoInfer<LabelMap<T>>
  /** A date, or epoch milliseconds. It cannot extend the token's life. */
  expiresAt?: Date | number
}

function assertKeys(
  options: unknown,
  known: readonly string[],
  label: string,
): asserts options is Record<string, unknown> {
  if (!isPlainObject(options)) throw invalidOption(`${label} takes an object with ${known.join(', ')}`)
  const unknown = Object.keys(options).find((key) => !known.includes(key))
  if (unknown !== undefined) throw invalidOption(`${label} does not know "${unknown}". It takes ${known.join(', ')}`)
}

function checkExpiry(expiresAt: unknown): number {
  const time = types.isDate(expiresAt) || typeof expiresAt === 'number' ? new Date(expiresAt).getTime() : NaN
  if (Number.isNaN(time)) throw invalidOption('expiresAt must be a Date or epoch milliseconds')
  return time
}

function assertFewExpressions(contents: readonly string[]): void {
  let count = 0
  for (const content of contents) {
    JSON.parse(content, (key, value: unknown) => {
      if (key === 'op' && value === 'matches') count += 1
      return value
    })
  }
  if (count > MAX_EXPRESSIONS) throw invalidOption(`a token can have at most ${MAX_EXPRESSIONS} matches rules`)
}

/** The JSON that one block carries. */
function blockContent(options: Record<string, unknown>): string {
  const capabilities = 'capabilities' in options ? checkCapabilities(options.capabilities) : undefined
  if (capabilities?.some(({ predicate }) => predicate)) throw invalidOption('a token cannot carry a predicate')
  if (capabilities?.some(({ budget }) => typeof budget?.key === 'function')) {
    throw invalidOption('a token cannot carry a function: give budget.key as a string')
  }
  const labels = 'labels' in options ? checkLabelRules(options.labels) : undefined
  // Compiled here only so that a mistake fails where it was written.
  const link = new Link({ source: 'token', scope: '', grants: true, capabilities: capabilities ?? [], labels })
  assertApprovalsReachable(link)
  void new Labelling([link])
  const expiresAt = 'expiresAt' in options ? checkExpiry(options.expiresAt) : undefined
  const content = JSON.stringify({ sandkeep: VERSION, capabilities, labels, expiresAt })
  assertFewExpressions([content])
  return content
}

function assertToken(token: unknown): asserts token is string {
  if (typeof token !== 'string') throw new SandkeepError('INVALID_TOKEN', 'the token is invalid: it is not a string')
}

/** Lets the default store keep the budgets of a token's last block, which has `content`. Gives the token. */
function noteBudgets(token: string, content: string): string {
  const block = JSON.parse(content) as { capabilities?: Capability[]; expiresAt?: number }
  if (block.capabilities?.some(({ maxCalls, maxTotal }) => maxCalls !== undefined || maxTotal !== undefined)) {
    noteMinted(tokenIds(token).at(-1) as string, block.expiresAt)
  }
  return token
}

/** Makes the keys with which tokens are minted and verified. */
export function generateKeyPair(): KeyPair {
  return withAddon((addon) => addon.generateTokenKeys())
}

/** Signs a grant. All who hold the token share its budgets. Give `typeof tools` as `T` to have the rules type-checked. */
export function mintToken<T extends Tools = Tools>(options: MintOptions<T>): string {
  assertKeys(options, ['privateKey', 'capabilities', 'labels', 'expiresAt'], 'mintToken')
  const { privateKey, capabilities, expiresAt, ...optional } = options
  if (typeof privateKey !== 'string') throw invalidOption('privateKey must be a string from generateKeyPair()')
  const content = blockContent({ capabilities, expiresAt, ...optional })
  return noteBudgets(
    withAddon((addon) => addon.mintToken(privateKey, content)),
    content,
  )
}

/** Makes a token that allows no more than `token`, and spends its budgets too. It needs no key. */
export function attenuateToken<T extends Tools = Tools>(token: string, options: AttenuateOptions<T>): string {
  assertToken(token)
  assertKeys(options, ['capabilities', 'labels', 'expiresAt'], 'attenuateToken')
  if (Object.keys(options).length === 0) throw invalidOption('attenuateToken needs capabilities, labels or expiresAt')
  const content = blockContent(options)
  return noteBudgets(
    withAddon((addon) => addon.attenuateToken(token, content)),
    content,
  )
}

/**
 * The ids of a token and of those that it was attenuated from, its own last. Revoking one revokes every token made
 * from it. This does not verify the token.
 */
export function tokenIds(token: string): string[] {
  assertToken(token)
  return withAddon((addon) => addon.tokenIds(token))
}

/** Verifies a token, and gives a link for each of its blocks. It may have expired. */
export function openToken(token: string, trustedKeys: readonly string[]): Link[] {
  const contents = withAddon((addon) => addon.openToken(token, trustedKeys))
  const ids = tokenIds(token)
  let expiresAt = Infinity
  try {
    assertFewExpressions(contents)
    return contents.map((content, index) => {
      const block: unknown = JSON.parse(content)
      if (!isPlainObject(block) || block.sandkeep !== VERSION)
        throw new Error(`this release reads only version ${VERSION}`)
      assertKeys(block, ['sandkeep', 'capabilities', 'labels', 'expiresAt'], 'a block')
      if (index === 0 || 'expiresAt' in block) expiresAt = Math.min(expiresAt, checkExpiry(block.expiresAt))
      const grants = index === 0 || 'capabilities' in block
      const capabilities = grants ? checkCapabilities(block.capabilities) : []
      const labels = 'labels' in block ? checkLabelRules(block.labels) : undefined
      const id = ids[index] as string
      const keySpace = index === 0 ? undefined : ids[0]
      return new Link({
        source: 'token',
        scope: `token:${id}`,
        grants,
        capabilities,
        labels,
        keySpace,
        token: { id, expiresAt },
      })
    })
  } catch (error) {
    throw new SandkeepError('INVALID_TOKEN', `the token is invalid: ${messageOf(error)}`)
  }
}
