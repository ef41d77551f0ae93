import { failure, messageOf, type Failure } from '../gate/failure'
import { copyData } from '../gate/plain-data'
import type { Tool, ToolContext } from '../tool'
import { toUnits } from './amounts'
import { fits, type BudgetCharge } from '../stores/budget-store'
import { chargeOf, type Ledger } from './ledger'
import type { Alternative, Counter, Group, PolicySource } from './link'
import { project, readPath } from './projection'
import { alternativeText, conditionsText, groupText, shortfallText } from './wording'

/** A capability that decided a call. */
export interface DecidingRule {
  source: PolicySource
  pattern: string
  /** Its conditions in words; empty if it has none. */
  rule: string
}

/** What the policy makes of a call. */
export type Verdict = ({ kind: 'allow'; refund?: () => Promise<void> } | { kind: 'ask' } | Failure) & {
  /** Put into words only if someone listens. */
  rules?: () => DecidingRule[]
  /** An error of the application's own, which the audit trail gets and the script does not. */
  cause?: string
}

/** A granted call whose schema has been applied. */
export interface Request {
  readonly name: string
  readonly input: unknown
  readonly needsApproval: Tool['needsApproval']
  readonly approved: boolean
  /** Whether to charge a call that is allowed. */
  readonly spend: boolean
  readonly run: { readonly ended: boolean }
  readonly context: () => ToolContext
}

/** The denial for a call that the application's own code failed to judge. */
export function failedClosed(code: Failure['code'], name: string, what: string, error: unknown): Verdict {
  return { ...failure(code, `${name} was denied: ${what} failed.`), cause: messageOf(error) }
}

/** The search for the alternative of one pattern that lets a call through. */
class Choice {
  readonly group: Group
  readonly #input: string | undefined
  /** The first alternative that has not failed, or -1. */
  index = -1
  /** What its predicate answered. */
  answer: 'allow' | 'ask' | undefined
  /** Why an alternative failed on budget alone. */
  shortfall: string | undefined
  refusedByPredicate = false

  constructor(group: Group, input: unknown) {
    this.group = group
    this.#input = group.reach.depth > 0 ? project(input, group.reach) : undefined
    this.advance()
  }

  get alternative(): Alternative {
    return this.group.alternatives[this.index] as Alternative
  }

  advance(): void {
    const { link, index, alternatives } = this.group
    const start = this.index + 1
    if (start >= alternatives.length) this.index = -1
    else this.index = this.#input === undefined ? start : link.native.firstHolding(index, start, this.#input)
    this.answer = undefined
  }

