// What the model is told of its files and limits.

import { sizeText } from '../file-list'
import type { Limits } from '../limits'
import { listWithin } from '../lists'

/** What scripts find in a sandbox. */
export interface DescribeEnvironment {
  cwd: string
  writable: readonly string[]
  /** Where host folders and sources appear. */
  mounts: readonly string[]
  /** The starting files, in words. */
  fileList?: string | undefined
  instructions?: string | undefined
  limits: Readonly<Limits>
}

const MAX_PATHS_LENGTH = 300

/** Where the files are. */
export function filesNote({ cwd, writable, mounts, fileList }: DescribeEnvironment): string {
  return [
    `The working directory is ${cwd}.`,
    ...(fileList ? [`Files at the start: ${fileList}.`] : []),
    ...(mounts.length > 0 ? [`Mounted data: ${listWithin(mounts, MAX_PATHS_LENGTH)}.`] : []),
    writable.length > 0 ? `Writable: ${listWithin(writable, MAX_PATHS_LENGTH)}.` : 'No folder is writable.',
  ].join(' ')
}

/** The limits that a script could meet. Those that have been lifted are left out. */
export function limitsNote(limits: Readonly<Limits>, hasTools: boolean): string {
  const isSet = (name: keyof Limits): boolean => limits[name] < Number.MAX_SAFE_INTEGER
  const amounts = [
    isSet('cpuMs') && `${limits.cpuMs / 1000} s of computing`,
    isSet('timeoutMs') && `${limits.timeoutMs / 1000} s in all`,
    `${sizeText(limits.memoryBytes)} of memory`,
    hasTools && isSet('maxToolCalls') && `${limits.maxToolCalls} tool calls`,
  ]
  const cut = isSet('maxContextBytes') ? ` Output past ${sizeText(limits.maxContextBytes)} is cut.` : ''
  return `Limits for each run: ${amounts.filter(Boolean).join(', ')}.${cut}`
}

/** The size from which a file should be streamed. Parsed, it takes many times its size in memory. */
export function largeFileSize({ memoryBytes }: Readonly<Limits>): string {
  return sizeText(Math.min(memoryBytes / 32, 16 * 1024 * 1024))
}
