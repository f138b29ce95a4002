//! What makes a design an accelerator.
//!
//! Implement [`Accelerator`], and call [`main`]. The program then has `run`, `export`, `synth` and
//! `bench`, with traces, checkpoints and JSON. The manual's `docs/accelerator.md` walks through one.
//!
//! | For | Use |
//! |---|---|
//! | The host's side of [job control](cyclane_ip::job) | [`job`] |
//! | Users' data files | [`data`] |
//! | Flags that several designs have | [`flags`] |
//! | A program with several designs | [`Program`] |

mod accelerator;
mod block;
mod command;
pub mod data;
pub mod files;
pub mod flags;
mod host;
pub mod job;
pub mod plot;
mod program;
mod range;
pub mod report;
pub mod signals;

pub use {anyhow, clap, ndarray, serde_json};

pub use self::accelerator::{Accelerator, Baseline, TEXT, Verdict};
pub use self::block::Block;
pub use self::host::{Host, Progress, Step};
pub use self::program::{Program, Sweep, main, verify};
pub use self::range::{OutOfRange, check_range};

/// What an accelerator needs, with all that describes and simulates hardware.
pub mod prelude {
    pub use anyhow::{Context, Result, bail, ensure};
    pub use clap;
    pub use cyclane_hdl::Bus;
    pub use cyclane_hdl::prelude::*;
    pub use cyclane_hdl::registers::RegisterMap;
    pub use cyclane_ip::axi::RegisterFile;
    pub use cyclane_ip::job::{self, JobControl, Rule};
    pub use cyclane_ip::{Complex, Fixed, Float, Format, Q, StreamExt, job_register_map, tree};
    pub use cyclane_sim::{Clock, Engine, Simulator};
    pub use cyclane_testbench::axi::{Board, DramSettings};
    pub use serde_json::json;

    pub use crate::job::{Failure, JobDriver};
    pub use crate::{Accelerator, Block, Host, Verdict};
}
