//! The flags of the heterogeneous multicore.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use cyclane_accel::flags::DramFlags;

use crate::hetero::{DEFAULT_PATIENCE, DRAM_LATENCY, MAX_GROUP, Method, Range, Settings};

/// The most work-items that the command line makes data for.
pub const MOST_ITEMS: usize = 1 << 23;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workload")]
pub struct Flags {
    /// black-scholes, gaussian, or a file of OpenCL C
    #[arg(long, value_name = "NAME|FILE.cl", default_value = "black-scholes")]
    pub kernel: PathBuf,
    /// Where the kernel runs: on the compute units, on the host's cores, on both, or in each of these ways
    #[arg(long, value_parser = ["device", "host", "both", "all"], default_value = "all", ignore_case = true)]
    method: String,
    /// For black-scholes a .npy of options × (spot, strike, years), and for gaussian a PNG
    #[arg(long, value_name = "FILE", conflicts_with = "global")]
    pub input: Option<PathBuf>,
    /// The work-items: options, or pixels as WxH [default: 4096; 256x256; for a file 1024, or its first .npy's length]
    #[arg(long, value_name = "N|WxH", value_parser = |text: &str| range(text, MOST_ITEMS))]
    pub global: Option<Range>,
    /// The work-items of a work-group [default: up to 8 of a row]
    #[arg(long, value_name = "N|WxH", value_parser = |text: &str| range(text, MAX_GROUP))]
    pub local: Option<Range>,
    /// The risk-free rate, for black-scholes [default: 0.02]
    #[arg(long, value_name = "X")]
    pub rate: Option<f32>,
    /// The volatility, for black-scholes [default: 0.3]
    #[arg(long, value_name = "X")]
    pub volatility: Option<f32>,
    /// The seed of the data that is not given
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Stop when no work-group has ended in this many cycles of the slowest core
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PATIENCE, value_parser = clap::value_parser!(u64).range(10_000..))]
    pub patience: u64,
    /// The kernel to run, of a file that has several
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// A number; FILE.npy, zeros:N or random:N for a buffer; or the elements of a local one. Repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub arg: Vec<String>,
    /// The buffer that --output writes [default: the last that is not const]
    #[arg(long, value_name = "NAME")]
    pub result: Option<String>,
    /// Compute units, 1 to 8, at 100 MHz
    #[arg(long, value_name = "N", default_value_t = Settings::default().units, help_heading = "Hardware")]
    pub units: usize,
    /// Host cores, 0 to 8, at 650 MHz
    #[arg(long, value_name = "N", default_value_t = Settings::default().hosts, help_heading = "Hardware")]
    pub hosts: usize,
    #[command(flatten, next_help_heading = "Hardware")]
    pub dram: DramFlags<DRAM_LATENCY>,
}

impl Flags {
    /// Those that are to run, in their order.
    pub fn methods(&self) -> Result<Vec<Method>> {
        let wanted = self.method.to_ascii_lowercase();
        let mut methods = vec![Method::Both, Method::Host, Method::Device];
        methods.retain(|method| wanted == "all" || wanted == method.name());
        methods.retain(|&method| self.hosts > 0 || method == Method::Device);
        ensure!(!methods.is_empty(), "--method {wanted} needs --hosts 1 or more");
        Ok(methods)
    }
}

/// Reads `N` or `WxH`, of at `most` so many work-items.
fn range(text: &str, most: usize) -> Result<Range> {
    let sizes = text.split(['x', 'X', '×', ',']).map(|size| size.trim().parse().ok());
    let range = match sizes.collect::<Option<Vec<_>>>().context("write it as 1024 or 64x48")?[..] {
        [count] => Range::line(count),
        [width, height] => Range::grid(width, height),
        _ => bail!("a range has one dimension or two"),
    };
    ensure!((1..=most).contains(&range.items()), "it must hold 1 to {most} work-items");
    Ok(range)
}
