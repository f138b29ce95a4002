//! A user's own kernel, and its arguments.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cyclane_accel::data::npy;
use cyclane_accel::files;
use cyclane_accel::flags::within;
use cyclane_import::text::decode;
use cyclane_testbench::seeded;
use ndarray::{ArrayViewD, Dimension, IxDyn};
use rand::Rng;

use super::flags::Flags;
use crate::hetero::{
    Access, Argument, Execution, Input, Kernel, MAX_BUFFER_BYTES, Number, Parameter, ParameterKind,
    Program, Range, Scalar, Workload,
};

const MOST_SOURCE_BYTES: u64 = 1 << 22;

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
    result: Option<(usize, Scalar, IxDyn)>,
}

impl Call {
    pub fn of(flags: &Flags) -> Result<(Self, Workload)> {
        let kernel = kernel(&flags.kernel, flags.entry.as_deref())?;
        let parameters = kernel.parameters();
        let given = given(&flags.arg, &kernel)?;
        let file = (parameters.iter().zip(&given))
            .find_map(|(parameter, text)| Some((parameter, text.filter(|text| is_file(text))?)));
        let range = match (flags.global, file) {
            (Some(range), _) => range,
            (None, Some((parameter @ Parameter { name, scalar, lanes, .. }, path))) => {
                ensure!(
                    scalar.is_some(),
                    "`{name}` points to a type of unknown size; give --global"
                );
                Range::line(shape(parameter, path).context("--arg")?.size() / lanes)
            }
            (None, None) => Range::line(1024),
        };
        let group =
            flags.local.map_or(range.group(&kernel).map_or(1, |[x, y]| x * y), Range::items);

        // The buffers are measured together before any is filled.
        let (mut arguments, mut bytes) = (Vec::new(), 0);
        for (parameter, given) in parameters.iter().zip(given) {
            let text =
                given.map_or_else(|| default(parameter, range, group), |text| Ok(text.into()))?;
            let label = format!("{}={text}", parameter.name);
            let shape = shape(parameter, &text).with_context(|| format!("--arg {label}"))?;
            bytes += shape.size() as u128 * element(parameter).bytes() as u128;
            arguments.push((text, label, shape));
        }
        ensure!(
            bytes <= MAX_BUFFER_BYTES as u128,
            "--arg and --global: the buffers have {bytes} bytes together, past the limit of {MAX_BUFFER_BYTES}"
        );

        let (mut values, mut labels, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, (text, label, mut shape)) in parameters.iter().zip(arguments) {
            let value = value(parameter, &text, shape.size(), flags.seed);
            values.push(value.with_context(|| format!("--arg {label}"))?);
            labels.push(label);
            if range.dimensions == 2 && shape.slice() == [range.items()] {
                shape = IxDyn(&[range.global[1], range.global[0]]);
            }
            if parameter.kind == ParameterKind::Global {
                outputs.push((&parameter.name, (outputs.len(), element(parameter), shape)));
            }
        }
        outputs.retain(|&(name, _)| flags.result.as_ref().is_none_or(|wanted| wanted == name));
        let result = outputs.pop().map(|(_, result)| result);
        if let (Some(name), None) = (&flags.result, &result) {
            bail!("--result: `{name}` is no buffer that the kernel writes");
        }
        let description =
            format!("{}({}), {} work-items", kernel.name(), labels.join(", "), range.items());
        Ok((Self { description, result }, Workload { kernel, values, range }))
    }

    pub fn write(&self, execution: &Execution, out: impl Write) -> Result<()> {
        let (index, scalar, shape) = self.result.as_ref().context("the kernel writes no buffer")?;
        with_type!(scalar, T => {
            let values = T::from_bytes(&execution.outputs[*index]);
            Ok(npy::write(out, ArrayViewD::from_shape(shape.clone(), &values)?)?)
        })
    }
}

