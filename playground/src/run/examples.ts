import chart from '../../examples/chart.js?raw'
import disputes from '../../examples/disputes.sh?raw'
import endless from '../../examples/endless.js?raw'
import salesInAwk from '../../examples/sales.sh?raw'
import sales from '../../examples/sales.js?raw'
import workbook from '../../examples/workbook.js?raw'
import type { Example } from '../ui/examples'
import type { SampleName } from './samples'

export interface DataExample extends Example {
  /** The file that it reads, which is made if it is missing. */
  sample?: SampleName
  cpuMs?: number
}

export const EXAMPLES = [
  { title: '50 MB of CSV', language: 'javascript', code: sales, sample: 'sales.csv' },
  { title: 'The same file in awk', language: 'shell', code: salesInAwk, sample: 'sales.csv' },
  { title: 'A tool piped to jq', language: 'shell', code: disputes },
  { title: 'SQL to a workbook', language: 'javascript', code: workbook, sample: 'customers.csv' },
  { title: 'A chart from a log', language: 'javascript', code: chart, sample: 'access.log' },
  { title: 'An endless loop', language: 'javascript', code: endless, cpuMs: 3000 },
] as const satisfies DataExample[]
