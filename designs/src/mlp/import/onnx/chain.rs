//! The model so far, to whose end each node adds.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array1, ArrayViewD, Axis, aview1};

use super::constant::Constant;
use super::proto::{Port, element};
use crate::mlp::import::fold::{Affine, Column, Stack};
use crate::mlp::network::check_width;
use crate::mlp::{Activation, Model, Postprocess};

/// The data at one point of the graph.
#[derive(Clone)]
pub struct Rows {
    /// The layers, activations and steps of the post-processing that it has passed.
    changes: usize,
    /// What has been done to its columns since. The graph may branch over this.
    pending: Rc<Affine>,
    element: i32,
    /// The number of its axes, if that is known.
    rank: Option<usize>,
    /// Whether the last axis is known to hold a whole row.
    is_flat: bool,
    /// The shape of one row, with a 1 for the batch, while it is the one that the input declares.
    axes: Option<Vec<usize>>,
}

impl Rows {
    pub fn flattened(&self, axis: i64) -> Self {
        self.laid_out(Some(2), axis == 1 || self.is_last(axis))
    }

    /// The same values, in an unknown shape.
    pub fn reshaped(&self) -> Self {
        self.laid_out(None, false)
    }

    pub fn holds_floats(&self) -> bool {
        [element::F16, element::BF16, element::F32, element::F64].contains(&self.element)
    }

    fn laid_out(&self, rank: Option<usize>, is_flat: bool) -> Self {
        Self { rank, is_flat, axes: None, ..self.clone() }
    }

    fn with(&self, pending: Affine) -> Self {
        Self { pending: pending.into(), ..self.clone() }
    }

    /// Whether `axis` runs along a whole row.
    fn is_last(&self, axis: i64) -> bool {
        self.is_flat && (axis == -1 || axis == self.rank.unwrap_or(2) as i64 - 1)
    }
}

pub struct Chain {
    stack: Stack,
    postprocess: Postprocess,
    changes: usize,
    /// The rows that the network gives, once the post-processing or an output has taken them.
    end: Option<Rows>,
    /// The rows that the graph declares, or 0 for any number.
    batch: i64,
    takes_doubles: bool,
    names: Vec<String>,
}

impl Chain {
    /// No layers yet, and the rows of each of `inputs`. Several lie side by side in a row.
    pub fn new(inputs: &[&Port]) -> Result<(Self, Vec<Rows>)> {
        let (mut all, mut total, mut batch) = (Vec::new(), None, 1);
        for input in inputs {
            let tensor = input.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
            let dims = tensor.and_then(|tensor| tensor.shape.as_ref()).map(|shape| &shape.dims[..]);
            batch = dims.filter(|dims| dims.len() > 1).map_or(1, |dims| dims[0].size);
            let axes = dims.and_then(|dims| {
                let of_row = if dims.len() > 1 { &dims[1..] } else { dims };
                let sizes = of_row.iter().map(|dim| dim.size.try_into().ok().filter(|&n| n > 0));
                [Some(1)].into_iter().chain(sizes).collect::<Option<Vec<usize>>>()
            });
            let mut pending = Affine::identity();
            if let Some(axes) = &axes {
                let first: usize = total.unwrap_or(0);
                let end = axes.iter().copied().fold(1, usize::saturating_mul).saturating_add(first);
                total = check_width(end).map(|()| Some(end))?;
                if inputs.len() > 1 {
                    let column = |source| Column { source, factor: 1.0, term: 0.0 };
                    pending = Affine::of(&Vec::from_iter((first..end).map(column)))?;
                }
            } else if inputs.len() > 1 {
                bail!("the model has several inputs, and {:?} has no fixed size", input.name);
            }
            let (element, rank) = (tensor.map_or(0, |tensor| tensor.element), dims.map(<[_]>::len));
            let is_flat = rank.is_none_or(|rank| rank <= 2);
            all.push(Rows { changes: 0, pending: pending.into(), element, rank, is_flat, axes });
        }
        let names = inputs.iter().filter(|_| inputs.len() > 1 && total == Some(inputs.len()));
        let chain = Self {
            stack: Stack::new(total),
            postprocess: Postprocess::default(),
            changes: 0,
            end: None,
            batch,
            takes_doubles: all.iter().any(|rows| rows.element == element::F64),
            names: names.map(|input| input.name.clone()).collect(),
        };
        Ok((chain, all))
    }

    pub fn cast(&mut self, rows: &Rows, to: i64) -> Result<Rows> {
        match i32::try_from(to) {
            Ok(to) if [element::F32, element::F64, rows.element].contains(&to) => {
                let is_input = rows.changes == 0 && rows.pending.is_identity();
                self.takes_doubles &= !(is_input && to == element::F32);
                Ok(Rows { element: to, ..rows.clone() })
            }
            _ => bail!("a cast to ONNX's element type {to} would change values"),
        }
    }

    /// The values in a row, if that is known.
    pub fn width(&self, rows: &Rows) -> Option<usize> {
        self.stack.width(&rows.pending)
    }

