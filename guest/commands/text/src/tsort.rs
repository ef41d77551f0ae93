//! `tsort`.

use std::collections::{BTreeMap, VecDeque};

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, bail};

pub const TSORT: Command =
    Command::new("tsort", "[FILE]", "Order words so that the first of each pair comes before the second", |cx| {
        Box::pin(run(cx))
    });

#[derive(Default)]
struct Node<'a> {
    earlier: Vec<&'a [u8]>,
    later: Vec<&'a [u8]>,
    waits_for: usize,
}

async fn run(cx: &Context) -> Result {
    cx.args.counted_operands(0, 1)?;
    let name = cx.args.operands_or_stdin()[0];
    let text = cx.read_all(name).await?;
    let mut words = text.split(|byte| b" \t\n".contains(byte)).filter(|word| !word.is_empty());
    let mut nodes = BTreeMap::<&[u8], Node>::new();
    while let Some(first) = words.next() {
        sandkeep_runtime::tick().await;
        let Some(second) = words.next() else { bail!("{name}: input contains an odd number of tokens") };
        nodes.entry(first).or_default().later.extend((first != second).then_some(second));
        let node = nodes.entry(second).or_default();
        node.earlier.extend((first != second).then_some(first));
        node.waits_for = node.earlier.len();
    }
    while !nodes.is_empty() {
        sandkeep_runtime::spend(nodes.len()).await;
        let mut ready: VecDeque<_> =
            nodes.iter().filter(|(_, node)| node.waits_for == 0).map(|(word, _)| *word).collect();
        if ready.is_empty() {
            let cycle = find_cycle(&nodes);
            cx.fail(format!("{name}: input contains a loop:")).await;
            for word in &cycle {
                cx.warn(word.as_bstr()).await;
            }
            let (head, tail) = (cycle[0], cycle[cycle.len() - 1]);
            nodes.entry(tail).or_default().later.retain(|word| *word != head);
            let node = nodes.entry(head).or_default();
            node.waits_for -= node.earlier.extract_if(.., |word| *word == tail).count();
        }
        while let Some(word) = ready.pop_front() {
            cx.out.write([word, b"\n"].concat()).await?;
            for next in nodes.remove(word).into_iter().flat_map(|node| node.later).rev() {
                let node = nodes.entry(next).or_default();
                node.waits_for -= 1;
                ready.extend((node.waits_for == 0).then_some(next));
            }
        }
    }
    Ok(())
}

/// A cycle in its order. Every node waits for another, so going backward must come round.
fn find_cycle<'a>(nodes: &BTreeMap<&'a [u8], Node<'a>>) -> Vec<&'a [u8]> {
    let (mut path, mut places, mut next) = (Vec::new(), BTreeMap::new(), nodes.keys().next().copied());
    while let Some(word) = next {
        path.push(word);
        if let Some(place) = places.insert(word, path.len()) {
            path.drain(..place);
            break;
        }
        next = nodes[word].earlier.iter().copied().find(|earlier| nodes.contains_key(earlier));
    }
    path.reverse();
    path
}
