//! The command `export`.

mod vectors;

use anyhow::{Context, Result, ensure};
use cyclane_export::{Error, Export, Files, Written};
use cyclane_hdl::registers::RegisterMap;
use cyclane_hdl::{Netlist, Vectors, Verilog};
use serde_json::json;

use super::boards;
use crate::accelerator::{Accelerator, top_name};
use crate::block::{self, Block};
use crate::files::{self, Destination};
use crate::report::Report;
use crate::{signals, warn};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Export")]
pub struct Flags {
    /// Write the Verilog into DIR/rtl/ and the projects beside it, replacing an earlier export there
    #[arg(long, value_name = "DIR")]
    out: Destination,
    /// The name of the top module [default: DESIGN_top, after any --prefix]
    #[arg(long, value_name = "NAME")]
    top: Option<String>,
    /// Goes before the name of each module, and before those of the C header and its macros
    /// [default: the top's name, for the other modules alone]
    #[arg(long, value_name = "TEXT", value_parser = prefix)]
    prefix: Option<String>,
    /// vu9p, ku115, zu9eg, 7z045, cyclone-v, or AMD's or Intel's full number of any part
    /// [default: vu9p for Vivado, and cyclone-v for Quartus]
    #[arg(long, value_name = "PART")]
    device: Option<String>,
    /// The rate of one clock, or of all; repeatable [default: 100]
    #[arg(long, value_name = "[CLOCK=]MHZ", value_parser = rate)]
    mhz: Vec<(String, f64)>,
    /// Put a port, or a bit such as led[2], on a pin of the package; repeatable
    #[arg(long, value_name = "PORT=PIN", value_parser = location, requires = "device")]
    pin: Vec<(String, String)>,
    /// The I/O standard of a port or a bit, or of all; repeatable
    #[arg(long, value_name = "[PORT=]STANDARD", requires = "device")]
    io_standard: Vec<String>,
    /// The most cycles that the Verilog testbench checks; 0 leaves it out
    #[arg(long, value_name = "N", default_value_t = 4_000, value_parser = clap::value_parser!(u64).range(..=1_000_000))]
    testbench_cycles: u64,
}

/// The two sides of `NAME=VALUE`. A value alone is for every name.
fn assignment(text: &str) -> (&str, &str) {
    let (name, value) = text.split_once('=').unwrap_or(("*", text));
    (name.trim(), value.trim())
}

/// Tries it on an empty design, before it becomes part of the top's name.
fn prefix(text: &str) -> Result<String> {
    Export::new(&Netlist::build("top", || ())?).prefix(text).files()?;
    Ok(text.to_owned())
}

fn rate(text: &str) -> Result<(String, f64)> {
    let (clock, mhz) = assignment(text);
    let mhz = mhz.to_ascii_lowercase().trim_end_matches("mhz").trim().parse();
    Ok((clock.to_owned(), mhz.ok().context("write a number of MHz, such as 250 or aclk=156.25")?))
}

fn location(text: &str) -> Result<(String, String)> {
    let (port, pin) = assignment(text);
    ensure!(port != "*", "write it as PORT=PIN, such as aclk=E3");
    Ok((port.to_owned(), pin.to_owned()))
}

pub fn design<A: Accelerator>(flags: &Flags, design: &A::Flags) -> Result<Report> {
    let (top, job) = (flags.top(top_name(A::NAME))?, A::new(design)?);
    let boards = boards(&job, &top)?;
    let mut vectors = match flags.testbench_cycles {
        0 => Vec::new(),
        cycles => vectors::of_job(design, &job, &boards, cycles)?,
    }
    .into_iter();
    let (mut files, attachments) = (Files::default(), job.attachments());
    for board in &boards {
        files.join(flags.files(board, &job.registers(), &attachments, vectors.next())?)?;
    }
    flags.write(&boards, &files, |other| other == top || is_board_of(&top, other))
}

pub fn block<B: Block>(flags: &Flags, block: &B) -> Result<Report> {
    let netlist = block::netlist(block, &flags.top(top_name(B::NAME))?)?;
    let vectors =
        (flags.testbench_cycles > 0).then(|| vectors::random(&netlist, flags.testbench_cycles));
    let files = flags.files(&netlist, B::REGISTERS, &[], vectors.transpose()?)?;
    flags.write(&[netlist], &files, |_| false)
}

