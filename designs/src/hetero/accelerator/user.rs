//! A user's own kernel, and its arguments.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use crate::hetero::{
    Access, Argument, Element, Kernel, Kind, MAX_BUFFER_BYTES, Outcome, Parameter, Program, Range,
    Scalar, Value, Workload,
};
use anyhow::{Context, Result, bail, ensure};
use cyclane_accel::data::npy;
use cyclane_testbench::seeded;
use ndarray::{ArrayViewD, IxDyn};
use rand::Rng;

use super::Extent;
use cyclane_accel::files;

const MOST_SOURCE_BYTES: u64 = 1 << 22;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The kernel to run, of a file that has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// A number; FILE.npy, zeros:N or random:N for a buffer; or the elements of a local one. Repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    arg: Vec<String>,
    /// The buffer that --output writes [default: the last that is not const]
    #[arg(long, value_name = "NAME")]
    result: Option<String>,
}

impl Flags {
    pub fn is_empty(&self) -> bool {
        self.entry.is_none() && self.arg.is_empty() && self.result.is_none()
    }
}

/// Runs `$body` with `$type` as the Rust type of `$scalar`.
macro_rules! with_type {
    ($scalar:expr, $type:ident => $body:expr) => {
        with_type!($scalar, $type => $body; Char i8 Uchar u8 Short i16 Ushort u16 Int i32 Uint u32 Long i64 Ulong u64 Float f32)
    };
    ($scalar:expr, $type:ident => $body:expr; $($name:ident $rust:ident)*) => {
        match $scalar {
            $(Scalar::$name => {
                type $type = $rust;
                $body
            })*
        }
    };
}

pub struct Call {
    /// With the value of each argument, as some may be defaults.
    pub description: String,
    /// The place among the outputs, the type and the shape of the buffer for `--output`.
    result: Option<(usize, Scalar, Vec<usize>)>,
}

impl Call {
    pub fn of(flags: &super::Flags) -> Result<(Self, Workload)> {
        let kernel = kernel(&flags.kernel, flags.user.entry.as_deref())?;
        let parameters = kernel.parameters();
        let given = given(&flags.user.arg, &kernel)?;
        let file = (parameters.iter().zip(&given))
            .find_map(|(parameter, text)| Some((parameter, text.filter(|text| is_file(text))?)));
        let extent = match (flags.global, file) {
            (Some(extent), _) => extent,
            (None, Some((Parameter { name, scalar, lanes, .. }, path))) => {
                ensure!(
                    scalar.is_some(),
                    "`{name}` points to a type of unknown size; give --global"
                );
                let shape = npy::Reader::<IxDyn>::open(path).context("--arg")?.dim();
                Extent { width: ndarray::Dimension::size(&shape).div_ceil(*lanes), height: None }
            }
            (None, None) => Extent { width: 1024, height: None },
        };
        let range = extent
            .height
            .map_or(Range::line(extent.width), |height| Range::grid(extent.width, height));
        let group =
            flags.local.map_or(range.group(&kernel).map_or(1, |[x, y]| x * y), Extent::items);

        let text = |(parameter, given): (_, Option<&str>)| {
            given.map_or_else(|| default(parameter, extent, group), |text| Ok(text.to_owned()))
        };
        let arguments = parameters.iter().zip(given).map(text).collect::<Result<Vec<_>>>()?;
        check_room(parameters, &arguments)?;

        let (mut values, mut texts, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, text) in parameters.iter().zip(arguments) {
            let label = format!("{}={text}", parameter.name);
            let (value, mut shape) =
                value(parameter, &text, flags.seed).with_context(|| format!("--arg {label}"))?;
            if let (Some(height), true) = (extent.height, shape == [extent.items()]) {
                shape = vec![height, extent.width];
            }
            if parameter.kind == Kind::Global {
                outputs.push((&parameter.name, (outputs.len(), element(parameter), shape)));
            }
            values.push(value);
            texts.push(label);
        }
        let result = match &flags.user.result {
            None => outputs.pop(),
            Some(name) => {
                let found = outputs.into_iter().find(|(own, _)| *own == name);
                Some(found.with_context(|| {
                    format!("--result: `{name}` is no buffer that the kernel writes")
                })?)
            }
        };
        let description =
            format!("{}({}), {} work-items", kernel.name(), texts.join(", "), extent.items());
        Ok((
            Self { description, result: result.map(|(_, result)| result) },
            Workload { kernel, values, range },
        ))
    }

