//! The text form of a schedule, which `docs/simulator-internals.md` describes.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use crate::schedule::graph::{Graph, GraphEdge, Phase};
use crate::schedule::kernel::{Body, Condition, Flags, Kernel};
use crate::schedule::layout::{SCRATCH, StateId, Storage, Variable};

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.storage {
            Storage::State(StateId::Register(id)) => write!(f, "r{}", id.0),
            Storage::State(StateId::Memory(id)) => write!(f, "m{}", id.0),
            Storage::Temporary(_) => write!(f, "t{}", self.slot.offset),
            Storage::Scratch => write!(f, "s{}", self.slot.offset - SCRATCH),
            Storage::Constant => write!(f, "c{}", self.slot.offset),
        }
    }
}

/// `key` and the `items`, or nothing if there are none.
fn list(key: &str, items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    if items.is_empty() { String::new() } else { format!(" {key}{}", items.join(",")) }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let flags =
            self.kernels.iter().zip(0..).filter_map(|(own, index)| Some((own.sleep.flag?, index)));
        let owners: HashMap<_, usize> =
            flags.map(|(flag, index)| ((flag.word, flag.bits), index)).collect();
        let owners = |&Flags { word, bits }: &Flags| {
            let each = (0..u32::BITS).filter_map(|bit| owners.get(&(word, bits & 1 << bit)));
            Vec::from_iter(each.map(|index| format!("k{index}")))
        };
        for (index, kernel @ Kernel { guards, reads, writes, sleep, .. }) in
            self.kernels.iter().enumerate()
        {
            let (phase, size) =
                (Phase::name(self.phase_of(index), self.phases.len()), kernel.size());
            let body = match kernel.body {
                Body::Moves(_) => format!("moves={size}"),
                Body::Loop { lanes, mode, .. } => format!("{mode:?} lanes={lanes} steps={size}"),
            };
            let condition =
                |Condition { bit, level, .. }| format!("{}{bit}", if level { "" } else { "!" });
            let tests = list("if=", guards) + &list("needed=", kernel.needed_if.map(condition));
            let lists = tests + &list("reads=", reads) + &list("writes=", writes);
            let sleeps =
                list("awake=", sleep.flag.and(kernel.awake).map(|odds| format!("{odds:.2}")));
            writeln!(f, "k{index}: {phase} {}{lists}{sleeps}", body.to_lowercase())?;
            for GraphEdge { to, kind, variable, is_carried } in &self.edges[index] {
                let carried = if *is_carried { " carried" } else { "" };
                writeln!(
                    f,
                    "  -> k{to} {} {variable}{carried}",
                    format!("{kind:?}").to_lowercase()
                )?;
            }
            let watched = writes
                .iter()
                .flat_map(|own| Some((own.to_string(), sleep.watched.get(&own.slot)?)));
            for (cause, flags) in watched.chain([("run".to_owned(), &sleep.wakes)]) {
                if !flags.is_empty() {
                    writeln!(f, "  {cause} wakes{}", list("", flags.iter().flat_map(owners)))?;
                }
            }
        }
        Ok(())
    }
}
