//! Recordings in the Signal Metadata Format, version 1.
//!
//! A recording is `NAME.sigmf-meta` beside `NAME.sigmf-data`, or both in the archive `NAME.sigmf`.
//! Its interleaved channels are the antennas.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cyclane_accel::data::npy::Dtype;
use cyclane_accel::data::read_all;
use cyclane_accel::{check_range, files};
use ndarray::Array2;
use num_complex::Complex64;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::error::Error;
use super::limits::{MAX_ANTENNAS, MAX_ELEMENTS};

/// The most bytes of metadata.
const MOST_METADATA: u64 = 1 << 28;
/// The most bytes of a dataset.
const MOST_DATA: u64 = 16 * MAX_ELEMENTS as u64;

/// Which of a recording's files a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// `.sigmf-meta`
    Metadata,
    /// `.sigmf-data`
    Dataset,
    /// `.sigmf`
    Archive,
}

impl Part {
    /// The one that the extension of `path` names, if any.
    pub fn of(path: &Path) -> Option<Self> {
        let is_named = |part: &Self| {
            path.extension().is_some_and(|e| e.eq_ignore_ascii_case(part.extension()))
        };
        [Self::Metadata, Self::Dataset, Self::Archive].into_iter().find(is_named)
    }

    /// This part of the recording that `path` belongs to.
    pub fn beside(self, path: &Path) -> PathBuf {
        if Self::of(path) == Some(self) {
            path.into()
        } else {
            path.with_extension(self.extension())
        }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Metadata => "sigmf-meta",
            Self::Dataset => "sigmf-data",
            Self::Archive => "sigmf",
        }
    }
}

/// Samples, and what is known of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// Antennas × samples.
    pub samples: Array2<Complex64>,
    /// In hertz.
    pub sample_rate: Option<f64>,
    /// The centre frequency of the first capture, in hertz.
    pub frequency: Option<f64>,
    /// What it holds.
    pub description: Option<String>,
}

impl Recording {
    /// Reads the recording that `path` is a [`Part`] of, in any of the format's data types. Integers
    /// are scaled to lie from −1 to 1, and a checksum is checked if there is one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = if Part::of(path) == Some(Part::Archive) { read_archive } else { read_pair };
        read(path).map_err(refusal(path))
    }

    /// The files that [`read`](Self::read) opens for `path`.
    pub fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
        if Part::of(path) == Some(Part::Archive) {
            return Ok(vec![path.into()]);
        }
        let (_, dataset) = read_metadata(path).map_err(refusal(path))?;
        Ok(vec![Part::Metadata.beside(path), dataset])
    }

    /// Writes one `part`, with the samples as `cf64_le`. An archive calls the recording `name`.
    pub fn write(&self, part: Part, name: &str, mut out: impl Write) -> io::Result<()> {
        let data = self.samples.t().into_iter().flat_map(|value| [value.re, value.im]);
        let data: Vec<u8> = data.flat_map(f64::to_le_bytes).collect();
        let metadata = || format!("{:#}\n", self.metadata(&data)).into_bytes();
        match part {
            Part::Metadata => out.write_all(&metadata()),
            Part::Dataset => out.write_all(&data),
            Part::Archive => {
                let mut archive = tar::Builder::new(out);
                for (part, bytes) in [(Part::Metadata, &metadata()), (Part::Dataset, &data)] {
                    let mut header = tar::Header::new_ustar();
                    header.set_size(bytes.len() as u64);
                    header.set_mode(0o644);
                    let path = format!("{name}/{name}.{}", part.extension());
                    archive.append_data(&mut header, path, &bytes[..])?;
                }
                archive.finish()
            }
        }
    }

    fn metadata(&self, data: &[u8]) -> Value {
        let known = |mut object: Value| {
            object
                .as_object_mut()
                .expect("it is written as one")
                .retain(|_, value| !value.is_null());
            object
        };
        let global = known(json!({
            "core:datatype": "cf64_le",
            "core:version": "1.2.0",
            "core:num_channels": self.samples.nrows(),
            "core:sample_rate": self.sample_rate,
            "core:description": self.description,
            "core:recorder": "Cyclane",
            "core:sha512": checksum(data),
        }));
        let capture = known(json!({ "core:sample_start": 0, "core:frequency": self.frequency }));
        json!({ "global": global, "captures": [capture], "annotations": [] })
    }
}

fn refusal(path: &Path) -> impl Fn(anyhow::Error) -> Error {
    |fault| Error::Recording { path: path.into(), fault: format!("{fault:#}") }
}

fn checksum(data: &[u8]) -> String {
    format!("{:x}", Sha512::digest(data))
}

/// The metadata of a pair of files, and where it says that the dataset is.
fn read_metadata(path: &Path) -> Result<(Value, PathBuf)> {
    let metadata = parse(&files::read(&Part::Metadata.beside(path), MOST_METADATA)?)?;
    let dataset = match field(&metadata["global"], "core:dataset", Value::as_str)? {
        Some(name) if Path::new(name).file_name() == Some(name.as_ref()) => {
            path.with_file_name(name)
        }
        Some(name) => bail!("core:dataset is {name:?}; it must name no folder"),
        None => Part::Dataset.beside(path),
    };
    Ok((metadata, dataset))
}

fn read_pair(path: &Path) -> Result<Recording> {
    let (metadata, dataset) = read_metadata(path)?;
    decode(&metadata, &files::read(&dataset, MOST_DATA)?)
}

