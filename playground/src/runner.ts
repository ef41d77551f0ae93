// One script at a time, and what the page shows of it.

import { batch, signal } from '@preact/signals'
import type { Language, ResumeOptions, RunResult } from 'sandkeep/web'
import { throttled } from './throttle'
import { messageOf } from './text'

export interface Script {
  language: Language
  code: string
}

/** What a job passes on to `run` or `resume`. */
export type Controls = Required<Pick<ResumeOptions, 'signal' | 'onOutput'>>

/** How much of a running script's output is shown. */
const TAIL_LENGTH = 4000

export class Runner {
  /** What is going on, in words; undefined when nothing is. */
  readonly activity = signal<string>()
  /** The end of what the script has printed so far. */
  readonly printed = signal('')
  readonly result = signal<RunResult>()
  /** Why there is no result. */
  readonly problem = signal<string>()
  /** How many jobs have been started. */
  readonly starts = signal(0)
  #current: AbortController | undefined

  /** Stops any earlier job, and shows this one. */
  async start(job: (controls: Controls) => Promise<RunResult>): Promise<void> {
    this.#current?.abort()
    const controller = new AbortController()
    this.#current = controller
    const update = (change: () => void): void => {
      if (this.#current === controller) batch(change)
    }
    let tail = ''
    const showTail = throttled(() => update(() => (this.printed.value = tail)))
    const onOutput = (text: string): void => {
      tail = (tail + text).slice(-TAIL_LENGTH)
      showTail()
    }

    update(() => {
      this.starts.value++
      this.activity.value = 'Running'
      this.printed.value = ''
      this.result.value = undefined
      this.problem.value = undefined
    })
    try {
      const result = await job({ signal: controller.signal, onOutput })
      update(() => (this.result.value = result))
    } catch (error) {
      const problem = error === controller.signal.reason ? 'Stopped before the script began.' : messageOf(error)
      update(() => (this.problem.value = problem))
    }
    update(() => (this.activity.value = undefined))
  }

  /** Says what a job is waiting for before its script can run. A stop does not wait for it. */
  async prepare<Value>(activity: string, work: Promise<Value>, { signal: stop }: Controls): Promise<Value> {
    this.activity.value = activity
    const stopped = new Promise<never>((_, reject) => stop.addEventListener('abort', () => reject(stop.reason)))
    const value = await Promise.race([work, stopped])
    this.activity.value = 'Running'
    return value
  }

  stop(): void {
    // A browser without JSPI cannot reach a script that is computing.
    if (this.activity.value) this.activity.value = 'Stopping, at the CPU limit at the latest'
    this.#current?.abort()
  }
}
