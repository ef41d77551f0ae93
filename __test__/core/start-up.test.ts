import { expect, test } from 'vitest'
import { inProcess } from '../support/helpers'

test('a first run loads only what it needs, and the rest comes when it is used', async () => {
  const source = `import { createRequire } from 'node:module'
    import { createSandbox } from 'sandkeep'
    const isLoaded = () => Object.keys(createRequire(process.cwd() + '/').cache).some((path) => path.endsWith('core-later.js'))
    const sandbox = createSandbox({ tools: { double: ({ n }) => 2 * n } })
    console.log((await sandbox.run('return double({ n: 2 })')).value, isLoaded())
    console.log(sandbox.describe().includes('double'), isLoaded())`
  expect(await inProcess(source)).toBe('4 false\ntrue true')
})
