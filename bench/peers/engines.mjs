// The peers behind one interface, with their own count limits raised. Each loader takes the one tool, `call`, and gives
// `evaluate(code)`. For JavaScript that makes a sandbox, runs the code and disposes of it; a shell is made beforehand.

import { readFileSync } from 'node:fs'

const MOST = 2 ** 31 - 1
const raised = (names) => Object.fromEntries(names.split(' ').map((name) => [name, MOST]))

/** For engines that have no bridge of their own: values cross as JSON text, which is their fastest way. */
const throughJson = (code) =>
  `{ const call = async (input) => JSON.parse(await host(JSON.stringify(input))); (async () => { ${code} })().then(JSON.stringify) }`
const onJson = (call) => async (json) => JSON.stringify(await call(JSON.parse(json)))

export const javascript = {
  async 'node:vm'({ call }) {
    const { runInNewContext } = await import('node:vm')
    return (code) => runInNewContext(`(async () => { ${code} })()`, { call })
  },

  async run({ call }) {
    const { createRunner } = await import('run')
    const limits = raised('timeoutMs maxBridgeRequests maxInFlightBridgeRequests maxHostFunctionOutputBytes')
    const runner = createRunner({ limits: { ...limits, memoryLimitBytes: 512 << 20 } })
    return async (code) =>
      (await runner.run({ source: `const { call } = tools; ${code}`, hostFunctions: { tools: { call } } })).value
  },

  async 'quickjs-emscripten'({ call }) {
    const engine = await (await import('quickjs-emscripten')).getQuickJS()
    return async (code) => {
      const vm = engine.newContext()
      const host = vm.newFunction('host', (input) => {
        const deferred = vm.newPromise()
        onJson(call)(vm.getString(input)).then((json) => {
          vm.newString(json).consume(deferred.resolve)
          vm.runtime.executePendingJobs()
        })
        return deferred.handle
      })
      host.consume((handle) => vm.setProp(vm.global, 'host', handle))
      const settled = vm.unwrapResult(vm.evalCode(throughJson(code))).consume((promise) => vm.resolvePromise(promise))
      vm.runtime.executePendingJobs()
      const json = vm.unwrapResult(await settled).consume((handle) => vm.getString(handle))
      try {
        vm.dispose()
      } catch {
        // After a large result it reports a leak here, and goes on working.
      }
      return JSON.parse(json)
    }
  },

  async 'quickjs-wasi'({ call }) {
    const { QuickJS } = await import('quickjs-wasi')
    const wasm = await WebAssembly.compile(readFileSync(new URL(import.meta.resolve('quickjs-wasi/quickjs.wasm'))))
    return async (code) => {
      const vm = await QuickJS.create({ wasm })
      const host = vm.newFunction('host', (input) => {
        const deferred = vm.newPromise()
        onJson(call)(input.toString()).then((json) => {
          vm.newString(json).consume((handle) => deferred.resolve(handle))
          vm.executePendingJobs()
        })
        return deferred.handle
      })
      vm.setProp(vm.global, 'host', host)
      const settled = vm.resolvePromise(vm.evalCode(throughJson(code)))
      vm.executePendingJobs()
      const json = (await settled).value.toString()
      vm.dispose()
      return JSON.parse(json)
    }
  },

  async 'isolated-vm'({ call }) {
    const { default: ivm } = await import('isolated-vm')
    const bridge =
      'globalThis.call = (input) => $0.apply(undefined, [input], { arguments: { copy: true }, result: { promise: true, copy: true } })'
    return async (code) => {
      const isolate = new ivm.Isolate({ memoryLimit: 512 })
      const context = await isolate.createContext()
      await context.evalClosure(bridge, [call], { arguments: { reference: true } })
      const value = await context.eval(`(async () => { ${code} })()`, { promise: true, copy: true })
      isolate.dispose()
      return value
    }
  },
}

export const shell = {
  async native({ folder }) {
    const { execFileSync } = await import('node:child_process')
    return (code) => execFileSync('bash', ['-c', code.replace(/^awk/, 'mawk')], { cwd: folder, encoding: 'utf8' })
  },

  async 'just-bash'({ call, files }) {
    const { Bash, defineCommand } = await import('just-bash')
    const executionLimits = raised(
      'maxCommandCount maxLoopIterations maxAwkIterations maxJqIterations maxStringLength maxOutputSize maxInputBytes maxLiveBytes maxWorkUnits maxArrayElements maxQueryElements maxExecutionTimeMs',
    )
    const tool = defineCommand('tool', async (args) => ({
      stdout: `${await call({ n: Number(args[2]) })}\n`,
      stderr: '',
      exitCode: 0,
    }))
    const bash = new Bash({ files, cwd: '/workspace', customCommands: [tool], executionLimits })
    return async (code) => (await bash.exec(code)).stdout
  },

  async bashkit({ call, folder }) {
    const { Bash } = await import('@everruns/bashkit')
    const bash = new Bash({
      ...raised('maxCommands maxLoopIterations maxMemory maxInputBytes timeoutMs'),
      customBuiltins: { tool: async ({ argv }) => `${await call({ n: Number(argv[2]) })}\n` },
      // Its own filesystem refuses files of this size.
      allowedMountPaths: [folder],
      mounts: [{ hostPath: folder, vfsPath: '/workspace', path: '/workspace', root: folder }],
    })
    return async function evaluate(code) {
      const { stdout, stderr } = await bash.execute(`cd /workspace; ${code}`)
      if (!stderr.includes('session command limit')) return stdout
      // That limit has no option. The median leaves out the rare figure that includes a second try.
      bash.reset()
      return evaluate(code)
    }
  },
}