    /// Begins a layer, with `weights` of neurons × inputs.
    pub fn multiply(&mut self, rows: &Rows, weights: ArrayViewD<f64>) -> Result<Rows> {
        let weights = weights.into_dimensionality().ok().context("the weights are no matrix")?;
        self.check_open(rows)?;
        self.stack.multiply(&rows.pending, weights)?;
        Ok(self.change(&rows.laid_out(rows.rank, true)))
    }

    pub fn activate(&mut self, rows: &Rows, activation: Activation) -> Result<Rows> {
        self.check_open(rows)?;
        self.stack.activate(&rows.pending, activation)?;
        Ok(self.change(rows))
    }

    /// Each limit is a ReLU of the distance from it. Exporters write no limit as the largest float.
    pub fn clip(&mut self, rows: &Rows, least: Option<f64>, most: Option<f64>) -> Result<Rows> {
        let mut rows = rows.clone();
        for (limit, side) in [(least, 1.0), (most, -1.0)] {
            if let Some(limit) = limit.filter(|limit| limit.abs() < f64::from(f32::MAX)) {
                let distance = rows.pending.plus(aview1(&[-limit])).times(aview1(&[side]))?;
                let inside = self.activate(&rows.with(distance), Activation::Relu)?;
                rows = inside.with(inside.pending.times(aview1(&[side]))?.plus(aview1(&[limit])));
            }
        }
        Ok(rows)
    }

    pub fn times(&self, rows: &Rows, factors: ArrayViewD<f64>) -> Result<Rows> {
        Ok(rows.with(rows.pending.times(self.along(rows, factors)?.view())?))
    }

    pub fn plus(&self, rows: &Rows, terms: ArrayViewD<f64>) -> Result<Rows> {
        Ok(rows.with(rows.pending.plus(self.along(rows, terms)?.view())))
    }

    /// A batch normalisation, whose `parameters` have a number for each place of the second axis.
    pub fn normalize(
        &self,
        rows: &Rows,
        parameters: [ArrayViewD<f64>; 4],
        epsilon: f32,
    ) -> Result<Rows> {
        let channels = parameters[0].len();
        if parameters.iter().any(|own| own.shape() != [channels]) {
            bail!("the gains, biases, means and variances differ in their shapes");
        }
        let is_whole_row = self.width(rows) == Some(channels);
        let flat = rows.laid_out(Some(2), true);
        let further = rows.rank.filter(|_| !is_whole_row).unwrap_or(2).saturating_sub(2);
        let [gains, biases, means, variances] = parameters.map(|own| {
            let own = (0..further).fold(own, |own, _| own.insert_axis(Axis(1)));
            self.along(if is_whole_row { &flat } else { rows }, own)
        });
        let parameters = [gains?, biases?, means?, variances?];
        Ok(rows.with(rows.pending.normalized(&parameters, epsilon.into())?))
    }

    /// The columns at `places`, which count from the end if they are negative.
    pub fn pick(&self, rows: &Rows, places: ArrayViewD<f64>, axis: i64) -> Result<Rows> {
        let all = self.columns(rows, axis)?;
        let column = |&place: &f64| {
            let at = if place < 0.0 { place + all.len() as f64 } else { place };
            let column = all.get(at as usize).copied().filter(|_| at >= 0.0);
            column.with_context(|| format!("there is no column {place} among {}", all.len()))
        };
        let picked = places.iter().map(column).collect::<Result<Vec<_>, _>>()?;
        Ok(rows.with(Affine::of(&picked)?).laid_out(rows.rank, true))
    }

    /// The columns of all `parts`, side by side.
    pub fn join(&self, parts: &[&Rows], axis: i64) -> Result<Rows> {
        let mut columns = Vec::new();
        for part in parts {
            columns.extend(self.columns(part, axis)?);
            check_width(columns.len())?;
        }
        Ok(parts[0].with(Affine::of(&columns)?).laid_out(parts[0].rank, true))
    }

    pub fn reshape(&self, rows: &Rows, shape: ArrayViewD<f64>) -> Rows {
        let is_flat = match Vec::from_iter(shape.iter().map(|&size| size as i64))[..] {
            [first, -1] => [0, 1, self.batch].contains(&first),
            [.., last] => self.width(rows) == usize::try_from(last).ok(),
            [] => false,
        };
        rows.laid_out(Some(shape.len()), is_flat)
    }

    pub fn softmax(&mut self, rows: &Rows, axis: i64) -> Result<Rows> {
        self.end_along(rows, axis)?;
        let Postprocess { softmax, complement, multilabel, .. } = self.postprocess;
        check_place(!(softmax || complement || multilabel))?;
        self.postprocess.softmax = true;
        Ok(self.change(rows))
    }

    /// The logarithm of a Softmax.
    pub fn logarithm(&mut self, rows: &Rows) -> Result<Rows> {
        self.conclude(rows)?;
        check_place(
            self.postprocess.softmax && !self.postprocess.logarithm && rows.changes == self.changes,
        )?;
        self.postprocess.logarithm = true;
        Ok(self.change(rows))
    }

