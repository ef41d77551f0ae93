// Which page is shown. It is in the URL's fragment, so that links and the back button work on any static host.

import { signal } from '@preact/signals'

const PAGES = ['run', 'policy', 'replay'] as const

export type PageName = (typeof PAGES)[number]

const fromUrl = (): PageName => PAGES.find((name) => `#${name}` === location.hash) ?? 'run'

export const page = signal(fromUrl())

addEventListener('hashchange', () => (page.value = fromUrl()))