  /** Why no alternative is left: the broken rules of the one that came closest. */
  reasons(): string[] {
    if (this.shortfall) return [this.shortfall]
    if (this.refusedByPredicate) return ["the application's check refused this input"]
    const { link, index } = this.group
    const broken = this.group.alternatives
      .slice(0, 8)
      .map((_, at) => link.native.violations(index, at, this.#input ?? ''))
    return broken.reduce((closest, next) => (next.length < closest.length ? next : closest))
  }

  decidingRule(): DecidingRule {
    const { link, pattern } = this.group
    const rule = this.index < 0 ? groupText(this.group) : alternativeText(this.group, this.index)
    return { source: link.definition.source, pattern, rule }
  }
}

/** Judges one call against every pattern that matches it, in every link. */
export class Judgement {
  readonly #request: Request
  readonly #ledger: Ledger
  readonly #choices: Choice[]
  #toolAsks: boolean | undefined

  constructor(request: Request, groups: readonly Group[], ledger: Ledger) {
    this.#request = request
    this.#ledger = ledger
    this.#choices = groups.map((group) => new Choice(group, request.input))
  }

  /**
   * Takes each pattern's first candidate and charges them all at once. Where the store refuses, that pattern moves on to
   * its next candidate, so no reading of a counter is ever trusted to still hold when the charge is made.
   * `lapsed` gives the denial if the authority has expired meanwhile.
   */
  async verdict(lapsed: () => Verdict | undefined): Promise<Verdict> {
    const { name, approved, spend, run } = this.#request
    const choices = this.#choices
    const rules = (): DecidingRule[] => choices.map((choice) => choice.decidingRule())
    for (;;) {
      if (choices.some(({ index }) => index < 0)) return this.#denial()
      const unvetted = choices.find(({ alternative, answer }) => alternative.capability.predicate && !answer)
      try {
        if (unvetted) {
          await this.#vet(unvetted)
          continue
        }
        this.#toolAsks ??= approved || !this.#request.needsApproval ? false : await this.#askTool()
      } catch (error) {
        return { ...failedClosed('CONSTRAINT_VIOLATED', name, "the application's check", error), rules }
      }
      const wanted = ({ alternative, answer }: Choice): boolean => alternative.capability.approval || answer === 'ask'
      const kind = !approved && (this.#toolAsks || choices.some(wanted)) ? 'ask' : 'allow'
      const counters: Counter[] = []
      for (const { alternative } of choices) counters.push(...alternative.counters)
      if (counters.length === 0) return lapsed() ?? { kind, rules }
      const charges = counters.map((counter) => chargeOf(counter, this.#amountFor(counter)))
      // A charge past its whole limit cannot fit, and its digits, which the script chose, are kept from the store.
      const isCharging = spend && kind === 'allow' && !run.ended && charges.every((charge) => fits(charge, 0n))
      try {
        const receipt = await this.#ledger.charge(isCharging ? charges : counters.map((one) => chargeOf(one, 0n)))
        if (isCharging && receipt.charged) {
          const refund = (): Promise<void> => this.#refund(charges)
          const denial = lapsed()
          if (denial) await refund()
          return denial ?? { kind: 'allow', rules, refund }
        }
        if (this.#dropExhausted(counters, charges, receipt.spent)) continue
        if (isCharging) throw new Error('budgetStore.charge refused charges that fit')
        return lapsed() ?? { kind, rules }
      } catch (error) {
        return { ...failedClosed('BUDGET_EXHAUSTED', name, 'the budget store', error), rules }
      }
    }
  }

  async #vet(choice: Choice): Promise<void> {
    const { name, input, context } = this.#request
    const answer: unknown = await choice.alternative.capability.predicate?.(copyData(input), {
      ...context(),
      tool: name,
    })
    if (answer === 'allow' || answer === true) choice.answer = 'allow'
    else if (answer === 'ask') choice.answer = 'ask'
    else if (answer === 'deny' || answer === false) {
      choice.refusedByPredicate = true
      choice.advance()
    } else throw new TypeError("a predicate must answer 'allow', 'ask', 'deny' or a boolean")
  }

  async #askTool(): Promise<boolean> {
    const { needsApproval, input, context } = this.#request
    return typeof needsApproval !== 'function' || (await needsApproval(copyData(input), context())) !== false
  }

  /** Rust has checked that a summed field is a finite number or a BigInt. */
  #amountFor({ field }: Counter): bigint {
    return field === undefined ? 1n : toUnits(readPath(this.#request.input, field) as number | bigint)
  }

  /** Moves on each choice whose budget cannot take its charge. Tells whether there was one. */
  #dropExhausted(counters: readonly Counter[], charges: readonly BudgetCharge[], spent: readonly bigint[]): boolean {
    const shortfalls = new Map<Counter, string>()
    counters.forEach((counter, index) => {
      const [charge, figure] = [charges[index] as BudgetCharge, spent[index] as bigint]
      if (!fits(charge, figure)) shortfalls.set(counter, shortfallText(counter, figure, charge.amount))
    })
    for (const choice of this.#choices) {
      const exhausted = choice.alternative.counters.find((counter) => shortfalls.has(counter))
      if (!exhausted) continue
      choice.shortfall = shortfalls.get(exhausted)
      choice.advance()
    }
    return shortfalls.size > 0
  }

  async #refund(charges: readonly BudgetCharge[]): Promise<void> {
    // If the store fails now, the charge stands, which errs on the safe side.
    await this.#ledger.charge(charges.map((charge) => ({ ...charge, amount: -charge.amount }))).catch(() => {})
  }

  #denial(): Verdict {
    const failed = this.#choices.filter(({ index }) => index < 0)
    const code = failed.every(({ shortfall }) => shortfall) ? 'BUDGET_EXHAUSTED' : 'CONSTRAINT_VIOLATED'
    const reasons = [...new Set(failed.flatMap((choice) => choice.reasons()))].join('; ')
    const allowed = conditionsText(this.#choices.map(({ group }) => group))
    return {
      ...failure(code, `${this.#request.name} was denied: ${reasons}. Allowed: ${allowed}.`),
      rules: () => failed.map((choice) => choice.decidingRule()),
    }
  }
}
