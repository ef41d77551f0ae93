import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll } from 'vitest'
import { startPostgres, startRedis } from '../support/servers'

async function serve(kind) {
  if (kind === 'postgres') return startPostgres()
  if (kind.endsWith('redis')) return startRedis()
  const url = mkdtempSync(join(tmpdir(), 'sandkeep-'))
  return { url, stop: () => rmSync(url, { recursive: true, force: true }) }
}

/** Serves a kind of store for the tests of one `describe`. Gives its address, which is filled in when they start. */
export function useServer(kind) {
  const address = { kind, url: '' }
  let server
  beforeAll(async () => {
    server = await serve(kind)
    address.url = server.url
  })
  afterAll(() => server.stop())
  return address
}
