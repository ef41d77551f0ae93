import { parseArgs } from 'node:util'
import { version } from '../../package.json'
import { bridge, createSandbox, hostInUse, platformName } from '../core'

const row = (name: string, value: string): void => console.log(`${name.padEnd(10)}${value}`)

async function timeRun(code: string, language: 'javascript' | 'shell'): Promise<string> {
  const started = performance.now()
  const sandbox = createSandbox({ tools: { add: ({ a, b }: { a: number; b: number }) => a + b } })
  const { output } = await sandbox.run(code, { language })
  await sandbox.dispose()
  if (output.trim() !== '3') throw new Error(`A ${language} script gave ${JSON.stringify(output)} and not 3.`)
  return `${(performance.now() - started).toFixed(1)} ms`
}

/** `sandkeep doctor` */
export async function main(args: string[]): Promise<number> {
  parseArgs({ args })
  row('sandkeep', version)
  row('node', process.version)
  row('platform', platformName())
  try {
    const first = await timeRun('return add({ a: 1, b: 2 })', 'javascript')
    const { name, withoutBinary } = hostInUse()
    row('host', `${name}, with guest build ${bridge().guestBuild()}`)
    row('binary', withoutBinary ?? 'loaded')
    row('start-up', `${first} from loading the host to the first result`)
    row('shell', `${await timeRun('tool add --a 1 --b 2 | jq .', 'shell')} for a new sandbox and one call`)
    return 0
  } catch (error) {
    row('problem', (error as Error).message)
    return 1
  }
}
