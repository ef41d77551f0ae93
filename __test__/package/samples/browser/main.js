import { createSandbox, param } from 'sandkeep/web'

async function job() {
  const sandbox = await createSandbox({
    tools: { refund: ({ cents }) => cents },
    capabilities: [{ pattern: 'refund', constraints: [param('cents').lte(5000)] }],
  })
  const shell = await sandbox.run('tool refund --cents 300 | jq ". + 1"', { language: 'shell' })
  const denied = await sandbox.run('await refund({ cents: 5001 })')
  return { shell: shell.stdout, denied: denied.error?.code }
}

globalThis.job = job()
