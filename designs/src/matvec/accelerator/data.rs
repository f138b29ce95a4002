//! The flags that make a workload: from a seed, or from users' files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cyclane_accel::data::npy::Reader;
use cyclane_accel::data::read_file;
use cyclane_accel::flags::within;
use cyclane_accel::report::count;
use ndarray::{Array, Array1, Array4, Dimension, Ix4};

use crate::matvec::dofmaps::Dofmaps;
use crate::matvec::error::Error;
use crate::matvec::mesh::Mesh;
use crate::matvec::shape::{Form, Shape};
use crate::matvec::workload::Workload;

const PUBLISHED_MESH: usize = 12;
const MAX_TABLE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Data")]
pub struct Flags {
    /// The cubed sphere, by the cells along a panel, as 48 or C48 [default: C12]
    #[arg(long, value_name = "N", value_parser = mesh_size, conflicts_with_all = ["maps", "output_map"])]
    mesh: Option<usize>,
    /// The rows of a matrix [default: 8]
    #[arg(long, value_name = "N", conflicts_with_all = ["matrix", "maps", "output_map"])]
    rows: Option<usize>,
    /// Its columns [default: 6]
    #[arg(long, value_name = "N", conflicts_with_all = ["matrix", "maps", "output_map"])]
    columns: Option<usize>,
    /// The levels of a cell [default: 40]
    #[arg(long, value_name = "N", conflicts_with = "matrix")]
    levels: Option<usize>,
    /// Where the vectors lie [default: dense, unless there are dofmaps]
    #[arg(long, value_enum, ignore_case = true)]
    form: Option<Form>,
    /// The seed of the numbers, unless they come from files
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Your matrices: cells × levels × columns × rows
    #[arg(long, value_name = "FILE.npy", requires = "x")]
    matrix: Option<PathBuf>,
    /// Your vectors: cells × columns × levels, or in the mapped form the field to gather from
    #[arg(long, value_name = "FILE.npy", requires = "matrix")]
    x: Option<PathBuf>,
    /// In the mapped form, the field to add to [default: zeros]
    #[arg(long, value_name = "FILE.npy", requires = "matrix")]
    add_to: Option<PathBuf>,
    /// Your dofmaps and colours as a table, with the columns cell, colour, map1_1, …, map2_1, …
    #[arg(long, value_name = "FILE.csv", conflicts_with_all = ["output_map", "input_map"])]
    maps: Option<PathBuf>,
    /// Your dofmap of the field to add to: integers, cells × rows
    #[arg(long, value_name = "FILE.npy", requires = "input_map")]
    output_map: Option<PathBuf>,
    /// Your dofmap of the field to gather from: integers, cells × columns
    #[arg(long, value_name = "FILE.npy", requires = "output_map")]
    input_map: Option<PathBuf>,
    /// An integer for each cell, for --output-map [default: a greedy colouring]
    #[arg(long, value_name = "FILE.npy", requires = "output_map", conflicts_with = "maps")]
    colours: Option<PathBuf>,
    /// What your words and cells count from: 0 or 1 [default: 1 in a table, 0 in arrays]
    #[arg(long, value_name = "N", value_parser = within(0..=1usize))]
    count_from: Option<usize>,
}

/// What the hardware must know of a workload.
#[derive(Clone, Copy)]
pub struct WorkloadSize {
    pub cells: usize,
    pub shape: Shape,
    pub form: Form,
}

fn mesh_size(text: &str) -> Result<usize> {
    text.strip_prefix(['c', 'C']).unwrap_or(text).parse().context("write it as 48 or C48")
}

impl Flags {
    /// The workload, and what `plan` makes of its size. That comes first, as a large workload takes
    /// long to make.
    pub fn workload<T>(
        &self,
        plan: impl FnOnce(WorkloadSize) -> Result<T>,
    ) -> Result<(Workload, T)> {
        let matrix = self.matrix.as_ref().map(Reader::open).transpose().context("--matrix")?;
        let (cells, shape) = self.size(matrix.as_ref())?;
        let given = self.given_dofmaps(shape.levels)?;
        let size = match &given {
            Some(maps) => {
                WorkloadSize { cells: maps.cells(), shape: maps.shape(), form: Form::Mapped }
            }
            None => {
                shape.check(cells).map_err(name_flags)?;
                WorkloadSize { cells, shape, form: self.form.unwrap_or(Form::Dense) }
            }
        };
        ensure!(
            size.form == Form::Mapped || self.add_to.is_none(),
            "--add-to needs the mapped form; give dofmaps, or --form mapped"
        );
        let planned = plan(size)?;
        let dofmaps = match given {
            None if size.form == Form::Mapped => Some(mesh_dofmaps(cells, shape)?),
            given => given,
        };
        let workload = match (matrix.zip(self.x.as_deref()), dofmaps) {
            (Some((matrix, x)), dofmaps) => {
                self.read(matrix.floats().context("--matrix")?, x, dofmaps)?
            }
            (None, Some(dofmaps)) => Workload::seeded_fields(dofmaps, self.seed),
            (None, None) => Workload::seeded(shape, cells, self.seed).map_err(name_flags)?,
        };
        Ok((workload, planned))
    }

