import { History, ShieldCheck, SquareTerminal } from 'lucide-preact'
import type { VNode } from 'preact'
import { PolicyPage } from './policy/page'
import { ReplayPage } from './replay/page'
import { page } from './route'
import { RunPage } from './run/page'
import { DownloadFailure, DownloadStatus } from './ui/download-status'

const LINKS = [
  { name: 'run', title: 'Run', Icon: SquareTerminal },
  { name: 'policy', title: 'Policy', Icon: ShieldCheck },
  { name: 'replay', title: 'Replay', Icon: History },
]

function Navigation(): VNode {
  return (
    <nav aria-label="Pages">
      {LINKS.map(({ name, title, Icon }) => (
        <a key={name} href={`#${name}`} aria-current={page.value === name ? 'page' : undefined}>
          <Icon />
          {title}
        </a>
      ))}
    </nav>
  )
}

export function App(): VNode {
  return (
    <>
      <header class="masthead">
        <p class="brand">
          <img src="icon.svg" alt="" width="26" height="26" />
          <strong>sandkeep</strong> <span>playground</span>
        </p>
        <Navigation />
        <DownloadStatus />
      </header>
      <DownloadFailure />
      <main>
        <RunPage />
        <PolicyPage />
        <ReplayPage />
      </main>
    </>
  )
}
