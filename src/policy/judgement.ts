import { failure, messageOf, shorten, type Failure } from '../failure'
import { copyInTurns, isPlainObject } from '../plain-data'
import { fits, type BudgetCharge } from '../stores/budget-store'
import type { Tool, ToolContext } from '../tool'
import { toUnits } from './amounts'
import { Bill } from './bill'
import { Choice, type DecidingRule } from './choice'
import { findingsOf, type Findings } from './findings'
import type { Holds } from './holds'
import { counterFor } from './keyed'
import type { Labelling } from './labelling'
import type { LabelOrigin, Labels } from './labels'
import { chargeOf, type Ledger } from './ledger'
import type { Counter, Group } from './link'
import { readPath } from './projection'
import { conditionsText, labelText, shortfallText } from './wording'

const MAX_REASON_LENGTH = 2000

/** What the policy makes of a call. */
export type Verdict = ({ kind: 'allow'; refund?: () => Promise<void> } | { kind: 'ask' } | Failure) & {
  /** Put into words only if someone listens. */
  rules?: () => DecidingRule[]
  /** An error of the application's own, which the audit trail gets and the script does not. */
  cause?: string
  /** The labels under which the call was judged. */
  labels?: LabelOrigin[]
  /** Those that the sandbox has gained by it. */
  gained?: LabelOrigin[]
}

/** A granted call whose schema has been applied. */
export interface Request {
  readonly name: string
  readonly callId: string
  readonly input: unknown
  /** Whether judging the input at once could hold up the event loop. */
  readonly isLarge: boolean
  readonly needsApproval: Tool['needsApproval']
  readonly approved: boolean
  /** Whether to charge a call that is allowed. */
  readonly spend: boolean
  /** What the run's other calls hold. A call that is only checked has none. */
  readonly holds: Holds | undefined
  readonly run: { readonly ended: boolean; readonly context: unknown }
  readonly context: () => ToolContext
}

/** What a sandbox's calls are judged against, besides their capabilities. */
export interface Standing {
  readonly ledger: Ledger
  readonly labels: Labels
  readonly labelling: Labelling
  /** Gives the denial if a token has expired. */
  readonly lapsed: (name: string) => Verdict | undefined
}

/** What a call would cost one budget. */
interface Cost {
  readonly choice: Choice
  readonly counter: Counter
  readonly charge: BudgetCharge
}

/** The denial for a call that the application's own code failed to judge. */
export function failedClosed(code: Failure['code'], name: string, what: string, error: unknown): Verdict {
  return { ...failure(code, `${name} was denied: ${what} failed.`), cause: messageOf(error) }
}

/**
 * Judges one call against every pattern that matches it, in every link.
 *
 * Each pattern offers its first alternative whose rules hold. A label, a predicate or a budget may then turn that one down,
 * and the pattern offers its next. The budgets and labels of all that are on offer go to the store in one atomic step, so
 * no reading of a counter is ever trusted to still hold when the charge is made.
 */
export class Judgement {
  readonly #request: Request
  readonly #standing: Standing
  readonly #choices: Choice[]
  #toolAsks: boolean | undefined

