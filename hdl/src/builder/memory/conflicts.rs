//! Ports that meet at one word: the report of a collision, and the priority between writes.

use super::raw::RawMemory;
use crate::builder::assertions::add_check;
use crate::builder::context::with;
use crate::builder::refuse::refuse;
use crate::builder::signal::Signal;
use crate::netlist::{CheckKind, Edge, MemoryPort};

/// What a port does in a cycle.
#[derive(Clone, Copy)]
pub(super) struct PortAccess {
    pub edge: Edge,
    pub address: Signal,
    pub enable: Signal,
    pub mask: Option<Signal>,
    pub reads: bool,
}

impl PortAccess {
    fn writes(self) -> Signal {
        self.mask.map_or(false.into(), |mask| and(self.enable, mask.any()))
    }

    fn is_active(self) -> Signal {
        if self.reads { self.enable } else { self.writes() }
    }
}

impl RawMemory {
    /// The ports so far.
    #[track_caller]
    fn accesses(self) -> Vec<PortAccess> {
        let (always, ports) = (Signal::from(true), self.with(|memory, _| memory.ports.clone()));
        with(|context, _| {
            let access = |port: MemoryPort| PortAccess {
                edge: port.edge,
                address: context.signal(port.address),
                enable: port.enable.map_or(always, |node| context.signal(node)),
                mask: port.write.map(|write| context.signal(write.mask)),
                reads: port.read.is_some(),
            };
            ports.into_iter().map(access).collect()
        })
    }

    #[track_caller]
    pub(super) fn check_collisions(self, own: PortAccess) {
        let (reports, name) = (self.with(|_, rules| rules.reports_collisions), self.name());
        let earlier = if reports { self.accesses() } else { Vec::new() };
        for (index, other) in earlier.iter().enumerate() {
            if own.mask.is_none() && other.mask.is_none() {
                continue;
            }
            let conflict = own.writes() & other.is_active() | other.writes() & own.is_active();
            let edges =
                if own.edge == other.edge { vec![own.edge] } else { vec![own.edge, other.edge] };
            let message = format!("ports {index} and {} of `{name}` collide", earlier.len());
            let apart = own.address.ne(other.address);
            add_check(CheckKind::Collision, edges, Some(conflict), apart, &message)
                .showing("address", own.address);
        }
    }

    /// Clears the parts of `mask` that an earlier port on the same edge writes.
    ///
    /// Vendor tools infer block RAM only from one process a port, and Verilog leaves the order of
    /// processes open. So the priority has to be logic.
    #[track_caller]
    pub(super) fn yield_to_earlier_ports(
        self,
        edge: Edge,
        address: Signal,
        mut mask: Signal,
    ) -> Signal {
        for other in self.accesses().into_iter().filter(|other| other.edge == edge) {
            let Some(other_mask) = other.mask else { continue };
            let parts = mask.width().max(other_mask.width());
            if mask.width().min(other_mask.width()) != 1 && mask.width() != other_mask.width() {
                refuse(format!(
                    "one port has {} write enables and another {}; use one size of byte",
                    other_mask.width(),
                    mask.width()
                ));
            }
            let collides = and(other.enable, address.eq(other.address)).repeat(parts);
            let taken = and(other_mask.repeat(parts / other_mask.width()), collides);
            mask = and(mask.repeat(parts / mask.width()), !taken);
        }
        mask
    }
}

/// `a & b`, without a gate if `a` is all ones.
#[track_caller]
pub(super) fn and(a: Signal, b: Signal) -> Signal {
    if a.is_ones() { b } else { a & b }
}
