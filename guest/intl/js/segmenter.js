'use strict'

const { primitives } = require('internal/intl/locales')
const { Options, unavailable } = require('internal/intl/options')

/** Scripts without spaces, whose words only a dictionary can find. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u

class Segmenter {
  #resolved

  constructor(locales, given) {
    const options = new Options('Segmenter', locales, given)
    this.#resolved = {
      locale: options.locale.name,
      granularity: options.oneOf('granularity', ['grapheme', 'word', 'sentence']),
    }
  }

  segment(text) {
    const [input, { granularity }] = [`${text}`, this.#resolved]
    if (granularity === 'word' && UNSPACED.test(input)) {
      throw unavailable(
        'Finding words in Chinese, Japanese, Thai, Lao, Khmer or Burmese text',
        'Use the granularity "grapheme"',
      )
    }
    const lengths = primitives.segments(input.toWellFormed(), granularity)
    function* segments() {
      let index = 0
      for (const length of lengths) {
        const data = { segment: input.slice(index, index + length), index, input }
        yield granularity === 'word' ? { ...data, isWordLike: /[\p{L}\p{Nd}\p{Nl}]/u.test(data.segment) } : data
        index += length
      }
    }
    const containing = (position = 0) =>
      segments().find(({ index, segment }) => index <= position && position < index + segment.length)
    return Object.create({ [Symbol.iterator]: segments, containing })
  }

  resolvedOptions() {
    return { ...this.#resolved }
  }
}

module.exports = { Segmenter }
