// A guest traps through signals, for which the application may listen too.

import { describe, expect, test } from 'vitest'
import { inProcess } from '../support/helpers'

const PRELUDE = `import { once } from 'node:events'
  import { Worker } from 'node:worker_threads'
  const SIGNALS = ['SIGILL', 'SIGSEGV', 'SIGBUS', 'SIGFPE']
  const heard = []
  const listener = (signal) => heard.push(signal)
  const listen = () => SIGNALS.forEach((signal) => process.on(signal, listener))
  const stopListening = () => SIGNALS.forEach((signal) => process.off(signal, listener))
  const TRAP = 'JSON.parse("[".repeat(2e6))'
  async function trap(before = '', tools = {}) {
    const { createSandbox } = await import('sandkeep')
    const { error, stateReset } = await createSandbox({ tools }).run(before + TRAP)
    return error.code + ' ' + stateReset
  }
`

describe.skipIf(process.platform === 'win32')("an application's listeners", () => {
  test.each([
    ['added before the first run', 'listen(); const outcome = await trap()'],
    ['added after it', 'await trap(); listen(); const outcome = await trap()'],
    ['added during a run', 'const outcome = await trap("await listen();", { listen })'],
    ['removed again', 'listen(); await trap(); stopListening(); const outcome = await trap()'],
    [
      'added and removed all the while',
      `const timer = setInterval(() => (listen(), stopListening(), listen()))
      let outcome
      for (let round = 0; round < 10; round++) outcome = await trap()
      clearInterval(timer)`,
    ],
    [
      'on another thread than the sandbox',
      `const worker = new Worker(\`const { parentPort } = require('node:worker_threads')
        parentPort.on('message', async (code) => {
          const { error, stateReset } = await require('sandkeep').createSandbox().run(code)
          parentPort.postMessage(error?.code + ' ' + stateReset)
        })\`, { eval: true, execArgv: [] })
      const ask = async (code) => (worker.postMessage(code), (await once(worker, 'message'))[0])
      await ask('1')
      listen()
      const outcome = await ask(TRAP)
      await worker.terminate()`,
    ],
  ])('%s neither see a trap nor change it', async (_, steps) => {
    const source = `${PRELUDE} ${steps}
      await new Promise(setImmediate)
      console.log(outcome, heard.length)`
    expect(await inProcess(source)).toBe('SCRIPT_ERROR true 0')
  })

  test('still get a signal that is sent, and without them it ends the process', async () => {
    const source = `${PRELUDE} await trap(); listen(); await trap()
      setInterval(() => {}, 1000)
      process.kill(process.pid, 'SIGILL')
      await once(process, 'SIGILL')
      console.log(heard.join())
      stopListening()
      process.kill(process.pid, 'SIGILL')`
    await expect(inProcess(source)).rejects.toMatchObject({ signal: 'SIGILL', stdout: 'SIGILL\n' })
  })
})

test("the application's own WebAssembly still traps", async () => {
  // One function, which loads from past the end of an empty memory.
  const wasm = '0061736d010000000105016000017f030201000503010000070501016600000a0901070041002802000b'
  const source = `${PRELUDE} await trap()
    const { instance } = await WebAssembly.instantiate(Buffer.from('${wasm}', 'hex'))
    try { instance.exports.f() } catch (error) { console.log(error.message) }`
  expect(await inProcess(source)).toBe('memory access out of bounds')
})
