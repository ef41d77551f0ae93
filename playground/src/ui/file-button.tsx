import type { ComponentChildren, VNode } from 'preact'
import { useRef } from 'preact/hooks'

interface Props {
  multiple?: boolean
  onFiles: (files: File[]) => void
  children: ComponentChildren
}

/** A button that opens the browser's file chooser. */
export function FileButton({ multiple, onFiles, children }: Props): VNode {
  const input = useRef<HTMLInputElement>(null)

  function onChange(): void {
    onFiles([...input.current!.files!])
    // Otherwise choosing the same file again would be no change.
    input.current!.value = ''
  }

  return (
    <>
      <button onClick={() => input.current?.click()}>{children}</button>
      <input ref={input} type="file" hidden multiple={multiple} onChange={onChange} />
    </>
  )
}