    pub fn write(&self, outcome: &Outcome, out: impl Write) -> Result<()> {
        let (index, scalar, shape) = self.result.as_ref().context("the kernel writes no buffer")?;
        with_type!(scalar, T => {
            let values = T::from_bytes(&outcome.outputs[*index]);
            Ok(npy::write(out, ArrayViewD::from_shape(&shape[..], &values)?)?)
        })
    }
}

fn kernel(path: &Path, entry: Option<&str>) -> Result<Kernel> {
    let (mut bytes, name) = (Vec::new(), path.display());
    let read =
        File::open(path).and_then(|file| file.take(MOST_SOURCE_BYTES + 1).read_to_end(&mut bytes));
    let length = read.with_context(|| format!("--kernel: cannot read {name}"))?;
    ensure!(length as u64 <= MOST_SOURCE_BYTES, "--kernel: {name} has over 4 MiB");
    let program = Program::build(path, &encoding_rs::UTF_8.decode(&bytes).0).context("--kernel")?;
    program.includes().iter().try_for_each(|file| files::reads("--kernel", file))?;
    let mut kernels = Vec::from_iter(program.kernels());
    match entry {
        Some(entry) => program.kernel(entry).context("--entry"),
        None if kernels.len() == 1 => Ok(kernels.remove(0)),
        None => bail!(
            "{name} has several kernels; choose with --entry among {}",
            names(kernels.iter().map(Kernel::name))
        ),
    }
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}

/// The text of each parameter's `--arg`.
fn given<'a>(arguments: &'a [String], kernel: &Kernel) -> Result<Vec<Option<&'a str>>> {
    let known = || kernel.parameters().iter().map(|parameter| parameter.name.as_str());
    let mut given = vec![None; kernel.parameters().len()];
    for argument in arguments {
        let (name, text) = argument
            .split_once('=')
            .with_context(|| format!("--arg {argument}: write it as NAME=VALUE"))?;
        let index = known().position(|own| own == name.trim());
        let index = index.with_context(|| {
            format!("--arg: the kernel has no `{name}`; it takes {}", names(known()))
        })?;
        ensure!(given[index].replace(text.trim()).is_none(), "--arg: `{name}` is given twice");
    }
    Ok(given)
}

fn is_file(text: &str) -> bool {
    text.to_ascii_lowercase().ends_with(".npy")
}

/// A `struct` is taken as its bytes.
fn element(parameter: &Parameter) -> Scalar {
    parameter.scalar.unwrap_or(Scalar::Uchar)
}

/// An element for each work-item, the range's width for an integer, and 1 for a float.
fn default(parameter: &Parameter, extent: Extent, group: usize) -> Result<String> {
    let name = &parameter.name;
    let scalar = parameter.scalar.with_context(|| {
        format!("`{name}` points to a type of unknown size; give it bytes with --arg {name}=...")
    })?;
    Ok(match parameter.kind {
        Kind::Scalar if scalar == Scalar::Float => "1".to_owned(),
        Kind::Scalar => extent.width.to_string(),
        Kind::Local => group.to_string(),
        Kind::Global => format!("zeros:{}", extent.items()),
        Kind::Constant | Kind::GlobalConst => format!("random:{}", extent.items()),
    })
}

