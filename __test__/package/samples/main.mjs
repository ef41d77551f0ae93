import { createSandbox, param, tool } from 'sandkeep'
import job from './job.cjs'

console.log(JSON.stringify(await job({ createSandbox, param, tool })))
