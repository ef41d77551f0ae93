// node bench/first-result.mjs ENGINE: prints the milliseconds from its import to its first result.

import { engines } from './engines.mjs'

const started = performance.now()
const evaluate = await engines.javascript[process.argv[2]]({ call: () => null })
if ((await evaluate('return 1 + 1')) !== 2) throw new Error('The answer is wrong.')
console.log(performance.now() - started)
process.exit(0)
