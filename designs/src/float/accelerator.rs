//! The unit on the command line: its flags and its report.

use std::io::Write;
use std::path::PathBuf;

use cyclane_accel::TEXT;
use cyclane_accel::flags::within;
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;
use cyclane_ip::float::model::{Answer, Model};
use cyclane_ip::float::{Depth, Rounding, Settings, Tile};

use super::cases::{self, Case};
use super::unit::{FloatUnit, Op, name};
use crate::parts::stream::stream_through;

const MOST_STAGES: usize = 256;
/// The mismatches that a report lists.
const SHOWN: usize = 5;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Unit")]
pub struct Flags {
    /// The operation
    #[arg(long, value_enum, default_value = "fma", ignore_case = true)]
    op: Op,
    /// f16, bf16, f32, f64, or eEmF for E bits of exponent and F of fraction
    #[arg(long, default_value_t = Format::F32)]
    format: Format,
    /// The rounding mode
    #[arg(long, value_enum, default_value = "rne", ignore_case = true)]
    rounding: Mode,
    /// Take subnormal operands as zeros, and give zeros for subnormal results
    #[arg(long)]
    flush_to_zero: bool,
    /// The pipeline: standard, deepest, or a number of stages
    #[arg(long, default_value = "standard", value_parser = depth)]
    depth: Depth,
    /// The unsigned multiplier of a DSP block: ultrascale, series7, intel, ecp5, or bits as in 18x18
    #[arg(long, default_value = "ultrascale", value_parser = tile)]
    tile: Tile,
    /// Your own cases: a line of hex operands for each, and maybe TestFloat's result and flags
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cases", "seed"], help_heading = "Workload")]
    input: Option<PathBuf>,
    /// Make this many cases, weighted to the corners
    #[arg(long, value_name = "N", default_value_t = 100_000, help_heading = "Workload",
        value_parser = within(1..=cases::MOST))]
    cases: usize,
    /// The seed of those cases
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Workload")]
    seed: u64,
}

/// The aliases are TestFloat's names.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// To nearest, ties to even
    #[value(alias = "rnear_even")]
    Rne,
    /// Toward zero
    #[value(alias = "rminMag")]
    Rtz,
    /// Down
    #[value(alias = "rmin")]
    Rdn,
    /// Up
    #[value(alias = "rmax")]
    Rup,
    /// To nearest, ties away from zero
    #[value(alias = "rnear_maxMag")]
    Rmm,
}

fn depth(text: &str) -> Result<Depth> {
    Ok(match text.to_ascii_lowercase().as_str() {
        "standard" => Depth::Standard,
        "deepest" => Depth::Deepest,
        number => match number.parse() {
            Ok(stages @ ..=MOST_STAGES) => Depth::Stages(stages),
            _ => bail!("write standard, deepest, or a number from 0 to {MOST_STAGES}"),
        },
    })
}

fn tile(text: &str) -> Result<Tile> {
    let port = |bits: &str| bits.parse().ok().filter(|bits| (8..=128).contains(bits));
    Ok(match text.to_ascii_lowercase().as_str() {
        "ultrascale" => Tile::ULTRASCALE,
        "series7" => Tile::SERIES_7,
        "intel" => Tile::INTEL,
        "ecp5" => Tile::ECP5,
        size => size.split_once('x').and_then(|(a, b)| Some(Tile(port(a)?, port(b)?))).context(
            "write ultrascale, series7, intel, ecp5, or two widths from 8 to 128, as in 18x18",
        )?,
    })
}

/// A unit, and the cases for it.
pub struct FloatTest {
    unit: FloatUnit,
    model: Model,
    mode: Mode,
    cases: Vec<Case>,
    is_from_file: bool,
}

impl Accelerator for FloatTest {
    const NAME: &str = "float";
    const ABOUT: &str = "An IEEE 754 unit with flags, on your own operands or TestFloat's";
    type Flags = Flags;
    type Output = Vec<Answer>;

    fn new(flags: &Flags) -> Result<Self> {
        let Flags { op, format, flush_to_zero, depth, tile, .. } = *flags;
        let rounding = Rounding::ALL[flags.rounding as usize];
        let settings = Settings { rounding, flush_to_zero, depth, tile };
        let Some(model) = Model::new(format, settings) else {
            bail!(
                "--format: {format} is too wide; this command takes up to 128 bits, 20 of them exponent"
            );
        };
        let unit = FloatUnit { op, format, settings };
        let cases = match &flags.input {
            Some(path) => {
                cases::read(path, unit).with_context(|| format!("--input: {}", path.display()))?
            }
            None => {
                let case = |(operands, number)| Case { number, operands, expected: None };
                model.corner_cases(flags.seed).zip(1..=flags.cases).map(case).collect()
            }
        };
        Ok(Self { unit, model, mode: flags.rounding, cases, is_from_file: flags.input.is_some() })
    }

