import { fork } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { startPostgres, startRedis } from '../support/servers'

test(
  'a run pauses in one process, which is killed, and resumes in another with each effect once',
  { timeout: 180_000 },
  async () => {
    const postgres = await startPostgres()
    onTestFinished(postgres.stop)
    const redis = await startRedis()
    onTestFinished(redis.stop)

    async function runAndKill(action) {
      const child = fork(new URL('postgres-agent.mjs', import.meta.url), [postgres.url, redis.url, action], {
        execArgv: [],
      })
      const exited = once(child, 'exit')
      const [report] = await Promise.race([once(child, 'message'), exited])
      child.kill('SIGKILL')
      await exited
      return report
    }

    expect(await runAndKill('start')).toEqual({ waits: ['refund'], effects: ['1', null] })
    expect(await runAndKill('resume')).toEqual({ output: '[1,"BUDGET_EXHAUSTED"]', effects: ['1', '1'] })
  },
)
