import { bridge, fromHost } from './bridge'
import { listFiles } from './file-list'
import type { Gate } from './gate/gate'
import type { NativeSandbox } from './native'
import { hostConfig, resolveEnvironment, resolveFiles, type Environment, type EnvironmentOptions } from './options'
import { lineOf } from './sources'

/** Makes the host's side of a new sandbox. It starts with a copy of the files of `parent`, if one is given. */
export function openInHost(
  gate: Gate,
  options: EnvironmentOptions,
  base: Environment,
  parent?: NativeSandbox,
): { handle: NativeSandbox; environment: Environment } {
  const environment = resolveEnvironment(options, base)
  const { paths, contents, modes } = resolveFiles(options, environment.cwd)
  const lists = [base.fileList, listFiles(paths, contents, environment.cwd)]
  environment.fileList = lists.filter(Boolean).join(', ') || undefined
  const config = hostConfig(environment, gate, { modes })
  try {
    return { handle: bridge().createSandbox(config, paths, contents, lineOf(environment), parent), environment }
  } catch (error) {
    throw fromHost(error)
  }
}
