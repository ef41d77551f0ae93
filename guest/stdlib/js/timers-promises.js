'use strict'

const { onAbort } = require('internal/errors')
const timers = require('timers')

function wait(start, clear, value, options) {
  return new Promise((resolve, reject) => {
    const timer = start(() => {
      stopWaiting()
      resolve(value)
    })
    if (options?.ref === false) timer.unref()
    const stopWaiting = onAbort(options?.signal, (error) => {
      clear(timer)
      reject(error)
    })
  })
}

const setTimeout = (delay, value, options) =>
  wait((callback) => timers.setTimeout(callback, delay), timers.clearTimeout, value, options)

const setImmediate = (value, options) => wait(timers.setImmediate, timers.clearImmediate, value, options)

async function* setInterval(delay, value, options) {
  for (;;) yield setTimeout(delay, value, options)
}

const scheduler = { wait: (delay, options) => setTimeout(delay, undefined, options), yield: () => setImmediate() }

module.exports = { scheduler, setImmediate, setInterval, setTimeout }
