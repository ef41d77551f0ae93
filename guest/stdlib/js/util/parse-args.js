'use strict'
// `util.parseArgs`.

const { coded, invalidType } = require('internal/errors')

const refuse = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message)

/** Splits the arguments into options, positionals and the `--` between them. */
function tokenize(args, options) {
  const tokens = []
  const takesValue = (name) => Object.hasOwn(options, name) && options[name].type === 'string'
  const nameOf = (letter) => Object.keys(options).find((name) => options[name].short === letter) ?? letter
  let next = 0
  function addOption(index, name, rawName, inline) {
    const value = inline ?? (takesValue(name) && next < args.length ? args[next++] : undefined)
    const inlineValue = value === undefined ? undefined : inline !== undefined
    tokens.push({ kind: 'option', name, rawName, index, value, inlineValue })
  }
  for (let hasEnded = false; next < args.length;) {
    const index = next++
    const argument = args[index]
    if (hasEnded || !argument.startsWith('-') || argument === '-') {
      tokens.push({ kind: 'positional', index, value: argument })
    } else if (argument === '--') {
      hasEnded = true
      tokens.push({ kind: 'option-terminator', index })
    } else if (argument.startsWith('--')) {
      const equals = argument.indexOf('=', 3)
      const rawName = equals < 0 ? argument : argument.slice(0, equals)
      addOption(index, rawName.slice(2), rawName, equals < 0 ? undefined : argument.slice(equals + 1))
    } else {
      for (let place = 1; place < argument.length; place++) {
        const name = nameOf(argument[place])
        addOption(index, name, `-${argument[place]}`, (takesValue(name) && argument.slice(place + 1)) || undefined)
        if (takesValue(name)) break
      }
    }
  }
  return tokens
}

function checkOption({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- "${rawName}"`
    throw refuse('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? advice : ''}`)
  }
  const spelled = `${option.short ? `-${option.short}, ` : ''}--${name}`
  if (option.type === 'string' && value === undefined)
    throw refuse('INVALID_OPTION_VALUE', `Option '${spelled} <value>' argument missing`)
  if (option.type === 'boolean' && value !== undefined)
    throw refuse('INVALID_OPTION_VALUE', `Option '${spelled}' does not take an argument`)
  if (inlineValue === false && value.length > 1 && value.startsWith('-')) {
    const advice = `To specify an option argument starting with a dash use '--${name}=-XYZ'.`
    throw refuse('INVALID_OPTION_VALUE', `Option '${rawName}' argument is ambiguous.\n${advice}`)
  }
}

function defaultArguments() {
  const { argv } = require('process')
  return argv.slice(require('internal/loader').hasMainFile() ? 2 : 1)
}

exports.parseArgs = function parseArgs(config = {}) {
  const { args = defaultArguments(), options = {}, strict = true, allowPositionals = !strict } = config
  for (const [name, { type }] of Object.entries(options)) {
    if (type !== 'string' && type !== 'boolean') throw invalidType(`options.${name}.type`, "('string|boolean')", type)
  }
  const values = { __proto__: null }
  const positionals = []
  const tokens = tokenize(args, options)
  for (const token of tokens) {
    if (token.kind === 'positional') {
      const message = `Unexpected argument '${token.value}'. This command does not take positional arguments`
      if (!allowPositionals) throw refuse('UNEXPECTED_POSITIONAL', message)
      positionals.push(token.value)
    } else if (token.kind === 'option') {
      const isNegated = Boolean(config.allowNegative) && token.name.startsWith('no-') && token.value === undefined
      if (isNegated) token.name = token.name.slice('no-'.length)
      const option = Object.hasOwn(options, token.name) ? options[token.name] : undefined
      if (strict) checkOption(token, option, allowPositionals)
      const value = token.value ?? !isNegated
      if (option?.multiple) (values[token.name] ??= []).push(value)
      else if (token.name !== '__proto__') values[token.name] = value
    }
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default
  return config.tokens ? { values, positionals, tokens } : { values, positionals }
}
