//! Accelerators built from Cyclane's blocks.
//!
//! Each has one folder, with its software reference, datapath, control and driver. Its `accelerator`
//! module holds its flags and its report, and implements [`Accelerator`](cyclane_accel::Accelerator)
//! just as a user's own design does.

pub mod aurora;
mod blocks;
pub mod channel;
mod float;
pub mod hetero;
pub mod matvec;
pub mod maxwell;
pub mod mlp;
mod parts;
pub mod sigmoid;
mod verilog;

use cyclane_accel::Program;

/// The `cyclane` program, with every shipped design and block. Your own can be added to it.
pub fn program() -> Program {
    let about = "Simulate, check and export Cyclane's hardware designs";
    let designs = Program::new("cyclane", about)
        .version(env!("CARGO_PKG_VERSION"))
        .accelerator::<channel::accelerator::Channel>()
        .accelerator::<mlp::accelerator::Run>()
        .accelerator::<matvec::accelerator::Matvec>()
        .accelerator::<hetero::accelerator::Run>()
        .accelerator::<maxwell::accelerator::Run>()
        .accelerator::<aurora::accelerator::FileTransfer>()
        .accelerator::<sigmoid::accelerator::Approximation>()
        .accelerator::<float::accelerator::FloatTest>()
        .accelerator::<verilog::UserDesign>()
        .sweep::<channel::accelerator::sweep::Flags>()
        .sweep::<matvec::accelerator::sweep::Flags>();
    blocks::add_to(designs)
}
