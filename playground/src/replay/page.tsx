import { CircleDot, FolderOpen } from 'lucide-preact'
import type { VNode } from 'preact'
import { printable } from '../text'
import { FileButton } from '../ui/file-button'
import { Page } from '../ui/page'
import { openFile, opening, openRecording, problem, recording } from './recording'
import { ReplayPanel } from './replay-panel'
import { recordSample } from './sample'
import { StepPanel } from './step-panel'
import { TimelinePanel } from './timeline-panel'
import { Welcome } from './welcome'

function Starters(): VNode {
  return (
    <>
      <button
        class={recording.value ? '' : 'primary'}
        onClick={() => openRecording('raffle.recording', recordSample())}
      >
        <CircleDot />
        Record a run
      </button>
      <FileButton onFiles={openFile}>
        <FolderOpen />
        Open a recording
      </FileButton>
      <p role="status">{opening.value && <span class="badge busy">Opening {printable(opening.value.name)}</span>}</p>
      {problem.value && (
        <p class="notice bad" role="alert">
          {printable(problem.value)}
        </p>
      )}
    </>
  )
}

export function ReplayPage(): VNode {
  const open = recording.value
  return (
    <Page
      name="replay"
      title="Any run can happen again."
      summary="Step through what an agent did, and replay it byte for byte with the tools switched off."
      starters={<Starters />}
      drop={{ hint: 'Drop a recording to open it. Nothing is uploaded.', onFiles: openFile }}
    >
      {open ? (
        <>
          <TimelinePanel recording={open} />
          <StepPanel recording={open} />
          <ReplayPanel recording={open} />
        </>
      ) : (
        <Welcome />
      )}
    </Page>
  )
}
