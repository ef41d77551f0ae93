// Tells one MCP client's conversation from another's.

import { digestOf, invalidOption } from '../../core'
import type { SandboxToolOptions } from '../code-tool'
import type { RequestContext } from './sandbox-tool'

/** What a server's check of a bearer token has found. */
export interface AuthInfo {
  token: string
  clientId: string
  extra?: Record<string, unknown> | undefined
}

/** `clientId` names an application, which all its users share. Without a user's id, only the token is one user's. */
function userOf({ token, clientId, extra }: AuthInfo): string | undefined {
  const user = extra?.sub ?? extra?.userId
  if (typeof user === 'string' || typeof user === 'number') {
    return `user:${digestOf(String(extra?.iss), clientId, String(user))}`
  }
  return token ? `token:${digestOf(token)}` : undefined
}

/** The conversation of a request. Throws for one over HTTP that could be anybody's. */
export function conversationOf(
  context: RequestContext,
  options: SandboxToolOptions<RequestContext>,
): string | undefined {
  const authInfo = context.http?.authInfo ?? context.authInfo
  const id = context.sessionId ?? (authInfo && userOf(authInfo))
  const isOverHttp = context.http !== undefined || context.requestInfo !== undefined
  if (id === undefined && isOverHttp && options.conversationId === undefined && !options.shared) {
    throw invalidOption(
      'This request has neither a session nor authInfo, so its files could reach another user. Nothing was run. ' +
        'Give sandboxTool a conversationId, or pass `shared: true`.',
    )
  }
  return id
}
