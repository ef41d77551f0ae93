// Expands a grammar at random. A rule is a list of templates, in which `‹name›` stands for another rule.

/** Past this depth a rule takes one of its first two templates, so those must lead to an end. */
const MAX_DEPTH = 6

/** A generator of whole numbers below a bound, which repeats for a seed (mulberry32). */
export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1)
  return (bound) => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), state | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return ((mixed ^ (mixed >>> 14)) >>> 0) % bound
  }
}

/**
 * A rule's templates from raw text: one a line, or parted by ` ¦ `. `¶` is a newline and `∅` is nothing. `§` and `´` are
 * the dollar sign and the backquote, where JavaScript would take those for its own.
 */
export const rule = ({ raw: [text] }) =>
  text
    .trim()
    .split(/\n\s*| ¦ /)
    .map((template) => template.replaceAll('¶', '\n').replaceAll('∅', '').replaceAll('§', '$').replaceAll('´', '`'))

export function expand(grammar, name, random, depth = 0) {
  const templates = grammar[name]
  const template = templates[random(depth > MAX_DEPTH ? Math.min(2, templates.length) : templates.length)]
  return template.replaceAll(/‹(\w+)›/g, (_, inner) => expand(grammar, inner, random, depth + 1))
}

/** From one to `most` expansions of a rule. */
export const several = (grammar, name, random, most) =>
  Array.from({ length: 1 + random(most) }, () => expand(grammar, name, random))

export const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`
