import { createSandbox } from 'sandkeep'

const sandboxes = Array.from({ length: 4 }, () => createSandbox({ limits: { memoryBytes: 64 << 20 } }))
const results = await Promise.all(sandboxes.map((sandbox, index) => sandbox.run(`return new Uint8Array(16 << 20).fill(${index}).at(-1)`)))
const greedy = await sandboxes[0].run('const kept = []; for (;;) kept.push(new Uint8Array(8 << 20))')
console.log(JSON.stringify([...results.map(({ value }) => value), greedy.error?.code]))
