'use strict'
// `os`. These describe the sandbox, and say nothing of the host.

const process = require('process')

module.exports = {
  EOL: '\n',
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [{ model: 'WebAssembly', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  devNull: '/dev/null',
  endianness: () => 'LE',
  homedir: () => process.env.HOME ?? '/workspace',
  hostname: () => 'sandbox',
  networkInterfaces: () => ({}),
  platform: () => process.platform,
  tmpdir: () => process.env.TMPDIR ?? '/tmp',
  type: () => 'Linux',
  uptime: () => process.uptime(),
}