fn kernel(path: &Path, entry: Option<&str>) -> Result<Kernel> {
    let bytes = files::read(path, MOST_SOURCE_BYTES).context("--kernel")?;
    // Comments are often in Latin-1.
    let source = decode(&bytes).unwrap_or_else(|error| error.into_lossy().into());
    let (program, name) = (Program::build(path, &source).context("--kernel")?, path.display());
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
fn default(parameter: &Parameter, range: Range, group: usize) -> Result<String> {
    let name = &parameter.name;
    let scalar = parameter.scalar.with_context(|| {
        format!("`{name}` points to a type of unknown size; give it bytes with --arg {name}=...")
    })?;
    Ok(match parameter.kind {
        ParameterKind::Scalar if scalar == Scalar::Float => "1".to_owned(),
        ParameterKind::Scalar => range.global[0].to_string(),
        ParameterKind::Local => group.to_string(),
        ParameterKind::Global => format!("zeros:{}", range.items()),
        ParameterKind::Constant | ParameterKind::GlobalConst => format!("random:{}", range.items()),
    })
}

/// The shape of the buffer that `text` stands for, in numbers. For other parameters it is empty.
fn shape(parameter: &Parameter, text: &str) -> Result<IxDyn> {
    let lanes = parameter.lanes;
    Ok(match (parameter.kind, text.split_once(':')) {
        (ParameterKind::Scalar | ParameterKind::Local, _) => IxDyn(&[0]),
        _ if is_file(text) => {
            files::reads("--arg", Path::new(text))?;
            let shape = npy::Reader::<IxDyn>::open(text)?.dim();
            ensure!(
                shape.slice().last().unwrap_or(&1).is_multiple_of(lanes),
                "its last axis must be a multiple of {lanes}, the room that a vector takes"
            );
            shape
        }
        (_, Some(("zeros" | "random", number))) if lanes == 1 => IxDyn(&[count(number)?]),
        (_, Some(("zeros" | "random", number))) => IxDyn(&[count(number)?, lanes]),
        _ => bail!("a buffer is FILE.npy, zeros:N or random:N"),
    })
}

fn count(text: &str) -> Result<usize> {
    within(0..=MAX_BUFFER_BYTES)(text).with_context(|| format!("{text:?} is no count of elements"))
}

/// What `text` stands for. If that is a buffer, it has so many `numbers`.
fn value(parameter: &Parameter, text: &str, numbers: usize, seed: u64) -> Result<Input> {
    let scalar = element(parameter);
    let access = match parameter.kind {
        ParameterKind::Scalar => {
            let value = with_type!(scalar, T => text.parse::<T>().ok().map(Input::number));
            return value.with_context(|| format!("that is no `{scalar}`"));
        }
        ParameterKind::Local => {
            let bytes = count(text)? * parameter.lanes * scalar.bytes();
            return Ok(Input::Plain(Argument::Local(bytes)));
        }
        ParameterKind::Global => Access::ReadWrite,
        ParameterKind::Constant | ParameterKind::GlobalConst => Access::ReadOnly,
    };
    let bytes = if is_file(text) {
        read(text, scalar)?
    } else if text.starts_with("zeros") {
        vec![0; numbers * scalar.bytes()]
    } else {
        // Floats below 1, and integers below 100.
        let top = if scalar == Scalar::Float { 1.0f64 } else { 100.0 };
        let mut rng = seeded(seed, &parameter.name);
        let draws = (0..numbers).map(|_| rng.random_range(0.0..top));
        with_type!(scalar, T => T::to_bytes(&Vec::from_iter(draws.map(|draw| draw as T))))
    };
    Ok(Input::Buffer(access, bytes))
}

/// The numbers of a file in C order, as `scalar`s.
fn read(path: &str, scalar: Scalar) -> Result<Vec<u8>> {
    let (file, mut bytes) = (npy::Reader::<IxDyn>::open(path)?, Vec::new());
    if scalar == Scalar::Float {
        return Ok(file.floats()?.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect());
    }
    for &value in &file.integers()? {
        let fits = with_type!(scalar, T => i128::from(value) == value as T as i128);
        ensure!(fits, "it holds {value}, which is no `{scalar}`");
        bytes.extend(&value.to_le_bytes()[..scalar.bytes()]);
    }
    Ok(bytes)
}
