//! The builder: Rust values that record hardware into the module under construction.

pub(crate) mod black_box;
pub(crate) mod bundle;
pub(crate) mod checks;
pub(crate) mod choice;
pub(crate) mod constant;
pub(crate) mod context;
pub(crate) mod domain;
mod finish;
pub mod frontend;
pub(crate) mod fsm;
pub(crate) mod hierarchy;
pub(crate) mod link;
pub(crate) mod memory;
mod missing_reset;
pub(crate) mod naming;
pub(crate) mod operators;
pub(crate) mod pipeline;
pub(crate) mod ports;
pub(crate) mod scope;
pub(crate) mod signal;
pub(crate) mod variable;
