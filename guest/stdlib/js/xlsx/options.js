'use strict'
// The `xlsx` module's errors, and the check that no option is passed over in silence.

const { coded, unsupported } = require('internal/errors')

const failure = (message) => coded(Error, 'ERR_XLSX', message)

/** The options of the function `name`. One that it lacks may be there if it is switched off. */
function optionsOf(name, given, known) {
  for (const [key, value] of Object.entries(given ?? {})) {
    if (!known.includes(key) && value !== false && value !== undefined)
      throw unsupported(`The option ${key} of xlsx's ${name}`, `its options are ${known.join(', ')}`)
  }
  return given ?? {}
}

module.exports = { failure, optionsOf }
