// A store in Redis. It uses the client that it is given, and imports none.

import { randomUUID } from 'node:crypto'
import { checkStoreOptions, invalidOption, sharedStore } from './core'
import { CHARGE, CLAIM, READ, RELEASE, WRITE } from './stores/redis-scripts'
import type { Backend, SharedStoreOptions } from './stores/shared'
import type { Store } from './stores/store'

/** A client of the `redis` package. */
export interface NodeRedisClient {
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>
}

/** A client of the `ioredis` package. */
export interface IoRedisClient {
  defineCommand: unknown
  eval(script: string, keyCount: number, ...keysAndArguments: string[]): Promise<unknown>
}

/** How a store uses Redis. */
export interface RedisStoreOptions extends SharedStoreOptions {
  /** Starts every key. The braces of the default, `{sandkeep}:`, keep them in one slot of a cluster. */
  prefix?: string
}

type Client = NodeRedisClient | IoRedisClient

function checkClient(client: Client, prefix: unknown): void {
  const refuse = (problem: string): never => {
    throw invalidOption(`createRedisStore ${problem}.`)
  }
  if (typeof client?.eval !== 'function') refuse('needs a client of redis or ioredis')
  const traits = client as { isCluster?: boolean; options?: { legacyMode?: boolean } }
  if ('evalsha' in client && !('defineCommand' in client)) {
    refuse('needs a client of redis or ioredis. To reach Upstash, give one of those its rediss:// URL')
  }
  if (traits.options?.legacyMode) refuse('cannot use a client in legacyMode. Pass its `v4` property')
  if (typeof prefix !== 'string') return refuse('needs prefix to be a string')
  if ((traits.isCluster || 'masters' in client) && !/^[^{]*\{[^}]+\}/.test(prefix)) {
    refuse('needs a prefix with braces on a cluster, such as "{sandkeep}:", to keep its keys in one slot')
  }
}

/** Values are kept in base64, since each client and major has its own way to ask for bytes. `-` is for none. */
function toArgument(value: Uint8Array | undefined): string {
  return value ? Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64') : '-'
}

function redisBackend(client: Client, prefix: string): Backend {
  async function evaluate(script: string, names: string[], values: string[]): Promise<unknown> {
    const keys = names.map((name) => prefix + name)
    return 'defineCommand' in client
      ? client.eval(script, keys.length, ...keys, ...values)
      : client.eval(script, { keys, arguments: values })
  }

  /** For a script that is safe to repeat. If only its reply was lost, the second try brings that. */
  const evaluateTwice: typeof evaluate = (...script) => evaluate(...script).catch(() => evaluate(...script))

  return {
    async charge(charges) {
      const keys = [...charges.map(({ key }) => `spent:${key}`), `receipt:${randomUUID()}`]
      const values = charges.flatMap(({ amount, limit, lifetimeMs }) => [
        `${amount}`,
        `${limit}`,
        `${lifetimeMs ?? ''}`,
      ])
      const [charged, ...spent] = String(await evaluateTwice(CHARGE, keys, values)).split(' ')
      return { charged: charged === '1', spent: spent.map(BigInt) }
    },

    async claim(id, owner, lifetimeMs) {
      return String(await evaluateTwice(CLAIM, [`claim:${id}`], [owner, `${lifetimeMs ?? ''}`])) === '1'
    },

    release: (id, owner) => evaluateTwice(RELEASE, [`claim:${id}`], [owner]),

    async read(keys) {
      const names = keys.map((key) => `record:${key}`)
      const values = ((await evaluateTwice(READ, names, [])) as unknown[]).map(String)
      return values.map((value) => (value === '-' ? undefined : Buffer.from(value, 'base64')))
    },

    async write(changes, condition) {
      const keys = [...changes.keys(), ...(condition ? [condition.key] : [])].map((key) => `record:${key}`)
      const values = [condition ? toArgument(condition.value) : '?', ...[...changes.values()].map(toArgument)]
      return String(await evaluate(WRITE, keys, values)) === '1'
    },
  }
}

/** A store that processes share through Redis. The caller connects the client, and closes it. */
export function createRedisStore(client: NodeRedisClient | IoRedisClient, options: RedisStoreOptions = {}): Store {
  checkStoreOptions(options, ['prefix'], 'createRedisStore')
  const { prefix = '{sandkeep}:' } = options
  checkClient(client, prefix)
  return sharedStore('Redis', redisBackend(client, prefix), options)
}
