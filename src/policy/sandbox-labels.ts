// The labels that files and the application bring. Those of tools are gained as their calls are judged.

import { posix } from 'node:path'
import type { Trail } from '../audit/trail'
import type { SandboxFiles } from '../files'
import type { PendingCall } from '../result'
import { isWithin, type Labelling } from './labelling'
import type { LabelOrigin, Labels } from './labels'
import { undeclaredLabel } from './mistakes'

/** A sandbox's files, and the paths at which something is mounted. */
export interface FileView {
  readonly fs: SandboxFiles
  readonly mounts: readonly string[]
}

/** The path of something that is at `path` or inside it, if there is or may come to be anything. */
async function findContent({ fs, mounts }: FileView, path: string): Promise<string | undefined> {
  // A mounted folder may get a file at any moment.
  if (mounts.some((mount) => isWithin(path, mount) || isWithin(mount, path))) return path
  try {
    if (!(await fs.stat(path)).isDirectory()) return path
    const [name] = await fs.readdir(path)
    return name === undefined ? undefined : posix.join(path, name)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    return code === 'ENOENT' || code === 'ENOTDIR' || code === 'DISPOSED' ? undefined : path
  }
}

/**
 * One sandbox's view of its labels. Scripts read files without passing the gate, so a file brings its labels as soon as a
 * script could read it. Each method that waits rejects if the store fails.
 */
export class SandboxLabels {
  readonly #labelling: Labelling
  readonly #labels: Labels
  readonly #trail: Trail

  constructor(labelling: Labelling, labels: Labels, trail: Trail) {
    this.#labelling = labelling
    this.#labels = labels
    this.#trail = trail
  }

  /** Whether any path brings labels. */
  get watchesFiles(): boolean {
    return this.#labelling.paths.length > 0
  }

  /** Whether a run has to wait for {@link update}. */
  get needsUpdate(): boolean {
    return this.watchesFiles || !this.#labels.isStored
  }

  /** Gains the labels of the files that are there, and makes sure that the store has every label. */
  async update(view: FileView | undefined): Promise<void> {
    for (const [labelled, labels] of this.#labelling.paths) {
      if (!view || labels.every((label) => this.#labels.originOf(label))) continue
      const path = await findContent(view, labelled)
      if (path !== undefined) this.#gainFromFile(labels, path)
    }
    await this.#store()
  }

  /** Gains the labels of a file that the application is about to write, which a running script may read at once. */
  async beforeWrite(written: string): Promise<void> {
    const path = posix.resolve('/', written)
    for (const [labelled, labels] of this.#labelling.paths) {
      if (isWithin(path, labelled)) this.#gainFromFile(labels, path)
    }
    await this.#store()
  }

  /** Gains a label for the application. A misspelled one would guard nothing, so it is refused. */
  async add(label: string): Promise<void> {
    const { declared } = this.#labelling
    if (!declared.includes(label)) throw undeclaredLabel('addLabel was given', String(label), declared)
    this.#gain({ label, source: 'application' })
    await this.#store()
  }

  /** The names of all labels, sorted. */
  async list(view: FileView | undefined): Promise<string[]> {
    await this.update(view)
    await this.#labels.sync(this.#labelling.declared)
    return this.#labels
      .origins()
      .map(({ label }) => label)
      .toSorted()
  }

  /** Calls that wait for approval, with the labels that their approver should know of. */
  shownOn(pending: readonly PendingCall[]): PendingCall[] {
    return pending.map((call) => this.#labels.shownOn(call))
  }

  #gainFromFile(labels: readonly string[], path: string): void {
    for (const label of labels) this.#gain({ label, source: 'file', path })
  }

  #gain(origin: LabelOrigin): void {
    if (this.#labels.gain(origin)) this.#trail.audit?.labelAdded(origin)
  }

  async #store(): Promise<void> {
    if (!this.#labels.isStored) await this.#labels.sync()
  }
}
