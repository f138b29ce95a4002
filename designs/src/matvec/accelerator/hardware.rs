//! The flags of the system that a sweep leaves as they are.

use cyclane_accel::prelude::*;

use super::data::{WorkloadSize, name_flags};
use crate::matvec::arithmetic::Arithmetic;
use crate::matvec::settings::{BlockSettings, MAX_PORTS, Settings};

#[derive(clap::Args, Clone, Copy)]
#[group(skip)]
#[command(next_help_heading = "Hardware")]
pub struct Flags {
    /// The multipliers of a block, each with an adder: 1 to 48
    #[arg(long, value_name = "N", default_value_t = 1)]
    multipliers: usize,
    /// Memory ports of 128 bits: 1 to 4 [default: 4, or one for each block]
    #[arg(long, value_name = "N")]
    ports: Option<usize>,
    /// The arithmetic, and the numbers in memory: f64 or f32
    #[arg(long, default_value = "f64")]
    format: Format,
    /// Treat subnormal numbers as zeros
    #[arg(long)]
    flush_to_zero: bool,
}

impl Flags {
    /// The same for a system of so many `blocks`, which may be too few for the ports.
    pub fn for_blocks(self, blocks: usize) -> Self {
        let fit = |ports: usize| if ports <= MAX_PORTS { ports.min(blocks) } else { ports };
        Self { ports: self.ports.map(fit), ..self }
    }

    pub fn settings(
        &self,
        size: WorkloadSize,
        blocks: usize,
        cells: Option<usize>,
    ) -> Result<Settings> {
        let usual = BlockSettings::default();
        let block = BlockSettings {
            arithmetic: Arithmetic { format: self.format, flush_to_zero: self.flush_to_zero },
            multipliers: self.multipliers,
            cells: cells.unwrap_or(usual.cells.min(size.cells.div_ceil(blocks.max(1)))),
            shape: size.shape,
        };
        let ports = self.ports.unwrap_or(MAX_PORTS.min(blocks));
        let settings = Settings { block, blocks, ports, form: size.form };
        settings.check().map_err(name_flags)?;
        Ok(settings)
    }
}

pub fn describe(settings: Settings) -> String {
    let Settings { block, blocks, ports, .. } = settings;
    let several =
        |count: usize, what| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    let flushed = if block.arithmetic.flush_to_zero { " with flush-to-zero" } else { "" };
    format!(
        "{} of {} and {}, in {}{flushed}, on {}",
        several(blocks, "block"),
        several(block.multipliers, "multiplier"),
        several(block.cells, "cell"),
        block.arithmetic.format,
        several(ports, "port"),
    )
}
