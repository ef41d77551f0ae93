// Programs that give a list of lines for a seed and a count. Each is run from its source, in two engines.

const RANDOM = `
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647
const below = (bound) => Math.floor(random() * bound)
const pick = (items) => items[below(items.length)]
`

const fromBody = (body) => `(seed, count) => { ${RANDOM}; return Array.from({ length: count }, () => { ${body} }) }`

export const programs = {
  'regular expressions': fromBody(String.raw`
    const ATOMS = ['a', 'b', 'B', ' ', 'é', 'Ж', '😀', '.', '\\d', '\\w', '\\W', '\\s', '\\S', '[ab]', '[^a]', '[a-zЖ]', '[^]', '\\n']
    const QUANTIFIERS = ['', '', '', '*', '+', '?', '{2}', '{1,3}', '{2,}', '{0,2}', '*?', '+?', '{2}?', '{0}']
    const term = (depth) => {
      const kind = below(depth > 0 ? 12 : 8)
      if (kind < 7) return pick(ATOMS) + pick(QUANTIFIERS)
      if (kind === 7) return pick(['^', '^', '$', '\\b'])
      if (kind === 8) return pick(['(?=', '(?<=']) + choice(depth - 1) + ')'
      return pick(['(', '(', '(?:']) + choice(depth - 1) + ')' + pick(QUANTIFIERS)
    }
    const sequence = (depth) => Array.from({ length: 1 + below(3) }, () => term(depth)).join('')
    const choice = (depth) => Array.from({ length: 1 + below(4) / 3 }, () => sequence(depth)).join('|')
    const source = choice(2)
    const flags = ['g', 'i', 'm', 's', 'u', 'y'].filter((flag) => below(flag === 'y' ? 8 : 3) === 0).join('')
    // V8 can try a lookbehind between the halves of a pair, which the standard does not.
    const wide = flags.includes('u') && source.includes('(?') ? 'Ж' : '😀'
    const letters = pick([['a', 'a', 'b', 'B', '1', ' ', '\n', 'é'], ['a', 'b', '1', ' ', 'Ж', 'ж', wide]])
    const text = Array.from({ length: below(12) }, () => pick(letters)).join('')
    const expression = new RegExp(source, flags)
    const results = [
      expression.flags,
      expression.test(text),
      expression.lastIndex,
      expression.exec(text),
      text.match(expression),
      text.split(expression),
      text.search(expression),
      text.replace(expression, pick(['', '<$&>', '$1|$2', '$$$0', "$'-$01$10", '$<x>$'])),
      text.replace(expression, (...parts) => parts.join()),
      expression.lastIndex,
      expression.global && [...text.matchAll(expression)].map((match) => [match.index, ...match]),
    ]
    return JSON.stringify([source, flags, text, results])`),

  numbers: fromBody(String.raw`
    const digits = (most) => Array.from({ length: below(most) }, () => pick([...'00159234678'])).join('')
    const text = pick(['', '', '-', '+', ' ']) + digits(pick([3, 8, 18])) + pick(['', '.', '.']) + digits(pick([3, 8])) + pick(['', '', '', 'e3', 'x'])
    const number = pick([Number(text), parseFloat(text) * 3, parseFloat(text) / 7, below(2000) / 8 - 100, -0])
    const divisor = pick([7, 2147483647, 2 ** 32, 0.5, -3, 0])
    const results = [Number(text), 1 / text, parseFloat(text), parseInt(text), number, number % divisor, 1 / (number % divisor)]
    return [text, ...results, number.toFixed(below(5)), number.toFixed(below(20)), number < divisor, number == text].join()`),

  'changes at the ends of arrays': fromBody(String.raw`
    const items = Array.from({ length: pick([0, 5, 31, 40, 100]) }, (_, index) => ({ index }))
    const fresh = () => Array.from({ length: below(pick([3, 30])) }, () => 'item' + below(100))
    const changes = [
      () => items.shift(),
      () => items.pop(),
      () => items.unshift(...fresh()),
      () => items.push(...fresh()),
      () => items.splice(0, below(20)),
      () => items.splice(below(120) - 20, below(10), ...fresh()),
      () => (items[items.length] = 0),
      () => below(8) === 0 && (items.length = below(items.length + 3)),
      () => below(20) === 0 && delete items[below(9)],
      () => items.reverse().length,
    ]
    const hash = (text) => [...text].reduce((sum, each) => (sum * 31 + each.charCodeAt(0)) % 1000003, 0)
    const results = Array.from({ length: 12 }, () => pick(changes)())
    return [items.length, hash(JSON.stringify([results, items, Object.keys(items).length]))].join()`),

  'objects of similar layouts': fromBody(String.raw`
    const key = () => pick(['a', 'b', 'c', 'd', 'e', 'f', 'g', 7])
    const make = () => pick([() => ({}), () => ({ a: 1, b: 2 }), () => ({ a: 1, b: 2, c: 3, d: 4, e: 5 }), () => Object.create({ c: 9 })])()
    const objects = [make(), make(), make()]
    for (let step = 0; step < 12; step++) {
      const index = below(3), object = objects[index]
      pick([
        () => (object[key()] = step),
        () => (object.c = step),
        () => (object.f = [step]),
        () => (objects[index] = { ...pick(objects) }),
        () => (objects[index] = { ...pick(objects), g: step, ...pick(objects) }),
        () => below(3) === 0 && delete object[key()],
        () => below(6) === 0 && Object.freeze(object),
        () => below(3) === 0 && Reflect.defineProperty(object, key(), { value: step, enumerable: below(2) === 0 }),
        () => below(3) === 0 && Reflect.defineProperty(object, key(), { get: () => step, enumerable: true }),
      ])()
    }
    return JSON.stringify(objects.map((object) => [Object.getOwnPropertyDescriptors(object), object.c, object['d']]))`),

  'texts read as dates': fromBody(String.raw`
    const FORMS = [
      '2024-03-05T14:07:09.123Z', '2024-03-05', '2024-03', '+002024-03-05T24:00:00+05:30', '2024-03-05 14:07:09-0800',
      'Tue, 05 Mar 2024 14:07:09 GMT', 'March 5, 2024 2:07 PM EST', '3/5/2024, 12:07:09 AM', '5-Mar-24', '2024/03/05 14:07',
      'Tue Mar 05 2024 14:07:09 GMT+0100 (Central European Time)', '31.12.2024', '20240305', '555-1234', 'Order 12',
    ]
    const PIECES = ['', '', ...'0 00 1 12 13 24 31 32 60 99 0000 2024 123456 0000000000012 - + : . / , T t z pm UTC Sept x ( ) é _'.split(' '), ' ']
    const parts = pick(FORMS).match(/\d+|[a-z]+|./gi)
    for (let changes = below(4); changes > 0; changes--) parts.splice(below(parts.length + 1), below(3), pick(PIECES))
    return parts.join('') + ' => ' + Date.parse(parts.join(''))`),

  'texts in the order of their locale': fromBody(String.raw`
    const letter = () => (below(3) ? pick([...'aAbB1 é\u0301']) : String.fromCharCode(below(128)))
    const [left, right] = [0, 0].map(() => Array.from({ length: below(5) }, letter).join(''))
    return JSON.stringify([left, right, left.localeCompare(right), left.localeCompare(left.toUpperCase() + right)])`),

  'long strings built in pieces': fromBody(String.raw`
    const piece = () => pick(['a', 'é', 'Ж', '1']).repeat(pick([0, 1, 30, 600, 1100]))
    let built = ''
    const pieces = []
    for (let step = below(20) === 0 ? 150 : below(12); step > 0; step--) {
      const next = piece(), way = below(4)
      built = way === 0 ? built + next : way === 1 ? ${'`${built}${next}`'} : way === 2 ? built.concat(next) : next + built
      if (way === 3) pieces.unshift(next)
      else pieces.push(next)
    }
    const flat = pieces.join(''), place = below(flat.length)
    return [built == flat, flat != built, built === flat, built <= flat, built[place], built.length, new Set([built, flat]).size].join()`),
}
