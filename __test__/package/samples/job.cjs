// The main job, which every kind of install must do. The JSON Schema makes it load ajv too.
module.exports = async function job({ createSandbox, param, tool }) {
  const refunded = []
  const sandbox = createSandbox({
    tools: {
      refund: tool({
        inputSchema: { type: 'object', properties: { cents: { type: 'integer' } }, required: ['cents'] },
        execute: ({ cents }) => ({ number: refunded.push(cents) }),
      }),
    },
    capabilities: [{ pattern: 'refund', constraints: [param('cents').lte(5000)] }],
    files: { '/workspace/claims.txt': '1200\n300\n' },
  })
  const javascript = await sandbox.run('return (await refund({ cents: 25 * 4 })).number')
  const shell = await sandbox.run('tool refund --cents $(sort -n claims.txt | head -n 1) | jq .number', { language: 'shell' })
  const denied = await sandbox.run('await refund({ cents: 5001 })')
  const endless = await sandbox.run('for (;;);', { limits: { cpuMs: 50 } })
  await sandbox.dispose()
  return { javascript: javascript.value, shell: shell.stdout, denied: denied.error?.code, endless: endless.error?.code, refunded }
}
