// Opens a store by its address, in a test or in a process that a test has started.

import { createFileStore, createMemoryStore } from 'sandkeep'
import { createPostgresStore } from 'sandkeep/postgres'
import { createRedisStore } from 'sandkeep/redis'

const ignore = () => {}

export async function connect({ kind, url }, options) {
  if (kind === 'memory') return { store: createMemoryStore(), close: ignore }
  if (kind === 'file') return { store: createFileStore(url, options), close: ignore }
  if (kind === 'postgres') {
    const { default: pg } = await import('pg')
    const pool = new pg.Pool({ connectionString: url }).on('error', ignore)
    return { store: createPostgresStore(pool, options), close: () => pool.end() }
  }
  if (kind === 'ioredis') {
    const { Redis } = await import('ioredis')
    const client = new Redis(url).on('error', ignore)
    return { store: createRedisStore(client, options), close: () => client.disconnect() }
  }
  const { createClient } = await import('redis')
  const client = await createClient({ url }).on('error', ignore).connect()
  return { store: createRedisStore(client, options), close: () => client.destroy() }
}
