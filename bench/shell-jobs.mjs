// Everyday shell jobs, as a model writes them, and the files that they work on.

import { salesCsv, transactions } from '../examples/sales.mjs'

function accessLog(lineCount) {
  const paths = ['/', '/api/orders', '/api/users/42', '/static/app.js', '/login', '/search?q=red+shoes']
  const statuses = [200, 200, 200, 200, 304, 404, 500]
  const two = (number) => String(number).padStart(2, '0')
  const lines = Array.from({ length: lineCount }, (_, n) => {
    const time = `${two(1 + (n % 28))}/Mar/2024:${two(n % 24)}:${two((n * 7) % 60)}:${two((n * 13) % 60)} +0000`
    const request = `${n % 5 ? 'GET' : 'POST'} ${paths[(n * 11) % 6]} HTTP/1.1`
    const answer = `${statuses[(n * 3) % 7]} ${(n * 7919) % 50_000}`
    return `10.${n % 7}.${(n * 31) % 13}.${(n * 17) % 251} - - [${time}] "${request}" ${answer} "Mozilla/5.0 (X11; Linux)"\n`
  })
  return lines.join('')
}

/** The files, by name. At scale 1 the CSV, the log and the JSON have about 10 MB each, and the sources 5 MB. */
export function shellFiles(scale) {
  const records = transactions(96_000 * scale)
  const source = (n) =>
    `export function handler${n}(event) {\n${'  const value = compute(event.body, 42)\n'.repeat(60)}`
  const sources = Array.from({ length: 2000 * scale }, (_, n) => [
    `src/part${n % 40}/file${n}.ts`,
    `${source(n)}${n % 50 ? '' : '  // TODO: check this\n'}}\n`,
  ])
  return {
    'sales.csv': salesCsv(10_000_000 * scale).csv,
    'access.log': accessLog(100_000 * scale),
    'events.jsonl': records.map((record) => `${JSON.stringify(record)}\n`).join(''),
    ...Object.fromEntries(sources),
  }
}

/** Each job's script. Its output must be the same as the native tools'. */
export const shellJobs = {
  'awk: sum by key': `awk -F, 'NR > 1 { r[$3] += $5 * $6 } END { for (p in r) printf "%.2f %s\\n", r[p], p }' sales.csv | sort -rn | head -3`,
  'awk: gsub and printf': `awk -F, '{ gsub(/[aeiou]/, "", $3); gsub(/-/, "/", $2); printf "%-12s %-14s %8.2f\\n", $2, $3, $5 * $6 }' sales.csv | tail -2`,
  'awk: clean a log': `awk '{ gsub(/[0-9]+/, "N"); sub(/^ +| +$/, ""); seen[$7]++ } END { for (p in seen) printf "%6d %s\\n", seen[p], p }' access.log | sort`,
  'awk: split and substr': `awk '{ split($4, t, ":"); hours[t[2] " " toupper(substr($7, 2, 3))]++ } END { for (h in hours) print h, hours[h] }' access.log | sort | tail -2`,
  'grep: count': `grep -cE '" (404|5[0-9]{2}) ' access.log`,
  'grep: extract': `grep -oE '^[0-9]+(\\.[0-9]+){3}' access.log | sort -u | wc -l`,
  'grep: a tree': `grep -rn TODO src | sort | tail -2`,
  'rg: a tree': `rg -j1 -n -t ts 'TODO|FIXME' src | sort | tail -2`,
  'rg: a log': `rg -j1 -c -i 'post /api/\\w+' access.log`,
  'sed: replace': `sed 's/north/N/g; s/,/;/g' sales.csv | tail -2`,
  'sed: groups': `sed -E 's/^([^ ]+) .*"(GET|POST) ([^ ]+) .*/\\2 \\3 \\1/' access.log | tail -2`,
  'cut, sort and uniq': `cut -d' ' -f1 access.log | sort | uniq -c | sort -rn | head -3`,
  'sort by a number': `sort -t, -k6,6n -k1,1 sales.csv | tail -2`,
  'tr and wc': `tr 'a-z' 'A-Z' < access.log | wc`,
  'jq: lines': `jq -r 'select(.amount > 100) | [.id, .amount] | @csv' events.jsonl | tail -2`,
  'jq: group': `jq -sc 'group_by(.disputed) | map({ count: length, sum: map(.amount) | add })' events.jsonl`,
  'gzip and gunzip': `gzip -c access.log | gunzip | wc -c`,
  'zip and unzip': `zip -q out.zip access.log && unzip -p out.zip | wc -c; rm out.zip`,
  sha256sum: `sha256sum sales.csv access.log`,
  base64: `base64 access.log | base64 -d | wc -c`,
  'find and xargs': `find src -name '*.ts' | xargs cat | wc -l`,
  'a loop over lines': `head -20000 sales.csv | { n=0; while IFS=, read -r id day product rest; do [[ $product == *a* ]] && n=$((n + \${#id})); done; echo $n; }`,
}
