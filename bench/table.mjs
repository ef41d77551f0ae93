// The rows of the table in docs/performance.md. Every benchmark prints its figures through here.

import { format, median } from './timing.mjs'

/** @typedef {{ name: string, samples: number[] }} Peer One sample for each of our rounds, or a single one. */
/** @typedef {{ title: string, samples: number[], peer: Peer }} Job */

export const HEAD = '| Work | sandkeep | Peers | Ratio to the first peer |\n|---|---|---|---|'

/** @param {string[]} cells */
const print = (cells) => console.log(`| ${cells.join(' | ')} |`)

/** @param {number} ratio */
const formatRatio = (ratio) => ratio.toFixed(2)

/** @type {(samples: number[], show: (value: number) => string) => string} */
function spread(samples, show) {
  const [least, most] = [show(Math.min(...samples)), show(Math.max(...samples))]
  return least === most ? '' : ` (${least} to ${most})`
}

/** @type {(samples: number[], peer: Peer) => number[]} */
export const ratiosOf = (samples, peer) =>
  samples.map((sample, round) => sample / (peer.samples[round] ?? peer.samples[0]))

/** @param {number[]} ratios */
function ratioCell(ratios) {
  const middle = formatRatio(median(ratios))
  return (Number(middle) > 1 ? `**${middle}**` : middle) + spread(ratios, formatRatio)
}

/** @param {string} title */
export const section = (title) => print([`**${title}**`, '', '', ''])

/** @type {(title: string, samples: number[], unit?: string, peers?: Peer[]) => void} */
export function row(title, samples, unit = 'ms', peers = []) {
  const show = (/** @type {number[]} */ values) =>
    values.some(Number.isNaN) ? 'failed' : `${format(median(values))} ${unit}`
  print([
    title,
    show(samples) + spread(samples, format),
    peers.map((peer) => `${peer.name} ${show(peer.samples)}`).join(', '),
    peers.length > 0 ? ratioCell(ratiosOf(samples, peers[0])) : '',
  ])
}

/**
 * The geometric mean of a set of jobs, and then each job. A summary keeps only the jobs that the peer wins.
 *
 * @type {(jobs: Job[], isSummary: boolean) => void}
 */
export function jobRows(jobs, isSummary) {
  const ratios = jobs.map(({ samples, peer }) => ratiosOf(samples, peer))
  const means = ratios[0].map((_, round) =>
    Math.exp(ratios.reduce((sum, job) => sum + Math.log(job[round]), 0) / jobs.length),
  )
  print([`Geometric mean of ${jobs.length} jobs`, '', jobs[0].peer.name, ratioCell(means)])
  for (const [index, { title, samples, peer }] of jobs.entries()) {
    if (!isSummary || median(ratios[index]) > 1) row(title, samples, 'ms', [peer])
  }
}
