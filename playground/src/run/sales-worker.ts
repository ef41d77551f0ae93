// Makes the large CSV away from the page's thread.

import { salesCsv } from './sales'

const csv = salesCsv(50_000_000)
postMessage(csv, { transfer: [csv.buffer] })
