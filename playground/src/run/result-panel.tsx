import { Download } from 'lucide-preact'
import type { VNode } from 'preact'
import type { Attachment, RunStats } from 'sandkeep/web'
import { save } from '../save'
import { counted, formatBytes, formatCount, printable } from '../text'
import { Image } from '../ui/image'
import { RunOutput, RunStatus } from '../ui/outcome'
import { Panel } from '../ui/panel'
import { runner } from './script'

function Amount({ label, bytes, most }: { label: string; bytes: number | undefined; most: number }): VNode {
  return (
    <div role="group" aria-label={label}>
      <span class="label">{label}</span>
      <data value={bytes} title={bytes === undefined ? undefined : counted(bytes, 'byte')}>
        {bytes === undefined ? '–' : formatBytes(bytes)}
      </data>
      <span class="bar">{bytes ? <span style={{ width: `${(100 * bytes) / most}%` }} /> : null}</span>
    </div>
  )
}

/** Bytes processed against bytes returned, to one scale. */
function Meter({ stats }: { stats: RunStats | undefined }): VNode {
  const { bytesProcessed = 0, bytesReturned = 0 } = stats ?? {}
  const most = Math.max(bytesProcessed, bytesReturned)
  const hasShrunk = bytesReturned > 0 && bytesProcessed >= 2 * bytesReturned
  return (
    <div class="meter">
      <Amount label="Processed" bytes={stats?.bytesProcessed} most={most} />
      <Amount label="Returned" bytes={stats?.bytesReturned} most={most} />
      {hasShrunk && (
        <p>
          <span class="label">For the model</span>
          <strong>{formatCount(bytesProcessed / bytesReturned)}× less</strong>
        </p>
      )}
    </div>
  )
}

function Attached({ attachment: { path, mediaType, bytes } }: { attachment: Attachment }): VNode {
  const name = printable(path.slice(path.lastIndexOf('/') + 1))
  return (
    <li>
      {mediaType.startsWith('image/') && <Image name={name} mediaType={mediaType} bytes={bytes} />}
      <button aria-label={`Download ${name}`} onClick={() => save(name, bytes)}>
        <Download />
        {name}
      </button>
    </li>
  )
}

export function ResultPanel(): VNode {
  const { stats, attachments = [] } = runner.result.value ?? {}
  return (
    <Panel title="Result" class="result" revealOn={runner.starts.value} actions={<RunStatus runner={runner} />}>
      <Meter stats={stats} />
      <div class="scroll">
        <RunOutput runner={runner} hint="Press Run, or pick an example. What the model would read appears here." />
        {attachments.length > 0 && (
          <ul class="attachments" aria-label="Attachments">
            {attachments.map((attachment, index) => (
              <Attached key={index} attachment={attachment} />
            ))}
          </ul>
        )}
      </div>
    </Panel>
  )
}
