// Which pages fail? The answer is a picture, which attach() hands back.
const { stdout } = await shell`awk '$5 == 500 { print $4 }' access.log | sort | uniq -c | sort -rn`
const rows = stdout.trim().split('\n').slice(0, 5).map((line) => line.trim().split(' '))

const bars = rows.map(([count, path], row) => `<g transform="translate(96 ${10 + row * 22})">
  <text x="-8" y="12" text-anchor="end">${path}</text>
  <rect width="${(240 * count) / rows[0][0]}" height="16" rx="3" fill="#e39a2d"/>
  <text x="${(240 * count) / rows[0][0] + 6}" y="12">${count}</text></g>`)

fs.writeFileSync('errors.svg', `<svg xmlns="http://www.w3.org/2000/svg" width="380" height="124"
  font-family="sans-serif" font-size="12">${bars.join('')}</svg>`)
attach('errors.svg')