fn read_archive(path: &Path) -> Result<Recording> {
    let (mut metadata, mut data) = (None, None);
    for entry in tar::Archive::new(File::open(path)?).entries()? {
        let entry =
            entry.ok().context("it is no whole tar archive; unpack it if it is compressed")?;
        let name = entry.path()?.into_owned();
        // macOS adds a hidden companion of each file.
        let is_hidden =
            name.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
        let (place, most) = match Part::of(&name).filter(|_| !is_hidden) {
            Some(Part::Metadata) => (&mut metadata, MOST_METADATA),
            Some(Part::Dataset) => (&mut data, MOST_DATA),
            _ => continue,
        };
        ensure!(place.is_none(), "it holds several recordings; unpack it, and name one");
        *place = Some(read_all(entry.size(), entry, most)?);
    }
    let (metadata, data) =
        metadata.zip(data).context("it lacks a .sigmf-meta or a .sigmf-data file")?;
    decode(&parse(&metadata)?, &data)
}

fn parse(bytes: &[u8]) -> Result<Value> {
    let text =
        cyclane_import::text::decode(bytes).map_err(|error| anyhow!("in its metadata, {error}"))?;
    serde_json::from_str(&text).context("its metadata is no JSON")
}

/// The value of `key`, if it is there, which must be of the type that `convert` takes.
fn field<'a, T>(
    object: &'a Value,
    key: &str,
    convert: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>> {
    let value = Some(&object[key]).filter(|value| !value.is_null());
    let checked = |value| convert(value).with_context(|| format!("{key} cannot be {value}"));
    value.map(checked).transpose()
}

/// A count, which some programs write as `2.0`.
fn count(value: &Value) -> Option<usize> {
    value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|n| n as usize)
}

fn decode(metadata: &Value, data: &[u8]) -> Result<Recording> {
    let global = &metadata["global"];
    let name = field(global, "core:datatype", Value::as_str)?.context("it has no core:datatype")?;
    let datatype = Datatype::parse(name).with_context(|| {
        format!("core:datatype is {name:?}, and none such as cf32_le or ci16_le")
    })?;
    let channels = field(global, "core:num_channels", count)?.unwrap_or(1);
    check_range("core:num_channels", channels, 1..=MAX_ANTENNAS)?;
    let expected = field(global, "core:sha512", Value::as_str)?;
    if expected.is_some_and(|expected| !expected.eq_ignore_ascii_case(&checksum(data))) {
        bail!("its data does not match core:sha512; it is damaged, or was changed");
    }

    let captures = field(metadata, "captures", Value::as_array)?.map_or(&[][..], Vec::as_slice);
    let frame = channels * datatype.dtype.size();
    let runs = sample_bytes(global, captures, frame, data.len())?;
    let length: usize = runs.iter().map(|run| run.len() / frame).sum();
    let is_small = length * channels <= MAX_ELEMENTS;
    ensure!(is_small, "it has more than the limit of {MAX_ELEMENTS} samples in all");
    let mut samples = Array2::zeros((channels, length));
    let values = runs.into_iter().flat_map(|run| datatype.dtype.decode(&data[run]));
    for (sample, value) in samples.view_mut().reversed_axes().into_iter().zip(values) {
        *sample = (value - datatype.middle) / datatype.full_scale;
    }
    Ok(Recording {
        samples,
        sample_rate: field(global, "core:sample_rate", Value::as_f64)?,
        frequency: field(&metadata["captures"][0], "core:frequency", Value::as_f64)?,
        description: field(global, "core:description", Value::as_str)?.map(String::from),
    })
}

/// The parts of a dataset of `size` bytes that hold samples, each a whole number of `frame` bytes.
fn sample_bytes(
    global: &Value,
    captures: &[Value],
    frame: usize,
    size: usize,
) -> Result<Vec<Range<usize>>> {
    let (mut runs, mut start, mut headers) = (Vec::new(), 0, 0_usize);
    for capture in captures {
        let header = field(capture, "core:header_bytes", count)?.unwrap_or(0);
        if header > 0 {
            let sample = field(capture, "core:sample_start", count)?.unwrap_or(0);
            let end = sample.saturating_mul(frame).saturating_add(headers);
            runs.push(start..end);
            (start, headers) = (end.saturating_add(header), headers.saturating_add(header));
        }
    }
    let end = size.saturating_sub(field(global, "core:trailing_bytes", count)?.unwrap_or(0));
    runs.push(start..end);
    if runs.iter().any(|run| run.start > run.end) {
        bail!("its captures are out of order, or reach past the end of its data");
    }
    if (end - start) % frame != 0 {
        bail!(
            "its data ends within a sample of {frame} bytes; it is cut short, or core:datatype or \
             core:num_channels is wrong"
        );
    }
    Ok(runs)
}

/// How samples are stored.
struct Datatype {
    dtype: Dtype,
    /// What stands for zero.
    middle: Complex64,
    /// What stands for one, above that.
    full_scale: f64,
}

impl Datatype {
    /// Parses a name such as `cf32_le`.
    fn parse(name: &str) -> Option<Self> {
        let (kind, order) = name.split_once('_').unwrap_or((name, ""));
        let (field, number) = kind.split_at_checked(1)?;
        let (class, bits) = number.split_at_checked(1)?;
        let bits: u8 = bits.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;
        let order = match (order, bits) {
            ("le", _) | ("", 8) => '<',
            ("be", _) => '>',
            _ => return None,
        };
        let part = Dtype::parse(&format!("{order}{class}{}", bits / 8)).filter(|_| class != "c")?;
        let (dtype, parts) = match field {
            "r" => (part, Complex64::ONE),
            "c" => (part.paired(), Complex64::new(1.0, 1.0)),
            _ => return None,
        };
        let full_scale = if class == "f" { 1.0 } else { 2.0_f64.powi(i32::from(bits) - 1) };
        let middle = if class == "u" { full_scale * parts } else { Complex64::ZERO };
        Some(Self { dtype, middle, full_scale })
    }
}
