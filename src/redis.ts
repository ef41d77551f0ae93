// A budget store on Redis, for several processes. It uses the client that it is given, and imports none.

import { SandkeepError, type BudgetCharge, type BudgetStore } from 'sandkeep'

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
export interface RedisStoreOptions {
  /** Starts every key. The braces of the default, `{sandkeep}:`, keep them in one slot of a cluster. */
  prefix?: string
  /** How long claims, and counters that are not a token's, are kept after their last use. By default, for ever. */
  retentionMs?: number
  /** How long to wait for Redis before the call is denied. 5,000 by default. */
  timeoutMs?: number
}

/** The clocks of two machines differ, and a counter must outlast its token on both. */
const EXPIRY_GRACE_MS = 3_600_000

// Lua's numbers are doubles, so counters are added as strings of digits. ARGV holds amount, limit and lifetime by turns.
const CHARGE = `
local function add(counter, amount)
  local sign = 1
  if amount:sub(1, 1) == '-' then sign, amount = -1, amount:sub(2) end
  local digits, carry = '', 0
  for place = 1, math.max(#counter, #amount) + 1 do
    local left = place <= #counter and counter:byte(-place) - 48 or 0
    local right = place <= #amount and amount:byte(-place) - 48 or 0
    local sum = left + sign * right + carry
    digits, carry = (sum % 10) .. digits, math.floor(sum / 10)
  end
  return carry == 0 and digits:match('[1-9]%d*') or '0'
end
local reply, totals = { '1' }, {}
for index, key in ipairs(KEYS) do
  local amount, limit = ARGV[index * 3 - 2], ARGV[index * 3 - 1]
  local spent = redis.call('GET', key) or '0'
  if not spent:match('^%d+$') then return redis.error_reply('not a counter: ' .. key) end
  local total = add(spent, amount)
  if amount:match('^[1-9]') and (#total > #limit or (#total == #limit and total > limit)) then reply[1] = '0' end
  reply[index + 1], totals[index] = spent, total
end
for index, key in ipairs(KEYS) do
  if reply[1] == '1' and totals[index] ~= reply[index + 1] then redis.call('SET', key, totals[index]) end
  if ARGV[index * 3] ~= '' then redis.call('PEXPIRE', key, ARGV[index * 3]) end
end
return reply`

const CLAIM = `
if not redis.call('SET', KEYS[1], '1', 'NX') then return '0' end
if ARGV[1] ~= '' then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return '1'`

function checkOptions(
  client: unknown,
  { prefix = '', retentionMs = 1, timeoutMs = 1, ...others }: RedisStoreOptions,
): void {
  const refuse = (message: string): never => {
    throw new SandkeepError('INVALID_OPTION', `createRedisStore ${message}`)
  }
  if (typeof (client as NodeRedisClient | undefined)?.eval !== 'function') refuse('needs a client of redis or ioredis')
  for (const unknown of Object.keys(others)) refuse(`does not know the option "${unknown}"`)
  if (typeof prefix !== 'string') refuse('needs prefix to be a string')
  if (![retentionMs, timeoutMs].every((time) => Number.isSafeInteger(time) && time > 0)) {
    refuse('needs retentionMs and timeoutMs to be whole numbers above 0')
  }
}

/** A store that processes share through Redis. The caller connects the client, and closes it. */
export function createRedisStore(
  client: NodeRedisClient | IoRedisClient,
  options: RedisStoreOptions = {},
): BudgetStore {
  checkOptions(client, options)
  const { prefix = '{sandkeep}:', retentionMs, timeoutMs = 5000 } = options

  const lifetime = (expiresAt: number | undefined): string =>
    String(
      expiresAt === undefined ? (retentionMs ?? '') : Math.max(Math.ceil(expiresAt - Date.now()), 0) + EXPIRY_GRACE_MS,
    )

  /** Both clients queue commands for as long as Redis is away, and a call should be denied before that. */
  async function evaluate(script: string, keys: string[], values: string[]): Promise<unknown> {
    let timer: NodeJS.Timeout | undefined
    const timeout = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`Redis did not answer within ${timeoutMs} ms`)), timeoutMs)
    })
    try {
      const reply =
        'defineCommand' in client
          ? client.eval(script, keys.length, ...keys, ...values)
          : client.eval(script, { keys, arguments: values })
      return await Promise.race([reply, timeout])
    } finally {
      clearTimeout(timer)
    }
  }

  return {
    async charge(charges: readonly BudgetCharge[]) {
      const keys = charges.map(({ key }) => `${prefix}spent:${key}`)
      const values = charges.flatMap(({ amount, limit, expiresAt }) => [`${amount}`, `${limit}`, lifetime(expiresAt)])
      const [charged, ...spent] = ((await evaluate(CHARGE, keys, values)) as unknown[]).map(String)
      return { charged: charged === '1', spent: spent.map(BigInt) }
    },
    async claim(callId: string, expiresAt?: number) {
      return String(await evaluate(CLAIM, [`${prefix}claim:${callId}`], [lifetime(expiresAt)])) === '1'
    },
  }
}
