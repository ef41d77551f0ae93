// Keeps the application's credentials from a script, where a server repeats them.

import type { HeaderMap } from './parameters'

/** The texts to hide, the longest first. */
export interface Secrets {
  /** Any value may be a credential, and an error loses little if a harmless one is hidden. */
  inErrors: readonly string[]
  /** A result is data, so only what is plainly a credential is hidden there. */
  inResults: readonly string[]
}

const HARMLESS_NAME = /^(accept(-.*)?|content-type|user-agent|idempotency-key|(.*[-_])?version)$/i
const SECRET_NAME = /app_?id|auth|cookie|credential|key|password|secret|session|sig|token/i
const MIN_LENGTH_IN_ERRORS = 8
const MIN_LENGTH_IN_RESULTS = 16

/** Each value whole and in its parts, as it is and as a URL or JSON would spell it. */
function spellingsOf(entries: readonly [string, string][], minLength: number): string[] {
  const parts = entries.flatMap(([, value]) => [value, ...value.split(/[\s;=]+/)])
  const spellings = parts
    .filter((part) => part.length >= minLength)
    .flatMap((part) => [part, encodeURIComponent(part), part.replaceAll('/', '\\/')])
  return [...new Set(spellings)].sort((a, b) => b.length - a.length)
}

/** Finds the secrets among the application's headers and the query of its `baseUrl`. */
export function secretsOf(headers: HeaderMap, base: URL): Secrets {
  const suspects = [...headers, ...base.searchParams].filter(([name]) => !HARMLESS_NAME.test(name))
  const credentials = suspects.filter(([name]) => SECRET_NAME.test(name))
  return {
    inErrors: spellingsOf(suspects, MIN_LENGTH_IN_ERRORS),
    inResults: spellingsOf(credentials, MIN_LENGTH_IN_RESULTS),
  }
}

/** The text with a mark in place of each secret. */
export function hide(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
}
