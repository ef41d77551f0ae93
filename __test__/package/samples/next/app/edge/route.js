export const runtime = 'edge'

export async function POST() {
  try {
    const { createSandbox } = await import('sandkeep')
    return Response.json(await createSandbox().run('return 1'))
  } catch ({ code, message }) {
    return Response.json({ code, message })
  }
}
