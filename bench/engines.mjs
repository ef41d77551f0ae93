// sandkeep beside its peers, behind the interface of peers/engines.mjs.

import * as peers from './peers/engines.mjs'

export const engines = {
  javascript: {
    async sandkeep({ call }) {
      const { createSandbox } = await import('sandkeep')
      return async (code) => {
        const sandbox = createSandbox({ tools: { call } })
        const { value, error } = await sandbox.run(code)
        await sandbox.dispose()
        return error ?? value
      }
    },
    ...peers.javascript,
  },
  shell: {
    async sandkeep({ call = () => null, files }) {
      const limits = { storageBytes: 1 << 30, memoryBytes: 2 ** 31, cpuMs: 100_000 }
      const sandbox = (await import('sandkeep')).createSandbox({ tools: { call }, files, limits })
      return async (code) => (await sandbox.run(code, { language: 'shell' })).output
    },
    ...peers.shell,
  },
}
