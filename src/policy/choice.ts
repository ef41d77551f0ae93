import type { Findings } from './findings'
import type { Alternative, Group, PolicySource } from './link'
import { alternativeText, groupText } from './wording'

/** A capability that decided a call. */
export interface DecidingRule {
  source: PolicySource
  pattern: string
  /** Its conditions in words; empty if it has none. */
  rule: string
}

/** How many alternatives a denial looks through for the one that came closest. */
const MAX_COMPARED = 8

/**
 * The search for the alternative of one pattern that lets a call through.
 *
 * An alternative with approval is left behind freely only if it plainly does not apply: its rules fail, or its predicate
 * says no. Otherwise what comes after it cannot let the call through unasked.
 */
export class Choice {
  readonly group: Group
  /** Whether the predicate of the current alternative has yet to be asked. */
  awaitsPredicate = false
  /** Whether an alternative failed on its budget alone. */
  isOutOfBudget = false

  readonly #findings: Findings
  /** The current alternative, or -1 once none is left. */
  #index = -1
  #predicateAsks = false
  /** Set once an approval could not be judged. Whichever alternative takes the call then asks. */
  #mustAsk = false
  /** Set once an approval has limits that the call cannot meet. Only another approval can then take the call. */
  #takesOnlyApprovals = false
  /** Why alternatives were left behind, where it was not simply for their rules. */
  readonly #reasons: string[] = []

  constructor(group: Group, findings: Findings) {
    this.group = group
    this.#findings = findings
    this.#advance()
  }

  /** Whether no alternative is left. */
  get hasFailed(): boolean {
    return this.#index < 0
  }

  /** The alternative that takes the call, unless something else stands in its way. */
  get alternative(): Alternative {
    return this.group.alternatives[this.#index] as Alternative
  }

  /** Whether the call needs approval under the current alternative. */
  get asks(): boolean {
    return this.#mustAsk || this.#predicateAsks || this.alternative.capability.approval === true
  }

  /** Takes the predicate's yes. */
  accept(answer: 'allow' | 'ask'): void {
    this.awaitsPredicate = false
    this.#predicateAsks = answer === 'ask'
  }

  /** Moves on from an alternative that does not apply to the call. */
  dismiss(reason: string): void {
    this.#reasons.push(reason)
    this.#advance()
  }

  /** Moves on from an alternative that applies to the call, but that a budget or a label has closed. */
  close(reason: string): void {
    this.#takesOnlyApprovals ||= this.#predicateAsks || this.alternative.capability.approval === true
    this.dismiss(reason)
  }

  /** Why no alternative is left. */
  reasons(): string[] {
    if (this.#reasons.length > 0) return this.#reasons
    const broken = this.group.alternatives.slice(0, MAX_COMPARED).map((_, index) => this.#findings.violations(index))
    return broken.reduce((closest, next) => (next.length < closest.length ? next : closest))
  }

  /** The current alternative or, if none is left, all of them. */
  decidingRule(): DecidingRule {
    const { link, pattern } = this.group
    const rule = this.hasFailed ? groupText(this.group) : alternativeText(this.group, this.#index)
    return { source: link.definition.source, pattern, rule }
  }

  #advance(): void {
    do {
      const start = this.#index + 1
      this.#index = this.#firstHolding(start)
      if (this.hasFailed) return
      this.#heedApprovalsSkipped(start)
    } while (this.#takesOnlyApprovals && !this.alternative.capability.approval)
    this.awaitsPredicate = this.alternative.capability.predicate !== undefined
    this.#predicateAsks = false
  }

  #firstHolding(start: number): number {
    return start < this.group.alternatives.length ? this.#findings.firstHolding(start) : -1
  }

  /** Looks at the approvals from `start` up to the current alternative, whose rules did not hold. */
  #heedApprovalsSkipped(start: number): void {
    const { alternatives, approvals } = this.group
    const skipped = approvals.filter((at) => at >= start && at < this.#index)
    if (skipped.length === 0) return
    for (const at of this.#findings.notRuledOut(skipped)) {
      this.#mustAsk = true
      // If a later alternative took the call, an amount written as text would get round this budget.
      if (alternatives[at]?.counters.length) {
        this.#takesOnlyApprovals = true
        this.#reasons.push(...this.#findings.violations(at))
      }
    }
  }
}
