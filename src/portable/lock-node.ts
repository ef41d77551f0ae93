// The operating system's lock on a file, without the addon. It is the lock that the addon takes, so processes on either
// host can share a folder, and the system releases it when its process ends.

import { spawnSync } from 'node:child_process'
import { closeSync, constants, openSync } from 'node:fs'
import { hostError } from './host-error'

const FOR_WRITING = constants.O_WRONLY | constants.O_CREAT

/** The flags that open a file and lock it at once, and the code of the failure if another holds it. */
const BSD = { flags: 0x20 | constants.O_NONBLOCK, busy: 'EAGAIN' }
const LOCKING_OPEN: Partial<Record<NodeJS.Platform, typeof BSD>> = {
  darwin: BSD,
  freebsd: BSD,
  netbsd: BSD,
  openbsd: BSD,
  win32: { flags: 0x10000000, busy: 'EBUSY' },
}

/** A lock belongs to the open file, so one that a child takes on our descriptor stays ours when the child has ended. */
function lockThroughChild(path: string): number | undefined {
  const descriptor = openSync(path, FOR_WRITING)
  let isLocked = false
  try {
    const { status, stderr, error } = spawnSync('flock', ['-n', '3'], {
      stdio: ['ignore', 'ignore', 'pipe', descriptor],
      encoding: 'utf8',
    })
    isLocked = status === 0
    if (isLocked) return descriptor
    if (status === 1 && !stderr) return undefined
    throw new Error(`the portable host needs the flock command, which failed: ${error?.message ?? stderr.trim()}`)
  } finally {
    if (!isLocked) closeSync(descriptor)
  }
}

/** The descriptor that holds the lock, unless another has it. */
function lock(path: string): number | undefined {
  const locking = LOCKING_OPEN[process.platform]
  try {
    return locking ? openSync(path, FOR_WRITING | locking.flags) : lockThroughChild(path)
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (locking && code === locking.busy) return undefined
    throw hostError('EIO', `Cannot lock ${path}: ${message}`)
  }
}

/** Locks a file, which is created if it is missing. Gives `null` if another holds the lock. */
export function tryLockFile(path: string): { release(): void } | null {
  let descriptor = lock(path)
  if (descriptor === undefined) return null
  return {
    release() {
      if (descriptor !== undefined) closeSync(descriptor)
      descriptor = undefined
    },
  }
}
