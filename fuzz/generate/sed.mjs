// sed scripts. `--sandbox` keeps the real sed from any file or command. There is no `F`, which GNU sed gets wrong after `$`.

import { expand, quoted, rule, several } from './grammar.mjs'
import { regex } from './regex.mjs'

const grammar = {
  ...regex,
  number: rule`1 ¦ 2 ¦ 3 ¦ 4 ¦ 6`,
  point: rule`‹number› ¦ /‹re›/ ¦ $ ¦ /‹re›/ ¦ /‹re›/I ¦ ‹number›~‹number› ¦ 0~2 ¦ \%‹re›% ¦ /‹letter›/`,
  address: rule`
    ∅ ¦ ‹point› ¦ ∅ ¦ ∅ ¦ ‹point›! ¦ $! ¦ ‹point›,‹end› ¦ ‹point›,‹end›! ¦ 0,/‹re›/ ¦ ‹number›,$`,
  end: rule`‹number› ¦ /‹re›/ ¦ $ ¦ +‹number› ¦ ~‹number› ¦ /‹letter›/`,
  text: rule`X ¦ [&] ¦ ∅ ¦ && ¦ \& ¦ \n ¦ \t ¦ \U& ¦ \u& ¦ \L&\EX ¦ \/ ¦ \\ ¦ é ¦ ∅ ∅ ¦ \x41 ¦ \0`,
  groups: rule`\2\1 ¦ <\1|\2> ¦ \1 ¦ \U\1\E\2 ¦ \u\1\l\2 ¦ \L\u\2 ¦ \2‹text›`,
  flags: rule`∅ ¦ g ¦ ∅ ¦ g ¦ p ¦ gp ¦ 2 ¦ 2g ¦ I ¦ gI ¦ M ¦ Mg ¦ 3p`,
  action: rule`
    s/‹re›/‹text›/‹flags› ¦ p ¦ s/‹re›/‹text›‹text›/‹flags› ¦ s/‹twoGroups›/‹groups›/‹flags› ¦ s/‹twoGroups›/‹groups›/‹flags›
    s#‹re›#‹text›#‹flags› ¦ s/‹letter›/‹text›/;s//‹text›/‹flags› ¦ s/\n/,/g ¦ d ¦ D ¦ P ¦ n ¦ N ¦ $!N ¦ g ¦ G ¦ h ¦ H ¦ x ¦ z
    = ¦ l ¦ l 12 ¦ q ¦ q3 ¦ Q ¦ y/abé/ÅB1/ ¦ y/\n,/_;/ ¦ b ¦ t ¦ T ¦ b end ¦ t end ¦ T end
    a added ¦ a\  kept ¦ i\¶one\¶two ¦ i before\tit ¦ c changed ¦ c\¶new
    {¶‹command›¶‹command›¶} ¦ {‹address›‹plain›;‹plain›} ¦ {‹plain›;‹plain›;‹plain›;}`,
  plain: rule`p ¦ s/‹re›/‹text›/‹flags› ¦ n ¦ N ¦ x ¦ G ¦ h ¦ H ¦ d ¦ P ¦ =`,
  command: rule`‹address›‹action› ¦ ‹address› ‹action›`,
  top: rule`‹command› ¦ ‹command› ¦ ‹command› ¦ ‹command› ¦ ‹command› ¦ ‹command› ¦ ‹idiom›`,
  idiom: rule`:a;N;$!ba ¦ :b;s/‹letter›//;tb ¦ 1!G;h;$!d ¦ $!N;P;D ¦ H;$!d;x ¦ :c;/‹letter›$/{N;s/\n//;bc}`,
  option: rule`∅ ¦ ∅ ¦ ∅ ¦ -n ¦ -n ¦ -s ¦ -z ¦ -i`,
}

const dialects = [
  { flag: '', re: grammar.bre, twoGroups: rule`\(‹bres›\)\(‹bres›\) ¦ ^\(‹bres›\)‹letter›\(.*\)$` },
  { flag: '-E', re: grammar.ere, twoGroups: rule`(‹eres›)(‹eres›) ¦ ^(‹eres›)‹letter›(.*)$` },
]

export function sed(random) {
  const { flag, ...dialect } = dialects[random(2)]
  const option = expand(grammar, 'option', random)
  const [first, second] = [7, 3].map(
    (most) => several(grammar, 'line', random, most).join('\n') + (random(8) ? '\n' : ''),
  )
  const input = `printf %s ${quoted(first)} > f; printf %s ${quoted(second)} > g`
  return {
    parts: several({ ...grammar, ...dialect }, 'top', random, 4),
    script: (parts) =>
      `${input}\nsed --sandbox ${flag} ${option} ${quoted([...parts, ':end'].join('\n'))} f g${option === '-i' ? ' && head f g' : ''}`,
  }
}
