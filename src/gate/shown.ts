import { types } from 'node:util'
import { encodeValue, receiveValue, recordValue, type Packet, type Written } from '../values'
import { isPlainObject } from '../plain-data'

function rebuild(shown: unknown, model: unknown): unknown {
  if (typeof model !== 'object' || model === null) return shown
  if (typeof shown === 'string' && types.isDate(model)) return new Date(shown)
  if (typeof shown === 'string' && model instanceof URL) return new URL(shown)
  if (Array.isArray(shown) && (Array.isArray(model) || types.isSet(model))) {
    const models = [...model]
    const items = shown.map((item, index) => rebuild(item, models[index] ?? models[0]))
    return Array.isArray(model) ? items : new Set(items)
  }
  if (isPlainObject(shown) && (isPlainObject(model) || types.isMap(model))) {
    const models = new Map<unknown, unknown>(types.isMap(model) ? model : Object.entries(model))
    const entries = Object.entries(shown).map(([key, item]) => [key, rebuild(item, models.get(key))] as const)
    return types.isMap(model) ? new Map(entries) : Object.fromEntries(entries)
  }
  if (encodeValue(model) === encodeValue(shown)) return model
  if (Array.isArray(model) || isPlainObject(model) || types.isUint8Array(model)) return shown
  throw new TypeError(`its schema now makes a different ${model.constructor.name} from the one that was approved`)
}

/** Alike values are cut into pieces alike, unless their classes differ. Then they are compared by {@link rebuild}. */
function isSame(one: Written, other: Written): boolean {
  if (typeof one === 'string' || typeof other === 'string') return one === other
  return one.size === other.size && one.jsonPieces.every((piece, index) => other.jsonPieces[index]?.equals(piece))
}

/**
 * The input that was shown for approval, as its tool expects it.
 *
 * `shown` has crossed, so in it a Date or a class instance has lost its type. `fresh` is the script's input put through the
 * schema again: it has those types, but a random or clock-based default differs. So data comes from one and types from
 * the other. Throws where that cannot give the shown input exactly.
 */
export async function restoreShown(shown: Packet, fresh: unknown): Promise<unknown> {
  const data = await receiveValue(shown)
  return isSame(await recordValue(fresh), await recordValue(data)) ? fresh : rebuild(data, fresh)
}
