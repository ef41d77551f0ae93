// Draws the ratios of the comparison with peers.

const [LEFT, WIDTH, ROW, TOP] = [470, 900, 26, 50]
const MARKS = [1 / 64, 1 / 16, 1 / 4, 1, 4]

/** @param {number} ratio */
const x = (ratio) => Math.round(LEFT + ((Math.log2(Math.max(ratio, 1 / 128)) + 7) / 10) * (WIDTH - LEFT))

/** @param {string} text */
const plain = (text) => text.replace(/[`\\]/g, '').replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`)

/** @type {(left: number, top: number, anchor: string, content: string) => string} */
const text = (left, top, anchor, content) =>
  `<text x="${left}" y="${top}" text-anchor="${anchor}">${plain(content)}</text>`

/** @type {(points: { title: string, rival: string, ratio: number }[]) => string} */
export function drawChart(points) {
  const bottom = TOP + points.length * ROW
  const grid = MARKS.map((mark) => {
    const line = `<path d="M${x(mark)} ${TOP - 8}V${bottom}" stroke="${mark === 1 ? '#444' : '#ddd'}"/>`
    return line + text(x(mark), bottom + 16, 'middle', mark < 1 ? `1/${1 / mark}` : `${mark}`)
  })
  const dots = points.map(({ title, rival, ratio }, index) => {
    const y = TOP + index * ROW + 6
    const dot = `<circle cx="${x(ratio)}" cy="${y}" r="5" fill="${ratio <= 1 ? '#0072b2' : '#d55e00'}"/>`
    return text(LEFT - 10, y + 4, 'end', `${title}, against ${rival}`) + dot
  })
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 30}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
${text(WIDTH / 2, 20, 'middle', "sandkeep's cost as a multiple of the peer's. Left is better, and orange is where the peer wins.")}
${[...grid, ...dots].join('\n')}
</svg>
`
}