/// Refuses buffers that are too large together, before any is filled. [`value`] names other faults.
fn check_room(parameters: &[Parameter], texts: &[String]) -> Result<()> {
    let bytes = |(parameter, text): (&Parameter, &String)| {
        let numbers = if is_file(text) {
            ndarray::Dimension::size(&npy::Reader::<IxDyn>::open(text).ok()?.dim()) as u128
        } else {
            u128::from(text.split_once(':')?.1.trim().parse::<u64>().ok()?)
                * parameter.lanes as u128
        };
        Some(numbers * element(parameter).bytes() as u128)
    };
    let all: u128 = parameters.iter().zip(texts).filter_map(bytes).sum();
    ensure!(
        all <= MAX_BUFFER_BYTES as u128,
        "--arg and --global: the buffers have {all} bytes together, past the limit of {MAX_BUFFER_BYTES}"
    );
    Ok(())
}

/// What `text` stands for, and its shape if it is a buffer.
fn value(parameter: &Parameter, text: &str, seed: u64) -> Result<(Value, Vec<usize>)> {
    let (scalar, lanes) = (element(parameter), parameter.lanes);
    let count = |text: &str| -> Result<usize> {
        let count: usize =
            text.trim().parse().with_context(|| format!("{text:?} is no count of elements"))?;
        let most = MAX_BUFFER_BYTES / scalar.bytes() / lanes.max(1);
        ensure!(count <= most, "a buffer has at most {most} of these");
        Ok(count)
    };
    let access = match parameter.kind {
        Kind::Scalar => {
            let value = with_type!(scalar, T => text.parse::<T>().ok().map(Value::number));
            return Ok((value.with_context(|| format!("that is no `{scalar}`"))?, Vec::new()));
        }
        Kind::Local => {
            return Ok((
                Value::Plain(Argument::Local(count(text)? * lanes * scalar.bytes())),
                Vec::new(),
            ));
        }
        Kind::Global => Access::ReadWrite,
        Kind::Constant | Kind::GlobalConst => Access::ReadOnly,
    };
    let (bytes, shape) = match text.split_once(':') {
        _ if is_file(text) => {
            let (bytes, shape) = read(Path::new(text), scalar)?;
            ensure!(
                shape.last().unwrap_or(&1).is_multiple_of(lanes),
                "its last axis must be a multiple of {lanes}, the room that a vector takes"
            );
            (bytes, shape)
        }
        Some((fill @ ("zeros" | "random"), number)) => {
            let (count, mut rng) = (count(number)?, seeded(seed, &parameter.name));
            // Floats below 1, and integers below 100.
            let top = if scalar == Scalar::Float { 1.0 } else { 100.0 };
            let mut draw = || if fill == "zeros" { 0.0 } else { rng.random_range(0.0f64..top) };
            let bytes = with_type!(scalar, T => T::to_bytes(&Vec::from_iter((0..count * lanes).map(|_| draw() as T))));
            (bytes, if lanes == 1 { vec![count] } else { vec![count, lanes] })
        }
        _ => bail!("a buffer is FILE.npy, zeros:N or random:N"),
    };
    Ok((Value::Buffer(access, bytes), shape))
}

/// The numbers of a file in C order, as `scalar`s, and its shape.
fn read(path: &Path, scalar: Scalar) -> Result<(Vec<u8>, Vec<usize>)> {
    files::reads("--arg", path)?;
    let file = npy::Reader::<IxDyn>::open(path)?;
    if scalar == Scalar::Float {
        let array = file.floats()?;
        return Ok((
            f32::to_bytes(&Vec::from_iter(array.iter().map(|&value| value as f32))),
            array.shape().to_vec(),
        ));
    }
    let (array, mut bytes) = (file.integers()?, Vec::new());
    for &value in &array {
        let fits = with_type!(scalar, T => i128::from(value) == value as T as i128);
        ensure!(fits, "it holds {value}, which is no `{scalar}`");
        bytes.extend(&value.to_le_bytes()[..scalar.bytes()]);
    }
    Ok((bytes, array.shape().to_vec()))
}
