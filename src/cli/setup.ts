// The options that `run`, `shell` and `mcp` share.

import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { ParseArgsConfig } from 'node:util'
import {
  checkKeys,
  createFileStore,
  type LabelOrigin,
  type PendingCall,
  type SandboxOptions,
  type Tools,
} from '../core'

/** A mistake on the command line, or in a file that it names. */
export class UsageError extends Error {}

export const SANDBOX_FLAGS = {
  tools: { type: 'string' },
  policy: { type: 'string' },
  store: { type: 'string' },
  mount: { type: 'string', multiple: true },
} as const satisfies ParseArgsConfig['options']

const POLICY_KEYS = [
  'capabilities',
  'constraints',
  'maxCalls',
  'labels',
  'token',
  'trustedKeys',
  'budgetStore',
  'onApproval',
  'onEvent',
  'metadata',
  'limits',
  'writable',
  'env',
]

/** Reads a text file, without its byte order mark. */
export async function readText(path: string): Promise<string> {
  return new TextDecoder().decode(await readFile(path))
}

/** Reads a JSON file. The error names it. */
export async function readJson(path: string): Promise<unknown> {
  const text = await readText(path)
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new UsageError(`${path} is not valid JSON: ${(error as Error).message}`)
  }
}

/** A module's default export, or its export called `name`, or else all its exports. */
async function importObject(path: string, name: string): Promise<unknown> {
  const exports = (await import(pathToFileURL(resolve(path)).href)) as Record<string, unknown>
  return exports[name] ?? exports.default ?? { ...exports }
}

async function readPolicy(path: string): Promise<SandboxOptions> {
  const given = await (/\.[cm]?[jt]s$/.test(path) ? importObject(path, 'policy') : readJson(path))
  const policy = Array.isArray(given) ? { capabilities: given } : given
  checkKeys(policy, POLICY_KEYS, path)
  // A file that says nothing would grant everything.
  if (Object.keys(policy as object).length === 0) throw new UsageError(`${path} holds no policy.`)
  return policy as SandboxOptions
}

function parseMount(flag: string): [string, string] {
  const [, folder = flag, path = '/workspace'] = /^(.{2,}|[^A-Za-z]):(\/.*)$/.exec(flag) ?? []
  return [path, folder]
}

/** The options of a sandbox, from {@link SANDBOX_FLAGS}. */
export async function sandboxOptions(flags: {
  tools?: string
  policy?: string
  store?: string
  mount?: string[]
}): Promise<SandboxOptions> {
  const mounts = (flags.mount ?? []).map(parseMount)
  const twice = mounts.find(([path], index) => mounts.findIndex(([other]) => other === path) !== index)
  if (twice) throw new UsageError(`Two folders are mounted at ${twice[0]}. Write --mount DIR:PATH.`)
  return {
    ...(flags.policy !== undefined && (await readPolicy(flags.policy))),
    ...(flags.store !== undefined && { budgetStore: createFileStore(flags.store) }),
    tools: flags.tools === undefined ? {} : ((await importObject(flags.tools, 'tools')) as Tools),
    mounts: Object.fromEntries(mounts),
  }
}

/** A value as one line of JSON, with a `BigInt` as a string and bytes as numbers. */
export function toJson(value: unknown): string {
  function plain(this: Record<string, unknown>, key: string, item: unknown): unknown {
    // A Buffer's `toJSON` has changed `item` already.
    const original = this[key]
    if (original instanceof Uint8Array) return [...original]
    return typeof item === 'bigint' || (typeof item === 'number' && !Number.isFinite(item)) ? `${item}` : item
  }
  return JSON.stringify(value, plain) ?? ''
}

const MAX_BRIEF_LENGTH = 160

/** The start of a value's JSON. */
export function briefJson(value: unknown): string {
  const json = toJson(value)
  return json.length > MAX_BRIEF_LENGTH ? `${json.slice(0, MAX_BRIEF_LENGTH)}…` : json
}

/** Escapes each character, but for line feeds and tabs, that could steer a terminal or reorder the text around it. */
export function printable(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028\u2029]/gu, escape)
}

/** A label, and what brought it. */
export function originText(origin: LabelOrigin): string {
  if (origin.source === 'tool') return `${origin.label} from ${JSON.stringify(origin.tool)}`
  return origin.source === 'file' ? `${origin.label} from ${JSON.stringify(origin.path)}` : origin.label
}

/** The question that asks a person about a call. */
export function approvalQuestion({ tool, input, labels = [] }: PendingCall): string {
  const warning = labels.length > 0 ? `Labelled ${labels.map(originText).join(', ')}. ` : ''
  return printable(`${warning}Allow ${JSON.stringify(tool)} with ${toJson(input)}?`)
}
