// POSIX regular expressions, for the grammars of all three languages.

import { rule } from './grammar.mjs'

export const regex = {
  letter: rule`a ¦ b ¦ o ¦ e ¦ 1 ¦ , ¦ ∅ ∅ ¦ - ¦ = ¦ : ¦ é ¦ A ¦ \. ¦ . ¦ . ¦ ‹bracket› ¦ ‹bracket› ¦ ‹bracket› ¦ \w ¦ \s ¦ \S ¦ \W ¦ \t ¦ \$ ¦ \[ ¦ \*`,
  bracket: rule`
    [a-z] ¦ [0-9] ¦ [A-Z] ¦ [^,] ¦ [^ ] ¦ [abo] ¦ [a-zA-Z_] ¦ [0-9.] ¦ [^a-z] ¦ []a] ¦ [^]] ¦ [a-] ¦ [ \t] ¦ [,;:] ¦ [^"]
    [[:alpha:]] ¦ [[:digit:]] ¦ [[:space:]] ¦ [[:upper:]] ¦ [[:lower:]] ¦ [[:punct:]] ¦ [^[:alnum:]] ¦ [[:alnum:]_-]`,
  ere: rule`‹eres› ¦ ‹eres› ¦ ^‹eres› ¦ ‹eres›$ ¦ ^‹eres›$ ¦ ‹eres›|‹eres› ¦ ^‹eres›|‹eres›$ ¦ \<‹eres› ¦ ‹letter›\> ¦ ^$ ¦ ^ ¦ $`,
  eres: rule`‹erePiece› ¦ ‹erePiece›‹erePiece› ¦ ‹erePiece› ¦ ‹erePiece›‹eres›`,
  erePiece: rule`
    ‹letter› ¦ ‹letter›+ ¦ ‹letter› ¦ ‹letter›* ¦ ‹letter›? ¦ ‹letter›{2} ¦ ‹letter›{1,3} ¦ ‹letter›{2,} ¦ .* ¦ foo
    (‹eres›) ¦ (‹eres›|‹eres›) ¦ (‹letter›‹letter›)+ ¦ (‹eres›)? ¦ (a|ab|foo|fo) ¦ \( ¦ \+`,
  bre: rule`‹bres› ¦ ‹bres› ¦ ^‹bres› ¦ ‹bres›$ ¦ ^‹bres›$ ¦ ‹bres›\|‹bres› ¦ \b‹letter› ¦ ‹letter›\b ¦ \<‹bres› ¦ ^$ ¦ ^ ¦ $ ¦ \(‹letter›\)\1 ¦ \n`,
  bres: rule`‹brePiece› ¦ ‹brePiece›‹brePiece› ¦ ‹brePiece› ¦ ‹brePiece›‹bres›`,
  brePiece: rule`
    ‹letter› ¦ ‹letter›* ¦ ‹letter› ¦ ‹letter›\+ ¦ ‹letter›\? ¦ ‹letter›\{2\} ¦ ‹letter›\{1,3\} ¦ .* ¦ foo ¦ + ¦ ( ¦ ?
    \(‹bres›\) ¦ \(‹bres›\|‹bres›\) ¦ \(‹letter›‹letter›\)* ¦ \n`,
  line: rule`
    foo bar baz ¦ alice,30,Oslo ¦ bob,,4.50 ¦ ∅ ¦ ∅  indented	tab  ∅ ¦ key=value; a=1 ¦ 10 9 -3.5 1e3 ¦ abab aab boo
    café Éa naïve ¦ [2024-01-15] ERROR: a (b) ¦ "a,b",c ¦ # note ¦ 007 +1 .5 0x1A ¦ A.b*c$ ¦ a:b::e ¦ 1 ¦ foo`,
}
