// What the model is told when a large file takes a script to a limit.

import { expect, test } from 'vitest'
import { createSandbox } from 'sandkeep'

const files = { '/workspace/sales.csv': `id,amount\n${'1,2\n'.repeat(2_000_000)}` }
const READ = "const text = fs.readFileSync('sales.csv', 'utf8')"

test('CPU_LIMIT after a large read names the faster ways', async () => {
  const sandbox = createSandbox({ files })
  const { error } = await sandbox.run(`${READ}; for (;;);`, { limits: { cpuMs: 500 } })
  expect(error?.code).toBe('CPU_LIMIT')
  expect(error?.message).toMatch(/8000010 bytes of input.*awk.*csv\.rows/)
})

test('CPU_LIMIT without one suspects a loop', async () => {
  const { error } = await createSandbox({ files }).run('for (;;);', { limits: { cpuMs: 20 } })
  expect(error?.message).toContain('endless loop')
})

test('MEMORY_LIMIT names a way that fits the same limit', async () => {
  const sandbox = createSandbox({ files, limits: { memoryBytes: 32 << 20 } })
  const { error } = await sandbox.run(`${READ}; text.split('\\n').map((line) => line.split(','))`)
  expect(error?.code).toBe('MEMORY_LIMIT')
  expect(error?.message).toMatch(/awk.*csv\.rows/)
  const { output } = await sandbox.run("awk -F, '{ sum += $2 } END { print sum }' sales.csv", { language: 'shell' })
  expect(output).toBe('4000000\n')
})