    /// A Softmax keeps the order of its inputs, so either side of one will do.
    pub fn argmax(&mut self, rows: &Rows, axis: i64) -> Result<()> {
        self.end_along(rows, axis)?;
        check_place(!(self.postprocess.argmax || self.postprocess.multilabel))?;
        self.postprocess.argmax = true;
        Ok(())
    }

    pub fn threshold(&mut self, rows: &Rows) -> Result<()> {
        self.conclude(rows)?;
        check_place(!self.postprocess.has_classes())?;
        self.postprocess.multilabel = true;
        Ok(())
    }

    pub fn look_up(&mut self, labels: &Constant) -> Result<()> {
        let labels = match labels {
            Constant::Numbers(numbers) => numbers.iter().map(f64::to_string).collect(),
            Constant::Strings(names) => names.clone(),
        };
        let outputs = self.stack.width(&Affine::identity());
        let classes = if self.postprocess.complement { Some(2) } else { outputs };
        let is_due = self.postprocess.argmax && self.postprocess.labels.is_none();
        ensure!(is_due && Some(labels.len()) == classes, "there is not one label for each class");
        self.postprocess.labels = Some(labels);
        Ok(())
    }

    /// Ends the network with `rows`. If it has ended, they must be its outputs or the post-processing's.
    pub fn conclude(&mut self, rows: &Rows) -> Result<()> {
        ensure!(!self.stack.is_empty(), "the model has no dense layer: no Gemm or MatMul");
        match &self.end {
            Some(end) if (end.changes, &end.pending) == (rows.changes, &rows.pending) => {}
            Some(end) if rows.changes > end.changes && rows.pending.is_identity() => {}
            None if rows.changes == self.changes => {
                let (p, one_minus_p) = ((1.0, 0.0), (-1.0, 1.0));
                let columns = self.stack.columns(&rows.pending)?;
                self.postprocess.complement = self.stack.width(&Affine::identity()) == Some(1)
                    && columns.iter().map(|own| (own.factor, own.term)).eq([one_minus_p, p]);
                if !self.postprocess.complement {
                    self.stack.settle(&rows.pending)?;
                }
                self.end = Some(rows.clone());
            }
            _ => bail!(
                "the value is not that of the last layer, or of a step of the post-processing"
            ),
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Model> {
        let Self { stack, postprocess, takes_doubles, names, .. } = self;
        ensure!(self.end.is_some(), "the model has no output");
        Ok(Model { postprocess, takes_doubles, names, ..stack.finish()? })
    }

    /// A `constant` that is broadcast against `rows`, as one number for all columns or one for each.
    fn along(&self, rows: &Rows, constant: ArrayViewD<f64>) -> Result<Array1<f64>> {
        self.check_newest(rows)?;
        let count = constant.len();
        let fits = match self.width(rows) {
            // After a Reshape to sizes from run time, a constant as long as a row shows the last axis.
            Some(width) => width == count && (rows.is_flat || rows.rank.is_none()),
            None => count > 0 && rows.is_flat,
        };
        let is_row = fits && constant.shape().last() == Some(&count);
        match rows.axes.as_ref().and_then(|axes| constant.broadcast(&axes[..])) {
            _ if count == 1 || is_row => Ok(constant.iter().copied().collect()),
            Some(spread) => Ok(spread.iter().copied().collect()),
            None => bail!(
                "a constant of the shape {:?} has neither one value nor one for each column",
                constant.shape()
            ),
        }
    }

    fn columns(&self, rows: &Rows, axis: i64) -> Result<Vec<Column>> {
        self.check_open(rows)?;
        ensure!(rows.is_last(axis), "the axis {axis} is not that of a row's values");
        self.stack.columns(&rows.pending)
    }

    /// Ends the network for a step of the post-processing that works along `axis`.
    fn end_along(&mut self, rows: &Rows, axis: i64) -> Result<()> {
        ensure!(rows.is_last(axis), "the axis {axis} is not that of the last layer's outputs");
        self.conclude(rows)
    }

    /// Refuses `rows` that the network cannot go on from.
    fn check_open(&self, rows: &Rows) -> Result<()> {
        if let Some(step) = self.postprocess.steps().first() {
            bail!("a layer follows {step}, which is only supported at the end of a model");
        }
        self.check_newest(rows)
    }

    fn check_newest(&self, rows: &Rows) -> Result<()> {
        if rows.changes != self.changes {
            bail!("the graph branches; the layers must form one plain chain");
        }
        Ok(())
    }

    /// What a layer, an activation or a step of the post-processing makes of `rows`.
    fn change(&mut self, rows: &Rows) -> Rows {
        self.changes += 1;
        Rows { changes: self.changes, ..rows.with(Affine::identity()) }
    }
}

fn check_place(is_right: bool) -> Result<()> {
    ensure!(is_right, "the place is wrong: this is only supported once, after the last layer");
    Ok(())
}
