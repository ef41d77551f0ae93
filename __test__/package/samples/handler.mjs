import { createSandbox, param, tool } from 'sandkeep'
import job from './job.cjs'

export const handler = () => job({ createSandbox, param, tool })
