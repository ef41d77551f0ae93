// scripts/publish.mjs, with the real npm, against a registry on loopback.

import { once } from 'node:events'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { packFolders } from '../../scripts/pack.mjs'
import { manifest, packageName, platforms, WASM } from '../../scripts/platforms.mjs'
import { root } from '../support/helpers'
import { execute, newFolder, removeFolders } from './project'

afterAll(removeFolders)

// Each start of npm takes a while, so the release has one platform.
const PLATFORMS = Object.keys(platforms).slice(0, 1)
const NAMES = [...PLATFORMS, WASM, undefined].map(packageName)

function checkout() {
  const folder = newFolder()
  for (const path of ['scripts', 'package.json']) cpSync(join(root, path), join(folder, path), { recursive: true })
  mkdirSync(join(folder, 'src'))
  writeFileSync(
    join(folder, 'src/platforms.json'),
    JSON.stringify(Object.fromEntries(PLATFORMS.map((name) => [name, {}]))),
  )
  const sources = NAMES.map((name) => {
    const source = newFolder()
    writeFileSync(join(source, 'package.json'), JSON.stringify({ name, version: manifest.version }))
    return source
  })
  packFolders(sources, join(folder, 'packages'))
  return folder
}

test('a publish that stopped half way goes on, and one of another build is refused', { timeout: 180_000 }, async () => {
  const published = new Map()
  let refused = NAMES[1]
  const server = createServer(async (request, response) => {
    const name = decodeURIComponent(request.url.slice(1))
    if (request.method === 'PUT') {
      const document = await json(request)
      if (name === refused || published.has(name)) return response.writeHead(403).end('{}')
      published.set(name, document)
    }
    response.writeHead(published.has(name) ? 200 : 404).end(JSON.stringify(published.get(name) ?? {}))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())

  const [folder, host] = [checkout(), `127.0.0.1:${server.address().port}`]
  // Flags go before every other setting, so nothing here can reach a real registry.
  const flags = [
    `--registry=http://${host}/`,
    `--@sandkeep:registry=http://${host}/`,
    `--//${host}/:_authToken=none`,
    `--cache=${newFolder()}`,
    '--noproxy=127.0.0.1',
  ]
  const publish = () => execute(folder, [process.execPath, 'scripts/publish.mjs', 'packages', ...flags])

  await expect(publish()).rejects.toThrow('Run this again')
  expect([...published.keys()]).toEqual(NAMES.slice(0, 1))
  refused = undefined
  await publish()
  expect([...published.keys()]).toEqual(NAMES)
  published.get(NAMES[0]).versions[manifest.version].dist.integrity = 'sha512-other'
  await expect(publish()).rejects.toThrow('from another build')
})
