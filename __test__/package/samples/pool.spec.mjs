import { isMainThread } from 'node:worker_threads'
import * as sandkeep from 'sandkeep'
import job from './job.cjs'

test('the job', { timeout: 50_000 }, async () => {
  expect(isMainThread).toBe(process.env.POOL === 'forks')
  expect(await job(sandkeep)).toEqual(JSON.parse(process.env.EXPECTED))
})
