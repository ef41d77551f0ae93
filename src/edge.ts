// What every entry resolves to in a runtime that cannot load addons.

import { SandkeepError } from './errors'

function runtimeName(): string {
  if ('EdgeRuntime' in globalThis) return 'the Edge Runtime'
  const { navigator } = globalThis as { navigator?: { userAgent?: string } }
  return navigator?.userAgent === 'Cloudflare-Workers' ? 'Cloudflare Workers' : 'a browser or an edge runtime'
}

throw new SandkeepError(
  'UNSUPPORTED_PLATFORM',
  `sandkeep was imported for ${runtimeName()}, which cannot load its native addon. Import it only in code that runs ` +
    `on Node.js 20 or later. In Next.js, give the route "export const runtime = 'nodejs'". In a bundler or a test ` +
    'runner, choose the platform or environment "node". In a browser, use "sandkeep/web".',
)
