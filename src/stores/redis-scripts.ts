// The Lua scripts of the Redis store. A client may send one again when its reply is lost, so each is safe to repeat.

/** How long a charge's answer is kept for a client that sends it again. */
const RECEIPT_LIFETIME_MS = 3_600_000

/**
 * KEYS: the counters, and last the key of this charge's receipt. ARGV: amount, limit and lifetime, by turns.
 * Gives 1 or 0 and then where each counter stood, with spaces between. Lua's numbers are doubles, so it adds digits.
 */
export const CHARGE = `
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
local earlier = redis.call('GET', KEYS[#KEYS])
if earlier then return earlier end
local reply, totals, changed = { '1' }, {}, false
for index = 1, #KEYS - 1 do
  local amount, limit = ARGV[index * 3 - 2], ARGV[index * 3 - 1]
  local spent = redis.call('GET', KEYS[index]) or '0'
  if not spent:match('^%d+$') then return redis.error_reply('not a counter: ' .. KEYS[index]) end
  local total = add(spent, amount)
  if amount:match('^[1-9]') and (#total > #limit or (#total == #limit and total > limit)) then reply[1] = '0' end
  reply[index + 1], totals[index] = spent, total
end
for index = 1, #KEYS - 1 do
  if reply[1] == '1' and totals[index] ~= reply[index + 1] then
    redis.call('SET', KEYS[index], totals[index])
    changed = true
  end
  if ARGV[index * 3] ~= '' then redis.call('PEXPIRE', KEYS[index], ARGV[index * 3]) end
end
local answer = table.concat(reply, ' ')
if changed then redis.call('SET', KEYS[#KEYS], answer, 'PX', ${RECEIPT_LIFETIME_MS}) end
return answer`

/** KEYS: the claim. ARGV: its owner and its lifetime. */
export const CLAIM = `
local owner = redis.call('GET', KEYS[1])
if owner then return owner == ARGV[1] and '1' or '0' end
redis.call('SET', KEYS[1], ARGV[1])
if ARGV[2] ~= '' then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return '1'`

/** KEYS: the claim. ARGV: its owner. */
export const RELEASE = `
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return '1'`

/** Gives the value of each key, or `-`. */
export const READ = `
local values = {}
for index, key in ipairs(KEYS) do values[index] = redis.call('GET', key) or '-' end
return values`

/** KEYS: those to change, and last that of any condition. ARGV: what that must hold or `?`, and then the new values. */
export const WRITE = `
if ARGV[1] ~= '?' and (redis.call('GET', KEYS[#KEYS]) or '-') ~= ARGV[1] then return '0' end
for index = 2, #ARGV do
  if ARGV[index] == '-' then redis.call('DEL', KEYS[index - 1]) else redis.call('SET', KEYS[index - 1], ARGV[index]) end
end
return '1'`