impl Flags {
    fn top(&self, usual: String) -> Result<String> {
        let prefix = self.prefix.as_deref().unwrap_or_default();
        let prefixed = if prefix.is_empty() { usual } else { format!("{prefix}_{usual}") };
        let top = self.top.clone().unwrap_or(prefixed);
        let plain = module_name(&Netlist::build(&top, || ())?);
        ensure!(plain == top, "--top: {top:?} is no plain Verilog name; use one such as {plain}");
        Ok(top)
    }

    fn files(
        &self,
        board: &Netlist,
        registers: &[(&str, RegisterMap)],
        attachments: &[(String, Vec<u8>)],
        vectors: Option<Vectors>,
    ) -> Result<Files> {
        // Of several boards, not each need have the bus.
        let has_bus = |(bus, _): &&(&str, _)| {
            board.top().inputs.iter().any(|pin| pin.name == format!("{bus}_arvalid"))
        };
        let export = self.device.iter().fold(Export::new(board), |export, part| export.part(part));
        let export = self.prefix.iter().fold(export, |export, prefix| export.prefix(prefix));
        let export = attachments
            .iter()
            .fold(export, |export, (name, bytes)| export.attach(name, &bytes[..]));
        let export = self.mhz.iter().fold(export, |export, (clock, mhz)| export.clock(clock, *mhz));
        let export = self.pin.iter().fold(export, |export, (port, pin)| export.pin(port, pin));
        let standards = self.io_standard.iter().map(|text| assignment(text));
        let export =
            standards.fold(export, |export, (port, standard)| export.io_standard(port, standard));
        let export = registers
            .iter()
            .filter(has_bus)
            .fold(export, |export, &(bus, map)| export.registers(bus, map));
        vectors.into_iter().fold(export, Export::vectors).files().map_err(|error| {
            let flag = match error {
                Error::Part(_) => "--device",
                Error::Rate(_) | Error::Unknown { kind: "clock", .. } => "--mhz",
                Error::Pin(_) | Error::Unknown { kind: "port", .. } => "--pin or --io-standard",
                _ => return error.into(),
            };
            anyhow::Error::new(error).context(flag)
        })
    }

    /// The export takes the place of each design in the folder whose top `replaces` holds for.
    fn write(
        &self,
        boards: &[Netlist],
        files: &Files,
        replaces: impl Fn(&str) -> bool,
    ) -> Result<Report> {
        let update = files.update(&*self.out, replaces).context("--out")?;
        update.changes().try_for_each(|path| files::writes("--out", path))?;
        let Written { files: paths, removed, edited, .. } =
            signals::defer(|| update.apply()).context("--out")?;
        for path in edited {
            warn!(
                "{} has been edited, so it stays, but this export does not use it",
                path.display()
            );
        }

        let tops: Vec<String> = boards.iter().map(module_name).collect();
        let modules = files.paths().filter(|path| path.starts_with("rtl/")).count();
        let (folder, plural) = (self.out.display(), if tops.len() > 1 { "s" } else { "" });
        let mut text = match removed.len() {
            0 => String::new(),
            count => format!("removed {count} files that only the earlier export had\n"),
        };
        text += &format!(
            "wrote {modules} modules to {}, with the top{plural} {}, and {} more files\nfrom {folder}, run\n",
            self.out.join("rtl").display(),
            tops.join(", "),
            paths.len() - modules,
        );
        let top = &tops[0];
        text += &format!(
            "  vivado -mode batch -source vivado/{top}/build.tcl\n  quartus_sh -t quartus/{top}/build.tcl\n"
        );
        if self.testbench_cycles > 0 {
            text += &format!("  iverilog -o {top}_tb -c {top}_tb.f && vvp {top}_tb\n");
        }
        let json = json!({
            "top": top,
            "tops": tops,
            "files": Vec::from_iter(paths.iter().map(|path| path.display().to_string())),
        });
        Ok(Report { text, json, passed: true })
    }
}

/// Whether `other` is the top of a board of the design `top`, as `mlp_board2_top` is of `mlp_top`.
fn is_board_of(top: &str, other: &str) -> bool {
    let start = format!("{}_board", top.strip_suffix("_top").unwrap_or(top));
    let number = other.strip_prefix(&start).and_then(|rest| rest.strip_suffix("_top"));
    number.is_some_and(|number| number.parse::<usize>().is_ok())
}

fn module_name(netlist: &Netlist) -> String {
    Verilog::new(netlist).top().to_owned()
}
