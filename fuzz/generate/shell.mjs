// Shell scripts. No expansion names a command or a file to write: those are always literal, and in the working directory.

import { rule, several } from './grammar.mjs'

const grammar = {
  name: rule`x ¦ y ¦ s ¦ p ¦ e ¦ u ¦ n`,
  subject: rule`‹name› ¦ ‹name› ¦ ‹name› ¦ a[‹index›] ¦ a[@] ¦ a[*] ¦ m[‹key›] ¦ m[@] ¦ 1 ¦ @ ¦ *`,
  index: rule`0 ¦ 1 ¦ -1 ¦ n ¦ $n ¦ i+1 ¦ 7`,
  key: rule`k ¦ "two words" ¦ $n ¦ "$s" ¦ z`,
  small: rule`0 ¦ 1 ¦ 2 ¦ 3 ¦ 5`,
  bare: rule`a ¦ foo ¦ 12 ¦ b.txt ¦ -n ¦ a,b ¦ é ¦ k=v ¦ A ¦ : ¦ 007 ¦ \* ¦ a\ b ¦ \" ¦ \\ ¦ \$`,
  pattern: rule`
    o ¦ * ¦ ? ¦ *. ¦ .* ¦ *\/ ¦ [a-m] ¦ [!a-z] ¦ [[:space:]] ¦ [[:upper:]]* ¦ *[0-9] ¦ " " ¦ "*" ¦ $y ¦ "$y" ¦ \. ¦ , ¦ *o* ¦ l?
    +([0-9]) ¦ @(foo|a) ¦ *([[:space:]]) ¦ ?(-)[0-9] ¦ !(*.*) ¦ ‹pattern›‹pattern›`,
  operator: rule`
    :-‹operand› ¦ #‹pattern› ¦ -‹operand› ¦ :+‹operand› ¦ +‹operand› ¦ ##‹pattern› ¦ %‹pattern› ¦ %%‹pattern› ¦ /‹pattern›/‹operand›
    //‹pattern›/‹operand› ¦ //‹pattern› ¦ /#‹pattern›/‹operand› ¦ /%‹pattern›/‹operand› ¦ /#/‹operand› ¦ //‹pattern›/<&> ¦ :‹small› ¦ :‹small›:‹small›
    : -‹small› ¦ :n:1 ¦ :(-2):1 ¦ ^ ¦ ^^ ¦ , ¦ ,, ¦ @Q ¦ @U ¦ ∅ ¦ ∅`,
  operand: rule`‹bare› ¦ $‹name› ¦ ∅ ¦ two words ¦ "‹inner›" ¦ 'q r' ¦ ‹expansion› ¦ $'\t'`,
  expansion: rule`
    $‹name› ¦ §{‹subject›} ¦ §{‹subject›‹operator›} ¦ §{‹subject›‹operator›} ¦ §{‹subject›‹operator›} ¦ §{#‹subject›} ¦ §{u:=‹operand›}
    §{!a[@]} ¦ §{!m[@]} ¦ §{!r} ¦ $@ ¦ $* ¦ $# ¦ $((‹sum›)) ¦ $(( ‹sum› )) ¦ $(echo ‹word›) ¦ $(printf '%s\n' ‹word› ‹word›) ¦ ´echo $‹name›´ ¦ $(< f)`,
  inner: rule`‹expansion› ¦ a b ¦ ‹expansion› ¦ ‹expansion› ‹expansion› ¦ <‹expansion›> ¦ ∅ ¦ \$x \" \n ¦ it's ¦ '‹expansion›'`,
  word: rule`
    ‹bare› ¦ "‹inner›" ¦ "‹inner›" ¦ "‹inner›" ¦ ‹expansion› ¦ ‹expansion› ¦ '$x  *' ¦ $'a\tb\n' ¦ $'\x41\u00e9\'' ¦ ''
    ‹word›‹word› ¦ {a,b}‹bare› ¦ {1..3} ¦ {08..12..2} ¦ x{,y{1,2}} ¦ {c..a} ¦ *.txt ¦ [fg] ¦ none*`,
  words: rule`‹word› ¦ ‹word› ‹word› ¦ ‹word› ‹word› ‹word›`,
  term: rule`
    ‹small› ¦ n ¦ $n ¦ i ¦ 17 ¦ 0x1f ¦ 010 ¦ 10#08 ¦ 2#101 ¦ §{#‹name›} ¦ §{#a[@]} ¦ b[‹small›] ¦ i++ ¦ --i ¦ (‹sum›) ¦ -‹small› ¦ !‹term› ¦ ~i ¦ 9223372036854775807`,
  sum: rule`
    ‹term› ¦ ‹term› ‹binary› ‹term› ¦ ‹term›‹binary›‹term› ¦ ‹sum› ‹binary› ‹sum› ¦ ‹term› / 3 ¦ ‹term› % 4 ¦ ‹term› ** ‹small› ¦ ‹term› << ‹small›
    ‹sum› ? ‹term› : ‹term› ¦ (i += ‹term›) ¦ (b[‹small›] = ‹term›) ¦ (i *= 2, i)`,
  binary: rule`+ ¦ - ¦ * ¦ < ¦ >= ¦ == ¦ != ¦ && ¦ || ¦ & ¦ | ¦ ^`,
  format: rule`%‹flag›‹width›‹conversion› ¦ %‹width›‹conversion›|%s ¦ %q ¦ %b ¦ \t%%%c ¦ %-6s%.2s`,
  flag: rule`∅ ¦ - ¦ 0 ¦ + ¦ ∅ ∅ ¦ #`,
  width: rule`∅ ¦ 6 ¦ .2 ¦ 8.3 ¦ .0`,
  conversion: rule`s ¦ d ¦ s ¦ f ¦ x ¦ e ¦ g ¦ o ¦ u`,
  figure: rule`42 ¦ -7 ¦ 3.14159 ¦ 0 ¦ 1e3 ¦ 0x10 ¦ "'A" ¦ 2.5 ¦ $n ¦ $((‹sum›)) ¦ '' ¦ 1234567.891`,
  condition: rule`
    -n ‹expansion› ¦ ‹expansion› == ‹pattern› ¦ -z "‹inner›" ¦ "‹inner›" != ‹pattern›* ¦ $‹name› < $‹name› ¦ $n -‹relation› ‹small›
    $‹name› =~ ‹regex› ¦ -v ‹name› ¦ -v a[‹index›] ¦ -f f ¦ ! ‹condition› ¦ ‹condition› && ‹condition› ¦ ( ‹condition› || ‹condition› )`,
  regex: rule`^[0-9]+$ ¦ ([a-z]+)\.([a-z]*) ¦ (o|l)+ ¦ ^(.)(.*)$ ¦ "." ¦ [[:space:]]+(.) ¦ $y ¦ (a)?(b)?`,
  relation: rule`eq ¦ lt ¦ ge ¦ ne`,
  test: rule`
    [[ ‹condition› ]] ¦ (( ‹sum› )) ¦ [[ ‹condition› ]] ¦ [ ‹word› = ‹word› ] ¦ [ -n ‹expansion› ] ¦ [ "$‹name›" -‹relation› ‹small› ]
    test ‹word› -a ! -z "$‹name›" ¦ true ¦ false ¦ ! ‹test›`,
  simple: rule`
    show ‹words› ¦ ‹name›=‹word› ¦ show ‹words› ¦ show ‹words› ¦ show ‹words› ¦ echo ‹words› ¦ echo -e ‹words› ¦ ‹name›+=‹word›; show "$s"
    printf '‹format›\n' ‹words› ¦ printf '‹format›\n' ‹figure› ‹figure› ¦ printf -v ‹name› '‹format›' ‹figure› ¦ ‹test›; echo $? "§{BASH_REMATCH[@]}"
    a=(‹words›) ¦ a+=(‹words›) ¦ a[‹index›]=‹word› ¦ m[‹key›]=‹word› ¦ m[‹key›]+=‹word› ¦ unset 'a[‹small›]' ¦ unset 'm[k]' ¦ unset ‹name›
    declare -p a m ‹name› ¦ set -- ‹words› ¦ shift ¦ IFS=‹separators› ¦ unset IFS ¦ let "i = ‹sum›" ¦ declare -‹attribute› ‹name›=‹word›
    IFS=‹separators› read -r x y <<< ‹word›; show "$x" "$y" ¦ IFS=‹separators› read -ra a <<< "$‹name›"; show "§{a[@]}"
    read ‹readFlag› x < f; show $? "$x" ¦ mapfile ‹mapFlag› a < <(printf '%s\n' ‹words›); show "§{a[@]}" ¦ echo ‹words› >> g; cat g
    cat <<END¶‹documentText› ‹documentText›¶END¶: ¦ ‹name›=‹word› f ‹words›; echo $? ¦ set -‹option› ¦ shopt -s ‹shellOption› ¦ ‹name›=$(‹test›); echo $?
    trap 'echo "error $?"' ERR ¦ eval 'show "$‹name›"' ¦ ‹test› | ‹test›; echo $? "§{PIPESTATUS[@]}"
    OPTIND=1; while getopts :ab: o ‹argument› ‹argument› ‹argument›; do show "$o" "§{OPTARG-}"; done; echo $OPTIND`,
  // bash mishandles `$*`, `$'…'` and some arithmetic in a here-document.
  documentText: rule`$‹name› ¦ §{‹name›:-‹bare›} ¦ "§{a[@]}" ¦ '§{‹name›#‹pattern›}' ¦ $((‹sum›)) ¦ $(echo ‹bare›) ¦ \$x \" \\ \n`,
  argument: rule`-a ¦ -b ¦ -abc ¦ -z ¦ -- ¦ v`,
  separators: rule`, ¦ : ¦ ', ' ¦ ∅ ¦ $'\n' ¦ $' \t\n' ¦ . ¦ o`,
  attribute: rule`u ¦ l ¦ x ¦ g ¦ a`,
  readFlag: rule`-r ¦ ∅ ¦ -n 3 ¦ -d , ¦ -rd '' ¦ -N 12`,
  mapFlag: rule`-t ¦ ∅ ¦ -t -n 1 ¦ -t -s 1 ¦ -d ,`,
  option: rule`e ¦ u ¦ f ¦ o pipefail ¦ euo pipefail`,
  shellOption: rule`nullglob ¦ nocasematch ¦ lastpipe ¦ inherit_errexit`,
  command: rule`
    ‹simple› ¦ ‹simple› ¦ ‹simple› ¦ ‹simple› ¦ ‹simple› ¦ ‹simple› ¦ ‹compound› ¦ ‹compound› ¦ ‹compound›`,
  compound: rule`
    ‹test› && { ‹command›; } || echo no ¦ if ‹test›; then ‹command›; elif ‹test›; then echo elif; else ‹command›; fi
    for x in ‹words›; do ‹test› && ‹jump›; ‹command›; done ¦ for ((j = 0; j < 2; j++)); do ‹simple›; done
    case ‹word› in ‹pattern›) echo one;; ‹pattern›|‹pattern›) ‹command›;& z) echo fell;; *) echo other;; esac
    while IFS= read -r s || [ -n "$s" ]; do ‹simple›; done < f ¦ printf '%s\n' ‹words› | while read x y; do ‹simple›; done
    (‹command›; ‹test› || exit 3); echo $? ¦ { echo error >&2; echo ‹word›; } 2>&1 > h; cat h ¦ { ‹command›; } > h; cat h ¦ y=$(‹command›); show "$y"
    g() { local ‹name›=‹word›; ‹simple›; ‹test› || return 2; }; g ‹words›; echo $? ¦ g() { local -n t=‹name›; t=‹word›; }; g; declare -p x y s`,
  // bash drops an `EXIT` trap that a loop in a pipeline sets, so only the script itself sets one.
  line: [...Array(40).fill('‹command›'), `trap 'echo "exit $?"' EXIT`],
  jump: rule`break ¦ continue`,
}

const PRELUDE = String.raw`shopt -s extglob
show() { printf '<%s>' "$@"; echo; }; f() { show "$x" "$@"; return $#; }
printf 'one two, 3\n  a\\b\nlast' > f; : > a.txt; : > g; set -- one 'two  2' ''
x='Hello  World' y='*o' s=' a,b:,c ' p=dir/sub/file.tar.gz e= n=2 i=1 r=x
a=(foo 'b c' '' 42); declare -A m=([k]=v ['two words']='1 2')`

export function shell(random) {
  return {
    parts: several(grammar, 'line', random, 8),
    // Both shells read a file a line at a time.
    script: (parts) => `cat > .script <<'EOF'\n${[PRELUDE, ...parts].join('\n')}\nEOF\nbash .script`,
  }
}