    /// The cells and their shape, by the flags or by the `matrix`.
    fn size(&self, matrix: Option<&Reader<Ix4>>) -> Result<(usize, Shape)> {
        let meshed = Mesh::count(self.mesh.unwrap_or(PUBLISHED_MESH))?;
        let Some((cells, levels, columns, rows)) = matrix.map(Reader::dim) else {
            let usual = Shape::PUBLISHED;
            let shape = Shape {
                rows: self.rows.unwrap_or(usual.rows),
                columns: self.columns.unwrap_or(usual.columns),
                levels: self.levels.unwrap_or(usual.levels),
            };
            shape.check(1).map_err(name_flags)?;
            return Ok((meshed, shape));
        };
        let shape = Shape { rows, columns, levels };
        shape.check(cells).context("--matrix, which is cells × levels × columns × rows")?;
        ensure!(
            self.mesh.is_none() || meshed == cells,
            "--mesh has {meshed} cells, but --matrix has {cells}; leave --mesh out"
        );
        Ok((cells, shape))
    }

    fn given_dofmaps(&self, levels: usize) -> Result<Option<Dofmaps>> {
        let has_maps = self.maps.is_some() || self.output_map.is_some();
        ensure!(
            !(has_maps && self.form == Some(Form::Dense)),
            "--form dense takes no dofmaps; leave one out"
        );
        let first = |usual| self.count_from.unwrap_or(usual);
        if let Some(path) = &self.maps {
            let read = || {
                anyhow::Ok(Dofmaps::from_csv(&read_file(path, MAX_TABLE_BYTES)?, levels, first(1))?)
            };
            let flags = || format!("--maps {}, with --count-from {}", path.display(), first(1));
            return read().map(Some).with_context(flags);
        }
        if let Some((output, input)) = self.output_map.as_ref().zip(self.input_map.as_ref()) {
            let (output, input) =
                (integers("--output-map", output)?, integers("--input-map", input)?);
            let colours = self.colours.as_ref().map(|path| integers("--colours", path));
            let colours: Option<Array1<i64>> = colours.transpose()?;
            let dofmaps =
                Dofmaps::new(output, input, colours.map(|c| c.to_vec()), levels, first(0));
            return dofmaps.map(Some).context("--output-map, --input-map, --colours");
        }
        Ok(None)
    }

    fn read(&self, matrix: Array4<f64>, x: &Path, dofmaps: Option<Dofmaps>) -> Result<Workload> {
        let Some(dofmaps) = dofmaps else {
            return Workload::dense(matrix, floats("--x", x)?).context("--x");
        };
        let input = floats("--x", x)?;
        let output = match &self.add_to {
            Some(path) => floats("--add-to", path)?,
            None => Array1::zeros(dofmaps.output_words()),
        };
        Workload::mapped(dofmaps, matrix, input, output).context("--matrix, --x, --add-to")
    }
}

fn mesh_dofmaps(cells: usize, shape: Shape) -> Result<Dofmaps> {
    let size = (cells / 6).isqrt();
    ensure!(
        6 * size * size == cells,
        "--form mapped: no cubed sphere has the {cells} cells of --matrix; give their dofmaps"
    );
    // The smallest mesh shows at once whether the shape has function spaces.
    let dofmaps = |size| Mesh::cubed_sphere(size)?.dofmaps(shape);
    dofmaps(1).and_then(|_| dofmaps(size)).map_err(name_flags)
}

fn floats<D: Dimension>(flag: &'static str, path: &Path) -> Result<Array<f64, D>> {
    Reader::open(path).and_then(Reader::floats).context(flag)
}

fn integers<D: Dimension>(flag: &'static str, path: &Path) -> Result<Array<i64, D>> {
    Reader::open(path).and_then(Reader::integers).context(flag)
}

/// Puts the flags that `error` is about before it. The command does that for a value out of range.
pub fn name_flags(error: Error) -> anyhow::Error {
    let flags = match error {
        Error::TooLarge { .. } => "--mesh, --rows, --columns, --levels",
        Error::Capacity { .. } => "--blocks, --cells-per-block",
        Error::Space(_) => "--rows, --columns",
        _ => return error.into(),
    };
    anyhow::Error::new(error).context(flags)
}

pub fn describe(workload: &Workload) -> String {
    let cells = format!("{} cells of {}", count(workload.cells() as f64), workload.shape());
    match workload.dofmaps() {
        None => format!("{cells}, dense"),
        Some(maps) => format!("{cells}, through dofmaps in {} colours", maps.colour_count()),
    }
}
