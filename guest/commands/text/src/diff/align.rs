//! Myers's difference algorithm in linear space. Of the alignments that are equally short it picks the one that GNU
//! diff does, and it polls; no library does either.

use std::ops::Range;

/// After this many edits a search for the middle settles for the furthest point that it has reached.
const PATIENCE: isize = 4096;

/// For each line of the two texts, whether it is removed or added. Alike lines have the same class.
pub async fn changed_lines(classes: &[Vec<usize>; 2], class_count: usize, is_minimal: bool) -> [Vec<bool>; 2] {
    let mut changed = [0, 1].map(|side| hopeless_lines(&classes[side], &classes[1 - side], class_count, is_minimal));
    let kept = changed.each_ref().map(|changed| (0..changed.len()).filter(|&line| !changed[line]).collect::<Vec<_>>());
    let [old, new] = [0, 1].map(|side| kept[side].iter().map(|&line| classes[side][line]).collect::<Vec<_>>());
    let mut reach = [vec![0; old.len() + new.len() + 3], vec![0; old.len() + new.len() + 3]];
    let mut pending = vec![[0..old.len(), 0..new.len()]];
    while let Some([mut left, mut right]) = pending.pop() {
        let is_open = |left: &Range<usize>, right: &Range<usize>| !left.is_empty() && !right.is_empty();
        while is_open(&left, &right) && old[left.start] == new[right.start] {
            (left.start, right.start) = (left.start + 1, right.start + 1);
        }
        while is_open(&left, &right) && old[left.end - 1] == new[right.end - 1] {
            (left.end, right.end) = (left.end - 1, right.end - 1);
        }
        if is_open(&left, &right) {
            let (x, y) = middle(&old[left.clone()], &new[right.clone()], &mut reach, is_minimal).await;
            let (x, y) = (left.start + x as usize, right.start + y as usize);
            pending.extend([[left.start..x, right.start..y], [x..left.end, y..right.end]]);
        } else {
            left.for_each(|line| changed[0][kept[0][line]] = true);
            right.for_each(|line| changed[1][kept[1][line]] = true);
        }
    }
    let [old_changed, new_changed] = &mut changed;
    slide(&classes[0], old_changed, new_changed);
    slide(&classes[1], new_changed, old_changed);
    changed
}

/// The lines not worth aligning: those that the other text lacks, and very common ones deep among such lines.
fn hopeless_lines(own: &[usize], other: &[usize], class_count: usize, is_minimal: bool) -> Vec<bool> {
    let mut counts = vec![0usize; class_count];
    other.iter().for_each(|&class| counts[class] += 1);
    let root = |number: usize| 1usize << (number.max(1).ilog2() / 2);
    let is_common = |class: usize| counts[class] > 5 * root(own.len() / 64);
    let mut hopeless: Vec<_> = own.iter().map(|&class| counts[class] == 0 && !is_minimal).collect();
    let mut start = 0;
    while let Some(skipped) = hopeless[start..].iter().position(|hopeless| *hopeless) {
        start += skipped;
        let end = start + own[start..].iter().take_while(|&&class| counts[class] == 0 || is_common(class)).count();
        let length = hopeless[start..end].iter().rposition(|hopeless| *hopeless).map_or(0, |last| last + 1);
        let run = &mut hopeless[start..start + length];
        start = end;
        if run.iter().filter(|hopeless| !**hopeless).count() * 4 > length {
            continue;
        }
        let margin = |is_absent: &dyn Fn(usize) -> bool| {
            (0..length)
                .find(|&at| is_absent(at) && (at >= 8 || at >= 2 && is_absent(at - 1) && is_absent(at - 2)))
                .unwrap_or(length)
        };
        let inner = margin(&|at| run[at])..length - margin(&|at| run[length - 1 - at]);
        for alike in run.get_mut(inner).unwrap_or_default().chunk_by_mut(|left, right| left == right) {
            if alike.len() <= root(length / 4) {
                alike.fill(true);
            }
        }
    }
    hopeless
}

