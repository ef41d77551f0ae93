// The files that the examples read.

import { seededRandom } from './random'

const PATHS = ['/', '/', '/', '/products', '/products', '/cart', '/checkout', '/search', '/account', '/api/stock']
const CITIES = ['Lisbon', 'Nairobi', 'Osaka', 'Oslo', 'Quito', 'Toronto']
const PLANS = ['free', 'free', 'free', 'team', 'team', 'business']

function accessLog(): string {
  const random = seededRandom(2)
  const line = (index: number): string => {
    const path = PATHS[random(PATHS.length)]
    const status = random(100) < (path === '/checkout' ? 14 : 2) ? 500 : 200
    const time = new Date(Date.UTC(2026, 2, 2) + index * 17_000).toISOString()
    return `${time} 192.0.2.${random(250)} GET ${path} ${status} ${20 + random(600)}ms\n`
  }
  return Array.from({ length: 5000 }, (_, index) => line(index)).join('')
}

function customersCsv(): string {
  const random = seededRandom(3)
  const row = (index: number): string =>
    `${index + 1},${CITIES[random(CITIES.length)]},${PLANS[random(PLANS.length)]},${random(1 + random(900))}\n`
  return `id,city,plan,spent\n${Array.from({ length: 2000 }, (_, index) => row(index)).join('')}`
}

function salesFromWorker(): Promise<Uint8Array> {
  const worker = new Worker(new URL('./sales-worker.ts', import.meta.url), { type: 'module' })
  return new Promise<Uint8Array>((resolve, reject) => {
    worker.addEventListener('message', ({ data }: MessageEvent<Uint8Array>) => resolve(data))
    worker.addEventListener('error', () => reject(new Error('sales.csv could not be generated. Try again.')))
  }).finally(() => worker.terminate())
}

/** How to make each file. */
export const SAMPLES = {
  'access.log': accessLog,
  'customers.csv': customersCsv,
  'sales.csv': salesFromWorker,
}

export type SampleName = keyof typeof SAMPLES
