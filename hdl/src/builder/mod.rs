//! The builder: Rust values that record hardware into the module under construction.
//!
//! The files form three layers, and each layer uses only those before it.

// Handles: plain values that need no design.
mod clock_table;
mod constant;
mod domain;
mod refuse;
mod signal;

// Elaboration: the design under construction, and how a module becomes a checked definition.
mod assignments;
mod balancing;
mod context;
mod finish;
mod loops;
mod missing_reset;
pub(crate) mod naming;
mod scope;

// The language: what a description calls.
mod assertions;
mod black_box;
mod build;
pub(crate) mod bundle;
mod choice;
mod clock_logic;
mod clocking;
pub mod frontend;
mod fsm;
pub(crate) mod hierarchy;
mod latch;
mod link;
mod memory;
mod operand;
mod operators;
mod pipeline;
mod pll;
mod ports;
mod resolution;
mod slicing;
mod tristate;
mod variable;

pub use assertions::{Assertion, assert, assume, cover};
pub use black_box::{BlackBox, Parameter};
pub use bundle::{Bundle, Visitor};
pub use choice::{Arms, When, mux, when};
pub use constant::{bit, constant, signed, unsigned};
pub use domain::Domain;
pub use fsm::{Fsm, State};
pub use latch::latch;
pub use link::LinkedInstance;
pub use memory::Memory;
pub use operand::{Hardware, Like};
pub use operators::{ShiftAmount, cat};
pub use pipeline::{Pipeline, Staged};
pub use pll::{Pll, PllInstance, PllModel};
pub use ports::{inout, input, output, output_clock};
pub use refuse::refuse;
pub use signal::Signal;
pub use tristate::Tristate;
pub use variable::{Reg, Wire};
