//! The text form of a schedule, which `docs/simulator-internals.md` describes.

use std::fmt::{self, Display, Formatter};

use crate::schedule::graph::{Graph, GraphEdge, PHASE_NAMES};
use crate::schedule::kernel::{Body, Kernel};
use crate::schedule::layout::{Slot, StateId, Storage, Variable};

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.storage {
            Storage::State(StateId::Register(id)) => write!(f, "r{}", id.0),
            Storage::State(StateId::Memory(id)) => write!(f, "m{}", id.0),
            Storage::Temporary(_) => write!(f, "t{}", self.slot.offset),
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
        let owner = |flag: &Slot| format!("k{}", flag.offset - self.flags.start);
        for (index, kernel @ Kernel { guards, reads, writes, sleep, .. }) in
            self.kernels.iter().enumerate()
        {
            let (phase, size) = (PHASE_NAMES[self.phase_of(index)], kernel.size());
            let body = match kernel.body {
                Body::Moves(_) => format!("moves={size}"),
                Body::Loop { lanes, mode, .. } => format!("{mode:?} lanes={lanes} steps={size}"),
            };
            let lists = list("if=", guards) + &list("reads=", reads) + &list("writes=", writes);
            let sleeps = sleep.flag.map_or("", |_| " sleeps");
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
            let run = if sleep.audited.is_empty() { "run" } else { "audited run" };
            for (cause, flags) in watched.chain([(run.to_owned(), &sleep.wakes)]) {
                if !flags.is_empty() {
                    writeln!(f, "  {cause} wakes{}", list("", flags.iter().map(owner)))?;
                }
            }
        }
        Ok(())
    }
}