/// A point halfway along a shortest path of edits. The texts differ at both ends.
async fn middle(old: &[usize], new: &[usize], reach: &mut [Vec<isize>; 2], is_minimal: bool) -> (isize, isize) {
    let (width, height) = (old.len() as isize, new.len() as isize);
    let ([forward, backward], corner) = (reach, width - height);
    // On diagonal `d`, x - y = d. Each search keeps the x that it has reached on a band of diagonals.
    let slot = |diagonal: isize| (diagonal + height + 1) as usize;
    let widen = |(low, high): (isize, isize), reach: &mut [isize], nowhere| {
        if low > -height {
            reach[slot(low - 2)] = nowhere;
        }
        if high < width {
            reach[slot(high + 2)] = nowhere;
        }
        (if low > -height { low - 1 } else { low + 1 }, if high < width { high + 1 } else { high - 1 })
    };
    let diagonals = |(low, high): (isize, isize)| (low..=high).rev().step_by(2);
    let (mut ahead, mut behind, mut edits) = ((0, 0), (corner, corner), 0);
    (forward[slot(0)], backward[slot(corner)]) = (0, width);
    loop {
        edits += 1;
        sandkeep_runtime::spend(1 + (edits as usize + old.len() / 64) / 8).await;
        ahead = widen(ahead, forward, -1);
        for diagonal in diagonals(ahead) {
            let mut x = (forward[slot(diagonal - 1)] + 1).max(forward[slot(diagonal + 1)]);
            while x < width && x - diagonal < height && old[x as usize] == new[(x - diagonal) as usize] {
                x += 1;
            }
            forward[slot(diagonal)] = x;
            if corner % 2 != 0 && (behind.0..=behind.1).contains(&diagonal) && backward[slot(diagonal)] <= x {
                return (x, x - diagonal);
            }
        }
        behind = widen(behind, backward, isize::MAX);
        for diagonal in diagonals(behind) {
            let mut x = backward[slot(diagonal - 1)].min(backward[slot(diagonal + 1)] - 1);
            while x > 0 && x > diagonal && old[x as usize - 1] == new[(x - diagonal) as usize - 1] {
                x -= 1;
            }
            backward[slot(diagonal)] = x;
            if corner % 2 == 0 && (ahead.0..=ahead.1).contains(&diagonal) && x <= forward[slot(diagonal)] {
                return (x, x - diagonal);
            }
        }
        if edits >= PATIENCE && !is_minimal {
            let points = diagonals(ahead).map(|diagonal| {
                let x = forward[slot(diagonal)].min(width).min(height + diagonal);
                (x, x - diagonal)
            });
            return points.max_by_key(|(x, y)| x + y).filter(|&point| point != (width, height)).unwrap_or((width, 0));
        }
    }
}

/// Slides each run of changed lines over equal lines: to join other runs, then down, but back up to face a change in
/// the other text if it can.
fn slide(classes: &[usize], changed: &mut [bool], other: &[bool]) {
    // Whether the other text has a change after each count of unchanged lines.
    let faces: Vec<_> = other.split(|changed| !changed).map(|run| !run.is_empty()).collect();
    let (mut end, mut unchanged) = (0, 0);
    let run_length = |changed: &mut dyn Iterator<Item = &bool>| changed.take_while(|changed| **changed).count();
    while let Some(skipped) = changed[end..].iter().position(|changed| *changed) {
        let mut start = end + skipped;
        unchanged += skipped;
        end = start + run_length(&mut changed[start..].iter());
        let facing_end = loop {
            let length = end - start;
            while start > 0 && classes[start - 1] == classes[end - 1] {
                changed.swap(start - 1, end - 1);
                (end, unchanged) = (end - 1, unchanged - 1);
                start -= run_length(&mut changed[..start].iter().rev());
            }
            let mut facing_end = faces[unchanged].then_some(end);
            while end < classes.len() && classes[start] == classes[end] {
                changed.swap(start, end);
                (start, unchanged) = (start + 1, unchanged + 1);
                end += run_length(&mut changed[end..].iter());
                facing_end = faces[unchanged].then_some(end).or(facing_end);
            }
            if end - start == length {
                break facing_end.unwrap_or(end);
            }
        };
        while end > facing_end {
            (start, end, unchanged) = (start - 1, end - 1, unchanged - 1);
            changed.swap(start, end);
        }
    }
}
