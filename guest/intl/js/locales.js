'use strict'
// Which locales there are, and their tables.

const tables = new Map()

/** Lays a region's differences over its language's table. */
function overlay(base, changes) {
  if (typeof base !== 'object' || typeof changes !== 'object' || !changes || Array.isArray(changes))
    return changes ?? undefined
  const result = { ...base }
  for (const key of Object.keys(changes)) result[key] = overlay(base[key], changes[key])
  return result
}

/** A table by its name, which for a locale's is as in `en-GB/dates`. */
function table(name) {
  return tables.getOrInsertComputed(name, () => {
    const own = JSON.parse(native.table(name))
    return name[2] === '-' ? overlay(table(name.slice(0, 2) + name.slice(5)), own) : own
  })
}

const TAG =
  /^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-(?:[a-z\d]{5,8}|\d[a-z\d]{3}))*)((?:-[a-z\d](?:-[a-z\d]{1,8})+)?)$/

function parseTag(tag) {
  const match = TAG.exec(tag.toLowerCase())
  if (!match) throw new RangeError(`Incorrect locale information provided: ${JSON.stringify(tag)}`)
  const [, language, lowerScript, lowerRegion, variants, extensions] = match
  const [script, region] = [
    lowerScript && lowerScript[0].toUpperCase() + lowerScript.slice(1),
    lowerRegion?.toUpperCase(),
  ]
  const baseName = [language, script, region].filter(Boolean).join('-') + variants
  return { language, script, region, variants, extensions, baseName, tag: baseName + extensions }
}

function tagsOf(locales) {
  if (locales === null) throw new TypeError('Incorrect locale information provided')
  const list = typeof locales === 'string' ? [locales] : Array.from(locales ?? [])
  return list.map((tag) => {
    if (typeof tag !== 'string' && typeof tag !== 'object')
      throw new TypeError('Language ID should be string or object.')
    return parseTag(`${tag}`)
  })
}

/** The locale whose tables serve a tag, if there is one. */
function sourceOf({ language, script, region, variants }) {
  const regions = language.length === 2 ? table('languages')[language] : undefined
  if (!regions || variants || (script && `${language}-${script}` !== 'zh-Hans')) return undefined
  if (region === undefined || region === regions[0]) return language
  return regions.includes(region) ? `${language}-${region}` : undefined
}

function supportedTags() {
  return Object.entries(table('languages')).flatMap(([language, regions]) =>
    regions.map((region) => `${language}-${region}`),
  )
}

/**
 * Chooses the first locale asked for. Node would take it whatever it is, so falling back to a later one, or to English,
 * would give another result in silence. `default` and `und` name no language in Node either.
 */
function resolveLocale(locales) {
  const wanted = tagsOf(locales).find(({ language }) => language !== 'default' && language !== 'und')
  if (!wanted) return { name: 'en-US', language: 'en', source: 'en', keywords: {} }
  const source = sourceOf(wanted)
  if (!source || /^-[^u]/.test(wanted.extensions)) {
    throw new RangeError(
      `The locale "${wanted.tag}" is not available in this sandbox. It has ${supportedTags().join(', ')}`,
    )
  }
  const pairs = wanted.extensions.matchAll(/-([a-z]{2})(?=-|$)((?:-[a-z\d]{3,8})*)/g)
  const keywords = Object.fromEntries(pairs.map(([, key, value]) => [key, value.slice(1) || 'true']))
  return { name: wanted.baseName, language: wanted.language, source, keywords }
}

/** A locale's name, with those of its keywords that had an effect: `used` has the values in force. */
function resolvedName({ name, keywords }, used) {
  const kept = Object.keys(used).filter((key) => keywords[key] === `${used[key]}`)
  return kept.length === 0
    ? name
    : `${name}-u${kept.map((key) => `-${key}-${keywords[key]}`.replace('-true', '')).join('')}`
}

const getCanonicalLocales = (locales) => [...new Set(tagsOf(locales).map(({ tag }) => tag))]
const supportedLocalesOf = (locales) => getCanonicalLocales(locales).filter((tag) => sourceOf(parseTag(tag)))

const compiled = new Map()

/** A template as pieces, each `{ type, value }`. The value of a field is its detail, if it has one. */
function piecesOf(template) {
  return compiled.getOrInsertComputed(template, () =>
    Array.from(template.matchAll(/\{(\w+)(?::([^}]*))?\}|[^{]+/g), ([text, type, value]) =>
      type ? { type, value } : { type: 'literal', value: text },
    ),
  )
}

function joinParts(parts) {
  let text = ''
  for (let index = 0; index < parts.length; index++) text += parts[index].value
  return text
}

module.exports = {
  getCanonicalLocales,
  joinParts,
  parseTag,
  piecesOf,
  primitives: native,
  resolveLocale,
  resolvedName,
  supportedLocalesOf,
  table,
}
