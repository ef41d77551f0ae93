import { createSandbox, param, tool } from 'sandkeep'
import job from '../../job.cjs'

export async function POST() {
  return Response.json(await job({ createSandbox, param, tool }))
}
