// Draws the ratios that `compare.mjs --json FILE` wrote: node bench/chart.mjs FILE > docs/performance.svg

import { readFileSync } from 'node:fs'

const rows = JSON.parse(readFileSync(process.argv[2], 'utf8')).filter(({ ratio }) => ratio !== null)
const [LEFT, WIDTH, ROW, TOP] = [470, 900, 26, 50]
const MARKS = [1 / 64, 1 / 16, 1 / 4, 1, 4]

const x = (ratio) => Math.round(LEFT + ((Math.log2(Math.max(ratio, 1 / 128)) + 7) / 10) * (WIDTH - LEFT))
const plain = (text) => text.replace(/[`\\]/g, '').replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`)
const text = (left, top, anchor, content) =>
  `<text x="${left}" y="${top}" text-anchor="${anchor}">${plain(content)}</text>`
const bottom = TOP + rows.length * ROW

const grid = MARKS.map((mark) => {
  const line = `<path d="M${x(mark)} ${TOP - 8}V${bottom}" stroke="${mark === 1 ? '#444' : '#ddd'}"/>`
  return line + text(x(mark), bottom + 16, 'middle', mark < 1 ? `1/${1 / mark}` : `${mark}`)
})
const points = rows.map(({ title, ratio, target: [peer, most] }, index) => {
  const y = TOP + index * ROW + 6
  const tick = `<path d="M${x(most)} ${y - 8}v16" stroke="#000" stroke-width="2"/>`
  const dot = `<circle cx="${x(ratio)}" cy="${y}" r="5" fill="${ratio <= most ? '#0072b2' : '#d55e00'}"/>`
  return text(LEFT - 10, y + 4, 'end', `${title}, against ${peer}`) + tick + dot
})
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 30}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
${text(WIDTH / 2, 20, 'middle', "sandkeep's cost as a multiple of the peer's. Left is better; the tick is the target, and orange misses it.")}
${[...grid, ...points].join('\n')}
</svg>`)
