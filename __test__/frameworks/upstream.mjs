// A server on standard input, for the gateway to start.

import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { appendFileSync } from 'node:fs'
import { createServer } from './server.mjs'

const reply = (value) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
})

const tools = {
  large: { run: ({ length }) => reply('x'.repeat(length)) },
  settings: { run: () => reply([process.env.TOKEN, ...process.argv.slice(2)]) },
  pay: { run: () => reply('paid') },
  old: { run: () => reply('old') },
  crash: {
    run({ log }) {
      appendFileSync(log, 'called\n')
      process.exit(1)
    },
  },
  upgrade: {
    async run(_, server) {
      delete tools.old
      tools.fresh = { run: () => reply('fresh') }
      await server.sendToolListChanged()
      return reply('upgraded')
    },
  },
}

await createServer(1, tools).connect(new StdioServerTransport())
