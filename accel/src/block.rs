//! What the commands need to know of a block.

use anyhow::{Result, anyhow};
use cyclane_hdl::prelude::*;
use cyclane_hdl::registers::RegisterMap;

/// The flags of a building block, which `export` and `synth` put alone under a top.
pub trait Block: clap::Args {
    /// Its name on the command line and in JSON.
    const NAME: &str;
    /// One line for `--help`.
    const ABOUT: &str;
    /// Each AXI slave that has registers, with their map.
    const REGISTERS: &[(&str, RegisterMap)] = &[];

    /// Describes it and its pins, in the domain of `aclk` and `aresetn`.
    fn describe(&self);
}

/// `block` under a top module of the name `top`.
pub(crate) fn netlist<B: Block>(block: &B, top: &str) -> Result<Netlist> {
    let domain = || Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow);
    // The flags are at fault, and not the line of Rust that refused them.
    Netlist::build(top, || domain().run(|| block.describe()))
        .map_err(|error| anyhow!("{}: {}", B::NAME, error.message()))
}