  constructor(request: Request, groups: readonly Group[], standing: Standing, findings?: readonly Findings[]) {
    this.#request = request
    this.#standing = standing
    this.#choices = groups.map(
      (group, index) => new Choice(group, findings?.[index] ?? findingsOf(group, request.input)),
    )
  }

  /** Decides the call and, if it is allowed and the request says so, charges it. Never rejects. */
  async verdict(): Promise<Verdict> {
    for (;;) {
      this.#closeLabelled()
      if (this.#choices.some((choice) => choice.hasFailed)) return this.#denial()

      const question = this.#askApplication()
      if (question) {
        const failed = await question
        if (failed) return failed
        continue
      }

      const kind = this.#needsApproval() ? 'ask' : 'allow'
      if (!this.#needsStore()) return this.#standing.lapsed(this.#request.name) ?? this.#explained({ kind })

      const verdict = await this.#consultStore(kind)
      if (verdict) return verdict
    }
  }

  /** Moves on from each alternative whose `unless` names a label that the sandbox has. Tells whether there was one. */
  #closeLabelled(): boolean {
    let hasClosed = false
    for (const choice of this.#choices) {
      for (let origin = this.#labelAgainst(choice); origin; origin = this.#labelAgainst(choice)) {
        choice.close(labelText(origin))
        hasClosed = true
      }
    }
    return hasClosed
  }

  #labelAgainst(choice: Choice): LabelOrigin | undefined {
    if (choice.hasFailed) return undefined
    const { labels } = this.#standing
    return choice.alternative.capability.unless?.map((label) => labels.originOf(label)).find(Boolean)
  }

  /** Puts the next open question to the application's code, if there is one. Resolves to a denial if that code fails. */
  #askApplication(): Promise<Verdict | void> | undefined {
    const { needsApproval, approved } = this.#request
    const unvetted = this.#choices.find((choice) => choice.awaitsPredicate)
    const mustAskTool = typeof needsApproval === 'function' && !approved && this.#toolAsks === undefined
    if (!unvetted && !mustAskTool) return undefined
    const asking = unvetted ? this.#askPredicate(unvetted) : this.#askTool()
    return asking.catch((error: unknown) => this.#failed('CONSTRAINT_VIOLATED', "the application's check", error))
  }

  async #askPredicate(choice: Choice): Promise<void> {
    const { name, input, context } = this.#request
    const { predicate, description } = choice.alternative.capability
    const answer: unknown = await predicate?.(await copyInTurns(input), { ...context(), tool: name })
    if (answer === 'allow' || answer === true) return choice.accept('allow')
    if (answer === 'ask') return choice.accept('ask')
    const reason = isPlainObject(answer) ? answer.deny : undefined
    if (typeof reason === 'string' && reason !== '') {
      return choice.dismiss(shorten(reason.replace(/\.$/, ''), MAX_REASON_LENGTH))
    }
    if (answer === 'deny' || answer === false || reason === '') {
      return choice.dismiss(`the application's check refused this input${description ? ` (${description})` : ''}`)
    }
    throw new TypeError("a predicate must answer 'allow', 'ask', 'deny', { deny: 'a reason' } or a boolean")
  }

  async #askTool(): Promise<void> {
    const { needsApproval, input, context } = this.#request
    if (typeof needsApproval === 'function')
      this.#toolAsks = (await needsApproval(await copyInTurns(input), context())) !== false
  }

  #needsApproval(): boolean {
    const { approved, needsApproval } = this.#request
    if (approved) return false
    return needsApproval === true || this.#toolAsks === true || this.#choices.some((choice) => choice.asks)
  }

  #needsStore(): boolean {
    const hasLabels = this.#standing.labelling.declared.length > 0
    return hasLabels || this.#choices.some(({ alternative }) => alternative.counters.length > 0)
  }

  /** Gives the verdict, or undefined if the store has shown that the alternatives on offer will not do. */
  async #consultStore(kind: 'allow' | 'ask'): Promise<Verdict | undefined> {
    const { name, approved, holds } = this.#request
    let costs: Cost[]
    try {
      costs = this.#costs()
    } catch (error) {
      const denial = failure(
        'BUDGET_EXHAUSTED',
        `${name} was denied: the application did not say whose budget it spends.`,
      )
      return this.#explained({ ...denial, cause: messageOf(error) })
    }
    const settle = (): Promise<Verdict | undefined> => this.#settle(kind, costs)
    const concernsHolds = costs.length > 0 && (kind === 'ask' || approved)
    try {
      return await (holds && concernsHolds ? holds.inTurn(settle) : settle())
    } catch (error) {
      return this.#failed('BUDGET_EXHAUSTED', 'the budget store', error)
    }
  }

  #costs(): Cost[] {
    const { input, run } = this.#request
    const costs: Cost[] = []
    for (const choice of this.#choices) {
      for (const declared of choice.alternative.counters) {
        const counter = counterFor(declared, run.context)
        // Rust has checked that a summed field is a finite number or a BigInt.
        const amount = counter.field === undefined ? 1n : toUnits(readPath(input, counter.field) as number | bigint)
        costs.push({ choice, counter, charge: chargeOf(counter, amount) })
      }
    }
    return costs
  }

  async #settle(kind: 'allow' | 'ask', costs: readonly Cost[]): Promise<Verdict | undefined> {
    const { name, callId, spend, run, holds } = this.#request
    const { ledger, labels, labelling, lapsed } = this.#standing
    const bill = new Bill(ledger)
    for (const { charge } of costs) bill.add(charge)
    const budgetCharges = bill.charges
    // A charge past its whole limit cannot fit, and its digits, which the script chose, are kept from the store.
    const isPaying = kind === 'allow' && spend && !run.ended && bill.mayFit

    const watched = kind === 'ask' ? labelling.declared : this.#labelsThatMatter()
    const brought = isPaying ? labelling.ofTool(name) : []
    for (const label of watched) bill.add(labels.reading(label))
    for (const label of brought) bill.add(labels.writing(label))
    if (costs.length + watched.length + brought.length === 0) return lapsed(name) ?? this.#explained({ kind })

    holds?.release(callId)
    let isPaid = false
    if (isPaying) isPaid = await bill.pay()
    else await bill.read()
    for (const label of watched) {
      if (bill.spentOn(labels.reading(label).key) > 0n) labels.foundInStore(label)
    }

    if (isPaid) return this.#allow(bill, costs, brought)
    if (this.#closeLabelled() || this.#closeExhausted(bill, costs, kind === 'ask' ? holds : undefined)) return undefined
    if (isPaying) throw new Error('budgetStore.charge refused charges that fit')
    if (kind === 'ask' && costs.length > 0) holds?.add(callId, budgetCharges)
    return lapsed(name) ?? this.#explained({ kind })
  }

  #labelsThatMatter(): string[] {
    const labels: string[] = []
    for (const { alternative } of this.#choices) labels.push(...(alternative.capability.unless ?? []))
    return labels
  }

  /** Allows a call that is paid for, unless a label, a new period or a token's expiry came while the store answered. */
  async #allow(bill: Bill, costs: readonly Cost[], brought: readonly string[]): Promise<Verdict | undefined> {
    const { name, callId } = this.#request
    const { labels, lapsed } = this.#standing
    const refund = (): Promise<void> => bill.refund(costs.map(({ charge }) => charge.key))
    const denial = lapsed(name)
    // A store may forget a period that has ended, so a charge to one proves nothing.
    const hasRenewed = costs.some(({ counter }) => Date.now() >= (counter.share?.renewsAt ?? Infinity))
    if (denial || hasRenewed || this.#closeLabelled()) {
      await refund()
      return denial
    }
    const verdict = this.#explained({ kind: 'allow', refund })
    for (const label of brought) {
      const origin = { label, source: 'tool', tool: name, callId } as const
      if (labels.gain(origin)) verdict.gained = [...(verdict.gained ?? []), origin]
      labels.foundInStore(label)
    }
    return verdict
  }

  /** Moves on from each alternative whose budget cannot take its charge. Tells whether there was one. */
  #closeExhausted(bill: Bill, costs: readonly Cost[], holds: Holds | undefined): boolean {
    const closed = new Set<Choice>()
    for (const { choice, counter, charge } of costs) {
      const [spent, held] = [bill.spentOn(charge.key), holds?.on(charge.key) ?? 0n]
      if (closed.has(choice) || fits(charge, spent + held)) continue
      closed.add(choice)
      choice.isOutOfBudget = true
      choice.close(shortfallText(counter, { spent, held, asked: charge.amount }))
    }
    return closed.size > 0
  }

  #denial(): Verdict {
    const failed = this.#choices.filter((choice) => choice.hasFailed)
    const code = failed.every((choice) => choice.isOutOfBudget) ? 'BUDGET_EXHAUSTED' : 'CONSTRAINT_VIOLATED'
    const reasons = [...new Set(failed.flatMap((choice) => choice.reasons()))].join('; ')
    const allowed = conditionsText(this.#choices.map(({ group }) => group))
    return this.#explained(failure(code, `${this.#request.name} was denied: ${reasons}. Allowed: ${allowed}.`), failed)
  }

  #failed(code: Failure['code'], what: string, error: unknown): Verdict {
    return this.#explained(failedClosed(code, this.#request.name, what, error))
  }

  /** Adds to a new verdict what the audit trail and an approver are told of it. */
  #explained(verdict: Verdict, deciding = this.#choices): Verdict {
    verdict.rules = () => deciding.map((choice) => choice.decidingRule())
    verdict.labels = this.#standing.labels.origins()
    return verdict
  }
}
