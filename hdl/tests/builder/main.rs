//! What the builder makes of a description, and what it refuses.

mod axi;
mod black_box;
mod errors;
mod loops;
mod netlist;
mod structure;
mod system;
#[cfg(unix)]
mod tool;
mod tristates;
mod verilog;
mod warnings;
