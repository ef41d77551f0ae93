const { parentPort, workerData } = require('node:worker_threads')
const { createSandbox } = require('sandkeep')

createSandbox({ limits: { cpuMs: 600_000 } })
  .run(workerData)
  .then(({ error }) => {
    // The thread is ended in the middle of this.
    createSandbox().run('for (;;);')
    parentPort.postMessage(error?.code)
  })