    fn describe(&self) -> String {
        let FloatUnit { op, format, settings } = self.unit;
        let flushing = if settings.flush_to_zero { ", flush to zero" } else { "" };
        let (mode, cases) = (name(self.mode), count(self.cases.len() as f64));
        format!("{format} {}, {mode}{flushing}, {cases} cases", name(op))
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        self.unit.netlist(top)
    }

    fn simulate(&self, host: Host<'_>) -> Result<Vec<Answer>> {
        let pins = ["x_data_a", "x_data_b", "x_data_c"].into_iter().take(self.unit.op.operands());
        let pins = pins.map(|name| host.sim.input::<u128>(name)).collect::<Result<Vec<_>, _>>()?;
        let answer = host.sim.output::<Answer>("y_data")?;
        let offer = |sim: &mut Simulator, case: &Case| {
            pins.iter().zip(case.operands).for_each(|(&pin, bits)| sim.set(pin, bits));
        };
        stream_through(host, &self.cases, offer, |sim| sim.get(answer))
    }

    fn judge(&self, answers: &Vec<Answer>, _: u64) -> Verdict {
        let (mut mismatches, mut shown, mut checked, mut other_nans) = (0, Vec::new(), 0, 0);
        for (case, &answer) in self.cases.iter().zip(answers) {
            let exact = self.unit.reference(self.model, case.operands);
            let in_file = case.expected.filter(|&expected| expected != answer);
            let is_other_nan = in_file.is_some_and(|expected| self.are_nans(expected, answer));
            checked += usize::from(case.expected.is_some());
            other_nans += usize::from(is_other_nan);
            let (source, wanted) = match in_file {
                _ if exact != answer => ("exact arithmetic gives", exact),
                Some(expected) if !is_other_nan => ("the file has", expected),
                _ => continue,
            };
            mismatches += 1;
            if shown.len() < SHOWN {
                shown.push(self.mismatch(case, answer, source, wanted));
            }
        }

        let mut rows = vec![("latency", format!("{} cycles", self.unit.latency()))];
        if checked > 0 {
            let nans = match other_nans {
                0 => String::new(),
                _ => format!("; {other_nans} of its NaNs have another sign or payload"),
            };
            rows.push(("file", format!("{} results checked{nans}", count(checked as f64))));
        }
        rows.push(("mismatches", count(mismatches as f64).to_string()));
        rows.extend(shown.iter().map(|text| ("", text.clone())));
        let json = json!({
            "cases": self.cases.len(),
            "latency": self.unit.latency(),
            "checked_against_file": checked,
            "other_nans": other_nans,
            "mismatches": mismatches,
            "first_mismatches": shown,
        });
        Verdict { matches_reference: Some(mismatches == 0), rows, json }
    }

    fn extensions(&self) -> &[&str] {
        TEXT
    }

    fn write(&self, answers: &Vec<Answer>, out: &mut dyn Write) -> Result<()> {
        Ok(answers.iter().try_for_each(|&answer| writeln!(out, "{}", self.spell(answer)))?)
    }
}

impl FloatTest {
    /// Whether both are quiet NaNs with the same flags. IEEE 754 leaves a NaN's other bits open, and
    /// TestFloat's follow the machine that it was built for.
    fn are_nans(&self, a: Answer, b: Answer) -> bool {
        let format = self.unit.format;
        let quiet = ((2u128 << format.exponent) - 1) << (format.fraction - 1);
        a.0 & b.0 & quiet == quiet && a.1 == b.1
    }

    fn mismatch(&self, case: &Case, answer: Answer, source: &str, wanted: Answer) -> String {
        let operands = &case.operands[..self.unit.op.operands()];
        let operands: Vec<String> = operands.iter().map(|&bits| self.hex(bits)).collect();
        format!(
            "{} {}: {} gives {}, but {source} {}",
            if self.is_from_file { "line" } else { "case" },
            case.number,
            operands.join(" "),
            self.spell(answer),
            self.spell(wanted),
        )
    }

    fn hex(&self, bits: u128) -> String {
        format!("{bits:00$X}", cases::digits(self.unit.format))
    }

    fn spell(&self, (result, flags): Answer) -> String {
        format!("{} {flags:02X}", self.hex(result))
    }
}
