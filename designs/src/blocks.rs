//! The blocks of `cyclane_ip`, each alone under a top, for `export` and `synth`.

mod arithmetic;
mod buses;
mod processor;
mod storage;
mod streams;

use cyclane_accel::Program;
use cyclane_accel::prelude::*;

/// The domain of a block's other side.
fn far_side() -> Domain {
    Domain::new("m_aclk").reset_pin("m_aresetn", Reset::SyncLow)
}

/// Adds them all to `program`.
pub fn add_to(program: Program) -> Program {
    program
        .block::<arithmetic::FixedPoint>()
        .block::<arithmetic::ComplexProduct>()
        .block::<storage::Ram>()
        .block::<storage::Queue>()
        .block::<storage::Delay>()
        .block::<streams::Converter>()
        .block::<streams::Merge>()
        .block::<streams::Handshake>()
        .block::<buses::Dma>()
        .block::<buses::Crossbar>()
        .block::<buses::Link>()
        .block::<processor::Cpu>()
}
