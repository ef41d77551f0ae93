import coupons from '../../examples/coupons.sh?raw'
import hijack from '../../examples/hijack.js?raw'
import refunds from '../../examples/refunds.js?raw'
import type { Example } from '../ui/examples'

export const EXAMPLES = [
  { title: 'Refund damaged orders', language: 'javascript', code: refunds },
  { title: 'A ticket hijacks the agent', language: 'javascript', code: hijack },
  { title: 'Run out of budget', language: 'shell', code: coupons },
] as const satisfies Example[]
