// awk programs. Every `>` is in parentheses, so none redirects, and none runs a command.

import { expand, quoted, rule, several } from './grammar.mjs'
import { regex } from './regex.mjs'

const grammar = {
  ...regex,
  small: rule`1 ¦ 2 ¦ 3 ¦ 0 ¦ 5 ¦ -1 ¦ 1.5 ¦ 10 ¦ NF`,
  literal: rule`1 ¦ 2.5 ¦ 0 ¦ 7 ¦ 100 ¦ 0.1 ¦ 1e6 ¦ 1e-5 ¦ 1234567.891 ¦ 65 ¦ 2147483648 ¦ 1e15 ¦ 255`,
  quote: rule`"a" ¦ "foo" ¦ "" ¦ " " ¦ "," ¦ "10" ¦ "9" ¦ "3x" ¦ " 1 " ¦ "a\tb" ¦ "Héllo wörld" ¦ "a,b,,c" ¦ "-" ¦ "\"" ¦ "1.0" ¦ "\\"`,
  field: rule`$1 ¦ $2 ¦ $0 ¦ $3 ¦ $NF ¦ $(NF > 1 ? NF - 1 : 1) ¦ $5`,
  name: rule`x ¦ y ¦ s ¦ v`,
  key: rule`‹field› ¦ ‹small› ¦ ‹quote› ¦ NR ¦ ‹name› ¦ ‹field›, ‹small›`,
  place: rule`‹name› ¦ ‹name› ¦ ‹field› ¦ a[‹key›]`,
  value: rule`‹field› ¦ ‹name› ¦ ‹number› ¦ ‹string› ¦ ‹number› ¦ ‹string› ¦ ‹quote› ¦ ‹literal› ¦ a[‹key›] ¦ p[‹small›] ¦ (‹test›)`,
  number: rule`
    ‹literal› ¦ NR ¦ NF ¦ FNR ¦ (‹value› + ‹value›) ¦ (‹value› - ‹value› * ‹small›) ¦ ‹literal› / 3 ¦ (‹value› / 7) ¦ (‹value› % 3)
    ‹literal› ^ 2 ¦ (-‹field›) ¦ (+‹field›) ¦ (2 ^ -‹small›) ¦ int(‹value›) ¦ length(‹value›) ¦ length() ¦ length(a) ¦ index(‹value›, ‹quote›)
    (‹name›++) ¦ (--‹name›) ¦ match(‹value›, /‹ere›/) ¦ RSTART ¦ RLENGTH ¦ split(‹value›, p, ‹separator›) ¦ split(‹value›, p)
    sqrt(‹literal›) ¦ log(‹literal› + 1) ¦ exp(‹small›) ¦ strtonum(‹field›) ¦ max(‹value›, ‹value›) ¦ (‹name› += ‹value›)`,
  string: rule`
    ‹quote› ¦ toupper(‹field›) ¦ tolower(‹value›) ¦ (‹value› ‹value›) ¦ (‹value› " " ‹value›) ¦ (‹value› "") ¦ substr(‹value›, ‹small›)
    substr(‹value›, ‹small›, ‹small›) ¦ substr($0, RSTART, RLENGTH) ¦ sprintf("‹format›", ‹value›) ¦ (‹test› ? ‹value› : ‹value›)
    gensub(/‹ere›/, ‹replacement›, ‹which›, ‹value›) ¦ gensub(/(‹eres›)(‹letter›)/, "\\2<\\1>", ‹which›) ¦ trim(‹value›) ¦ FILENAME`,
  which: rule`"g" ¦ 1 ¦ 2`,
  replacement: rule`"X" ¦ "[&]" ¦ "" ¦ "\\&" ¦ "&&" ¦ "\\\\&" ¦ "\n" ¦ " "`,
  separator: rule`"," ¦ " " ¦ "" ¦ /‹eres›/ ¦ "[,:]" ¦ "." ¦ "|" ¦ "\t" ¦ ", *" ¦ / /`,
  comparison: rule`== ¦ != ¦ < ¦ <= ¦ > ¦ >=`,
  test: rule`
    (‹field› ‹comparison› ‹literal›) ¦ /‹ere›/ ¦ (‹value› ‹comparison› ‹value›) ¦ (‹field› ‹comparison› ‹field›) ¦ (‹value› ~ /‹ere›/)
    (‹value› !~ "^[0-9]+$") ¦ ((‹key›) in a) ¦ !‹field› ¦ !a[‹key›]++ ¦ (‹test› && ‹test›) ¦ (‹test› || ‹test›) ¦ NR % 2 ¦ ‹value›`,
  format: rule`%‹flag›‹width›‹precision›‹conversion› ¦ %‹width›‹conversion› ¦ [%‹flag›‹flag›‹width›‹precision›‹conversion›]%%`,
  flag: rule`∅ ¦ - ¦ ∅ ¦ 0 ¦ + ¦ ∅ ∅ ¦ #`,
  width: rule`∅ ¦ 8 ¦ 3 ¦ 12`,
  precision: rule`∅ ¦ .2 ¦ ∅ ¦ .0 ¦ .5 ¦ .10`,
  conversion: rule`s ¦ d ¦ s ¦ d ¦ f ¦ f ¦ g ¦ e ¦ i ¦ x ¦ o ¦ G ¦ u ¦ X`,
  statement: rule`
    print ‹value› ¦ ‹place› = ‹value› ¦ print ¦ print ‹value›, ‹value› ¦ print(‹value›, ‹value›) ¦ print ‹value› ":" ‹value›
    printf "‹format›\n", ‹value› ¦ printf("‹format› ‹format›\n", ‹value›, ‹value›) ¦ printf "%*s|%c|%c\n", ‹small›, ‹value›, ‹quote›, 233
    ‹place› += ‹value› ¦ ‹place› *= ‹literal› ¦ ‹place›++ ¦ s = s ‹value› ¦ $1 = $1 ¦ NF = 2 ¦ NF++ ¦ $(NF + 2) = ‹value› ¦ $0 = ‹value›
    sub(/‹ere›/, ‹replacement›) ¦ print gsub(/‹ere›/, ‹replacement›), $0 ¦ gsub(/‹ere›/, ‹replacement›, ‹place›) ¦ ‹setting›
    if (‹test›) { ‹statement› } ¦ if (‹test›) { ‹statement› } else { ‹statement› } ¦ delete a[‹key›] ¦ delete a
    for (i = 1; i <= NF && i < 5; i++) { printf "%s|", $i; if (‹test›) ‹jump›; ‹value› }
    for (k in a) print k, a[k] ¦ n = split(‹value›, p, ‹separator›); while (n > 0) print p[n--] ¦ j = 0; do print j; while (++j < ‹small›)
    if (match($0, /(‹eres›)(‹letter›)/, m)) print m[0], m[1], m[2] ¦ n = asorti(a, p); print n, p[1], p[n] ¦ n = asort(a, p); print p[1], p[n]
    if ((getline line) > 0) print "got", line, NR ¦ getline ¦ if ((getline ‹name› < "g") <= 0) close("g")
    switch (‹value›) { case 1: print "one"; case /‹ere›/: print "re"; break; default: print "other" }`,
  jump: rule`break ¦ continue`,
  setting: rule`
    OFS = "-" ¦ FS = "," ¦ OFS = "\t" ¦ ORS = ";\n" ¦ CONVFMT = "%.2f" ¦ OFMT = "%.3g" ¦ SUBSEP = ":" ¦ FS = ", *|:" ¦ FS = ""
    RS = "" ¦ RS = "," ¦ RS = "\n+" ¦ IGNORECASE = 1 ¦ PROCINFO["sorted_in"] = "@‹order›" ¦ FPAT = "[^,]+|\"[^\"]*\"" ¦ FIELDWIDTHS = "2 3 *"`,
  order: rule`ind_str_asc ¦ val_num_desc ¦ ind_num_asc ¦ val_str_asc ¦ val_type_asc`,
  rule: rule`
    { ‹statement› } ¦ { ‹statement›; ‹statement›; print } ¦ { ‹statement›; ‹statement› } ¦ ‹test› { ‹statement› } ¦ ‹test›
    ‹test›, ‹test› { ‹statement› } ¦ BEGIN { ‹setting› } ¦ BEGIN { ‹statement› } ¦ END { ‹statement› } ¦ ‹test› { next }
    NR == FNR { a[‹key›] = ‹value›; next } ¦ FNR == 2 { nextfile } ¦ NR == 3 { exit 3 } ¦ END { print x, y, s; for (k in a) print k, a[k] }`,
  option: rule`∅ ¦ -F, ¦ ∅ ¦ -F: ¦ -F'\t' ¦ -F'[ ,]+' ¦ -v v=10 ¦ -v 'v=a\tb' ¦ -v OFS=, ¦ --csv`,
}

const FUNCTIONS = {
  'max(': 'function max(l, r) { return l > r ? l : r }',
  'trim(': 'function trim(t) { gsub(/^ +| +$/, "", t); return t }',
}

export function awk(random) {
  const option = expand(grammar, 'option', random)
  const [first, second] = [5, 2].map((most) => quoted(several(grammar, 'line', random, most).join('\n')))
  const script = (parts) => {
    const used = Object.entries(FUNCTIONS).filter(([call]) => parts.some((part) => part.includes(call)))
    const program = [...used.map(([, definition]) => definition), 'BEGIN { split("", a) }', ...parts].join('\n')
    return `echo ${first} > f; echo ${second} > g\ngawk ${option} ${quoted(program)} f g`
  }
  return { parts: several(grammar, 'rule', random, 4), script }
}
