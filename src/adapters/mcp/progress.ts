// Progress notifications. A client gives up on a silent call after a minute, and a tool or a person may take longer.

const INTERVAL_MS = 500

/** The request, as major 1 hands it to a tool, or as major 2 does in `mcpReq`. */
interface Request {
  _meta?: { progressToken?: string | number }
  sendNotification?: (notification: object) => Promise<void>
  notify?: (notification: object) => Promise<void>
}

/** Does `work`, and meanwhile sends progress, in seconds, if the client has asked for it. */
export async function withProgress<Result>(context: object, work: () => Promise<Result>): Promise<Result> {
  const request = ((context as { mcpReq?: object }).mcpReq ?? context) as Request
  const progressToken = request['_meta']?.progressToken
  const send = request.notify ?? request.sendNotification
  if (progressToken === undefined || !send) return work()
  let ticks = 0
  const timer = setInterval(() => {
    const params = { progressToken, progress: (++ticks * INTERVAL_MS) / 1000, message: 'The script is running.' }
    // A client that has gone ends the run through its signal.
    send({ method: 'notifications/progress', params }).catch(() => {})
  }, INTERVAL_MS)
  try {
    return await work()
  } finally {
    clearInterval(timer)
  }
}
