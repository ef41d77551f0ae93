// What every system and runtime must find on the tour of `samples/tour.mjs`.

import { expect, test } from 'vitest'
import { execute, JOB_RESULT, newFolder } from '../project'

/** A project, and a way to run its programs. */
export interface System {
  /** Runs a program of the project, and gives what it printed. */
  run(...args: string[]): Promise<string>
  /** How programs there spell a path of this machine. */
  spell?(path: string): string
}

/** A system whose programs are started by a command. */
export const startedBy = (project: string, command: string[], env = {}): System => ({
  run: (...args) => execute(project, [...command, ...args], env),
})

const TRAPPED = ['SCRIPT_ERROR', true, 42]

const FINDINGS = {
  job: JOB_RESULT,
  traps: { deep: 'RangeError', traps: [TRAPPED, TRAPPED, TRAPPED] },
  listeners: { before: TRAPPED, after: TRAPPED, heard: [] },
  limits: ['CPU_LIMIT', 'CPU_LIMIT', 'TIMEOUT', 'MEMORY_LIMIT', 'OUTPUT_LIMIT', 'ABORTED', 'ENOSPC'],
  crowd: Array.from({ length: 40 }, (_, index) => index),
  workers: ['SCRIPT_ERROR', 'SCRIPT_ERROR', TRAPPED],
  mounts: {
    read: './Read Me.txt\n./src/größe.txt\n./src/old.txt\none\r\ntwo\nnone\n',
    written: 'two\nnew\nx\n',
    changes: ['added aux.c', 'changed src/größe.txt', 'removed src/old.txt'],
    onDisk: ['größe.txt', 'old.txt'],
  },
  spellings: { before: 'secretsecretsecret', readable: [] },
  links: 'sub\ninside\n',
}

async function visit(system: System, stop: string, folder?: string) {
  const path = folder === undefined ? [] : [system.spell?.(folder) ?? folder]
  return JSON.parse(await system.run('tour.mjs', stop, ...path))
}

interface Tour {
  /** Its `process.platform` and `process.arch`. */
  machine: string
  there: () => System
  /** This machine's Node, with the same release. */
  here: () => System
  without?: (keyof typeof FINDINGS)[]
}

/** Defines the tests of a system. */
export function tour({ machine, there, here, without = [] }: Tour) {
  test(`is ${machine}`, async () => expect(await visit(there(), 'machine')).toBe(machine))

  test.each(Object.entries(FINDINGS).filter(([stop]) => !without.includes(stop)))('%s', async (stop, expected) => {
    expect(await visit(there(), stop)).toEqual(expected)
  })

  test('two processes share a budget and an audit log', async () => {
    const folder = newFolder()
    const [first, second] = await Promise.all([visit(there(), 'spend', folder), visit(there(), 'spend', folder)])
    expect(first + second).toBe(30)
    expect(await visit(here(), 'verify', folder)).toBe(true)
  })

  test('a stored conversation goes there and back', async () => {
    const folder = newFolder()
    const turn = (system: System) => visit(system, 'converse', folder)
    expect([await turn(here()), await turn(there()), await turn(here())]).toEqual([1, 2, 3])
  })

  test.each([
    ['there from here', here, there],
    ['here from there', there, here],
  ])('a snapshot resumes exactly, and a recording replays, %s', async (_, from, to) => {
    const folder = newFolder()
    expect(await visit(from(), 'pause', folder)).toBe('paused')
    const expected = { value: ['refunded 4000', 42], again: 'ALREADY_CLAIMED', file: '999\n', replays: true }
    expect(await visit(to(), 'resume', folder)).toEqual(expected)
  })
}
