import { render } from 'preact'
import { App } from './app'
import { download } from './download'
import './styles/theme.css'
import './styles/layout.css'
import './styles/controls.css'
import './styles/editor.css'
import './styles/run.css'
import './styles/policy.css'
import './styles/replay.css'

// The header shows a failure, and offers another try.
download().catch(() => {})
render(<App />, document.getElementById('app')!)
