// npm run test:binaries. The checks of a release, on small libraries that zig links with one fault each.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { checkBinary } from '../../../scripts/binaries/check.mjs'
import { ENTRY_POINT } from '../../../scripts/platforms.mjs'
import { ZIG } from '../../../scripts/portable.mjs'
import { fromPyPi } from '../../../scripts/toolchain.mjs'
import { execute, newFolder, removeFolders } from '../project'

afterAll(removeFolders)

const [MAC, WINDOWS, MUSL] = ['aarch64-macos.11.0', 'x86_64-windows-gnu', 'aarch64-linux-musl']

const returning = (value: string, name = ENTRY_POINT) => `int other(void); int ${name}(void) { return ${value}; }`

async function library(target: string, source = returning('0'), ...flags: string[]) {
  const folder = newFolder()
  const output = join(folder, target.includes('windows') ? 'a.dll' : target.includes('macos') ? 'a.dylib' : 'a.so')
  writeFileSync(join(folder, 'a.c'), source)
  const zig = [join(await fromPyPi(ZIG), 'python3'), '-m', 'ziglang', 'cc', '-target', target]
  await execute(folder, [...zig, '-O2', '-shared', '-o', output, 'a.c', ...flags])
  return output
}

test.each([
  ['darwin-arm64', MAC],
  ['darwin-x64', 'x86_64-macos.11.0'],
  ['linux-arm64-musl', MUSL],
  ['win32-x64-msvc', WINDOWS],
])('%s takes a sound library, and none without the entry point', async (platform, target) => {
  checkBinary(platform, await library(target))
  const nameless = await library(target, returning('0', 'start'))
  expect(() => checkBinary(platform, nameless)).toThrow(`does not export ${ENTRY_POINT}`)
})

test.each([
  ['darwin-x64', 'another CPU', [MAC]],
  ['darwin-arm64', 'needs macOS 13.0', ['aarch64-macos.13.0']],
  ['darwin-arm64', 'macOS lacks other', [MAC, returning('other()'), '-Wl,-undefined,dynamic_lookup']],
  ['linux-arm64-musl', 'not aligned for pages', [MUSL, undefined, '-Wl,-z,max-page-size=4096']],
  ['win32-x64-msvc', /needs winmm\.dll/i, [WINDOWS, `int timeGetTime(void); ${returning('timeGetTime()')}`, '-lwinmm']],
])('%s refuses: %s', async (platform, problem, recipe) => {
  const binary = await library(...(recipe as [string]))
  expect(() => checkBinary(platform, binary)).toThrow(problem)
})

test('Windows refuses a library for a later version', async () => {
  const binary = await library(WINDOWS)
  const bytes = readFileSync(binary)
  bytes.writeUInt16LE(11, bytes.indexOf('PE\0\0') + 72)
  writeFileSync(binary, bytes)
  expect(() => checkBinary('win32-x64-msvc', binary)).toThrow('needs Windows 11.0')
})

test('macOS refuses a library that needs another', async () => {
  const binary = await library(MAC, returning('other()'), await library(MAC, 'int other(void) { return 1; }'))
  expect(() => checkBinary('darwin-arm64', binary)).toThrow(/it needs \S*a\.dylib/)
})

test('macOS refuses a library that was changed after it was signed', async () => {
  const binary = await library(MAC, returning('*"mark" + (long)"mark"'))
  const bytes = readFileSync(binary)
  bytes.write('dent', bytes.indexOf('mark'))
  writeFileSync(binary, bytes)
  expect(() => checkBinary('darwin-arm64', binary)).toThrow('signature does not fit')
})
