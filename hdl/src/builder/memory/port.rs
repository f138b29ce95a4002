//! Adds a port to a memory: checks its operands, and ties it to their pipeline.

use super::conflicts::{PortAccess, and};
use super::raw::RawMemory;
use crate::builder::assertions::condition_signals;
use crate::builder::context::with;
use crate::builder::pipeline::Staged;
use crate::builder::refuse::refuse;
use crate::builder::signal::{Signal, Timing};
use crate::netlist::{MemoryPort, MemoryWrite, Op, ReadDuringWrite, Shape};

impl RawMemory {
    #[track_caller]
    pub(super) fn read_async(self, address: Signal) -> Signal {
        let shape = self.with(|memory, _| Shape::unsigned(memory.width));
        with(|context, site| {
            let op = Op::Read { memory: self.index, address: context.node(address, site) };
            context.add(op, shape, read_timing(address.timing), site)
        })
    }

    /// Adds a clocked port. `write` is its data and its mask, and with a `mode` it returns what it reads.
    #[track_caller]
    pub(super) fn add_port(
        self,
        address: Signal,
        enable: Signal,
        write: Option<(Signal, Signal)>,
        mode: Option<ReadDuringWrite>,
    ) -> Option<Signal> {
        let (address, mut enable, write) = (address, enable, write).aligned();
        let timing = read_timing(with(|context, site| {
            context.require_bit("a port's enable", enable, site);
            let mut all = vec![address, enable];
            all.extend(write.into_iter().flat_map(<[Signal; 2]>::from));
            context.align(&mut all, site)
        }));
        let (address, mut write) = (address.plain(), write.plain());
        let mut edge = with(|context, _| context.domain.edge);
        let mut gates = if write.is_some() { self.conditions() } else { Vec::new() };
        enable = enable.plain();

        if let Timing::Staged { pipeline, stage } = timing {
            let advance = with(|context, site| {
                edge = context.pipeline(pipeline).domain.edge;
                if write.is_some() {
                    gates.push(context.valid_at(pipeline, stage, site));
                }
                context.enable_of(pipeline, site).map(|node| context.signal(node))
            });
            enable = advance.map_or(enable, |advance| and(enable, advance));
        }
        if let Some((data, mask)) = &mut write {
            if mask.shape.signed || data.width() % mask.width() != 0 {
                refuse(format!(
                    "a {} mask does not split a word of {} bits into equal parts",
                    mask.shape,
                    data.width()
                ));
            }
            for gate in gates {
                *mask = and(*mask, gate.plain().repeat(mask.width()));
            }
        }
        let mask = write.map(|(_, mask)| mask);
        self.check_collisions(PortAccess { edge, address, enable, mask, reads: mode.is_some() });
        if let Some((_, mask)) = &mut write {
            *mask = self.yield_to_earlier_ports(edge, address, *mask);
        }

        let (shape, port) =
            self.with(|memory, _| (Shape::unsigned(memory.width), memory.ports.len()));
        with(|context, site| {
            let timing = match timing {
                Timing::Staged { pipeline, stage } => Timing::Staged { pipeline, stage: stage + 1 },
                timing => timing,
            };
            let data = mode.map(|_| {
                context.add(Op::PortData { memory: self.index, port }, shape, timing, site)
            });
            context.scope().origin.ports.insert((self.index, port), site);
            let port = MemoryPort {
                edge,
                address: context.node(address, site),
                enable: (!enable.is_ones()).then(|| context.node(enable, site)),
                write: write.map(|(data, mask)| MemoryWrite {
                    data: context.node(data, site),
                    mask: context.node(mask, site),
                }),
                read: data.map(|data| data.node).zip(mode),
            };
            context.module().memories[self.index].ports.push(port);
            data
        })
    }

    /// The `when` conditions that apply to a write from here.
    #[track_caller]
    fn conditions(self) -> Vec<Signal> {
        let declared = self.with(|_, rules| rules.declared_under.clone());
        condition_signals(&with(|context, _| context.scope().conditions_since(&declared)))
    }
}

/// The timing of what is read with operands of `timing`: a memory's words are never static.
fn read_timing(timing: Timing) -> Timing {
    if timing == Timing::Static { Timing::Plain } else { timing }
}
