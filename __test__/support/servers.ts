// Real servers on loopback, for one test file.

import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** Starts a program, waits until it prints `ready`, and gives the function that stops it. */
export async function start(program, args, options, ready) {
  const child = spawn(program, args, options)
  const exited = new Promise((resolve) => child.once('close', resolve))
  let log = ''
  await new Promise((resolve, reject) => {
    child.once('error', reject)
    exited.then(() => reject(new Error(`${program} ended:\n${log}`)))
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (log += text).includes(ready) && resolve(null))
  })
  return () => (child.kill('SIGINT'), exited)
}

export async function startRedis() {
  const port = await freePort()
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '']
  return {
    url: `redis://127.0.0.1:${port}`,
    stop: await start('redis-server', args, { cwd: tmpdir() }, 'Ready to accept'),
  }
}

/** Debian keeps the server's programs off the PATH. */
function postgresProgram(name) {
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : []
  return versions.map((version) => `/usr/lib/postgresql/${version}/bin/${name}`).findLast(existsSync) ?? name
}

export async function startPostgres() {
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), 'sandkeep-'))]
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined
  if (user) chownSync(folder, user.uid, user.gid)
  const options = { ...user, cwd: folder }
  execFileSync(postgresProgram('initdb'), ['-D', 'data', '-U', 'test', '-A', 'trust', '--no-sync'], {
    ...options,
    stdio: 'pipe',
  })
  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`, '-k', '', '-F', '-c', 'lc_messages=C']
  const stop = await start(postgresProgram('postgres'), args, options, 'ready to accept connections')
  return {
    url: `postgres://test@127.0.0.1:${port}/postgres`,
    stop: async () => (await stop(), rmSync(folder, { recursive: true })),
  }
}
