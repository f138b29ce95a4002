//! Blocks of the rust-hdl crate as netlists, and netlists as its blocks.
//!
//! An import walks the block's fields (`tree`), unrolls each `#[hdl_gen]` body (`elaborate`), traces
//! each clock to a pin (`clocks`), and describes the hardware with the builder (`lower`).
//!
//! A body is rust-hdl's syntax tree, which has no types. Cyclane's `#[hdl_gen]` adds them (`notes`,
//! `typed`). A tree without notes must be one of rust-hdl's `widgets`, or free of `ambiguity`.

mod ambiguity;
mod binding;
mod body;
mod clocks;
mod constraints;
mod elaborate;
mod execute;
mod expression;
mod literal;
mod loops;
mod lower;
#[doc(hidden)]
pub mod notes;
mod ports;
mod primitive;
mod resolver;
mod tree;
mod tristate;
mod typed;
mod value;
mod widgets;

use std::panic::Location;

use cyclane_hdl::{Error, LinkedInstance, Netlist, refuse};
/// rust-hdl's `#[hdl_gen]`, with the same syntax and the same result in rust-hdl's simulator and
/// Verilog. It also gives [`import`] the types, guards and ranges that the original drops.
pub use cyclane_hdl_macros::hdl_gen;
use rust_hdl_core::block::Block;
#[doc(hidden)]
pub use {binding::*, literal::bits_of, lower::Mapping};

use self::tree::BlockTree;

/// The hardware of a rust-hdl block, as the top module `name`.
///
/// Each expression means what it means in Rust. A port `bus.data` becomes the pin `bus_data`, and
/// each register starts from the value that it has in `block`. Clock crossings become the
/// netlist's [`warnings`](Netlist::warnings).
///
/// # Errors
///
/// Whatever cannot be imported faithfully, by name: a latch, a clock made by logic, hand-written
/// Verilog, a named Rust constant, a function of your own, or a body of which rust-hdl's own macro
/// keeps too little, and which needs Cyclane's [`hdl_gen`].
#[track_caller]
pub fn import(name: &str, block: &dyn Block) -> Result<Netlist, Error> {
    Import::new(name, block, false).map(|import| import.netlist)
}

/// Adds a rust-hdl block with at most one clock to the design being described, as the instance
/// `name`. For more clocks, [`import`] it and use [`Netlist::instantiate_with_clocks`].
#[track_caller]
pub fn instantiate(name: &str, block: &dyn Block) -> LinkedInstance {
    match import(name.trim_start_matches("u_"), block) {
        Ok(netlist) => netlist.instantiate(name),
        Err(error) => refuse(error.message()),
    }
}

/// A netlist, with what became of the signals of its block.
#[doc(hidden)]
pub struct Import {
    pub netlist: Netlist,
    /// The path and the mapping of each signal, in the order in which a `Probe` visits them.
    pub signals: Vec<(String, Mapping)>,
}

impl Import {
    /// An ambiguous body is taken at face value if the result `is_cross_checked` against `update`.
    #[track_caller]
    pub fn new(name: &str, block: &dyn Block, is_cross_checked: bool) -> Result<Self, Error> {
        let site = Location::caller();
        let design = BlockTree::of(name, block);
        let (mut mappings, mut ports) = Default::default();
        let describe = || (mappings, ports) = lower::describe(&design, is_cross_checked);
        // The importer's own lines would tell the user nothing.
        let mut netlist = Netlist::build(name, describe).map_err(|error| error.at(site))?;
        constraints::attach(&design, &ports, &mut netlist);
        let paths = design.fields.into_iter().map(|field| field.path);
        Ok(Self { netlist, signals: paths.zip(mappings).collect() })
    }
}
