//! The choice of the cheapest hardware that gives a model's own answers.

use cyclane_accel::check_range;
use ndarray::{Array2, ArrayView2};

use super::agreement::ENOUGH_ROWS;
use super::network::check_rows;
use super::parameters::HEADROOM;
use super::scaling::Scaled;
use super::{
    Agreement, Answers, Error, Format, Model, Parameters, Plan, Scaling, Settings, reference,
};

/// Fewer samples than this are less likely to hold the extremes, and get twice the headroom.
const MANY_ROWS: usize = 100;

/// A model as the hardware runs it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deployment {
    /// The hardware, whose settings have the format.
    pub plan: Plan,
    /// The weights, which take and give scaled values.
    pub parameters: Parameters,
    /// What the host does around them.
    pub scaling: Scaling,
}

impl Deployment {
    /// `model` on `plan`, with one format for all of a layer's columns, chosen from `samples`.
    pub fn new(model: &Model, plan: Plan, samples: ArrayView2<f64>) -> Result<Self, Error> {
        check_rows(model.network.shape().inputs(), samples)?;
        Self::scaled(model, plan, samples, Scaled::Nothing, HEADROOM)
    }

    /// The formats that may be chosen from this many real `samples`, the cheapest first. Fixed
    /// point needs enough of them to show the range of each column.
    pub fn formats(samples: usize) -> &'static [Format] {
        if samples >= ENOUGH_ROWS { &[Format::Q16, Format::F32] } else { &[Format::F32] }
    }

    /// The first of `formats` that keeps the answers of `model` with a margin, on the `samples`
    /// that set its ranges and on any `other` rows. In each, the host scales no more than it must.
    /// If none has a margin, it is the closest. Also gives how close it is.
    pub fn choose(
        model: &Model,
        settings: &Settings,
        formats: &[Format],
        samples: ArrayView2<f64>,
        other: Option<ArrayView2<f64>>,
    ) -> Result<(Self, Agreement), Error> {
        check_range("the number of formats", formats.len(), 1..=usize::MAX)?;
        check_range("the number of sample rows", samples.nrows(), 1..=usize::MAX)?;
        let mut tests = Vec::new();
        for rows in [samples.view()].into_iter().chain(other.as_ref().map(|rows| rows.view())) {
            check_rows(model.network.shape().inputs(), rows)?;
            tests.push((rows, Answers::new(model, rows)));
        }
        let headroom = if samples.nrows() < MANY_ROWS { 2.0 * HEADROOM } else { HEADROOM };

        let (mut closest, mut failure) = (None::<(Self, Agreement)>, None);
        for &format in formats {
            let plan = Plan::new(model.network.shape(), &Settings { format, ..settings.clone() });
            let plan = match plan {
                Ok(plan) => plan,
                Err(error) if format == formats[0] => return Err(error),
                Err(error) => {
                    let passing = closest.filter(|(_, agreement)| agreement.holds);
                    return passing.ok_or(Error::NeedsFloat(Box::new(error)));
                }
            };
            for scaled in [Scaled::Nothing, Scaled::Inputs, Scaled::InputsAndOutputs] {
                let candidate = match Self::scaled(model, plan.clone(), samples, scaled, headroom) {
                    Ok(candidate) => candidate,
                    Err(error) => {
                        failure = Some(error);
                        continue;
                    }
                };
                let compare = |(rows, answers): &(ArrayView2<f64>, Answers)| {
                    Ok(answers.compare(candidate.outputs(rows.view())?.view()))
                };
                let parts = tests.iter().map(compare).collect::<Result<Vec<_>, Error>>()?;
                let agreement = parts.iter().copied().reduce(Agreement::and).expect("there is one");
                if parts.iter().all(Agreement::is_ample) {
                    return Ok((candidate, agreement));
                }
                if closest.as_ref().is_none_or(|(_, best)| is_clearly_closer(agreement, *best)) {
                    closest = Some((candidate, agreement));
                }
            }
        }
        closest.ok_or_else(|| failure.expect("each try gives one or the other"))
    }

    /// What the hardware and the host's scaling make of `rows`, by the bit-exact [`reference()`].
    pub fn outputs(&self, rows: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
        check_rows(self.plan.shape().inputs(), rows)?;
        let inputs = self.scaling.to_hardware(rows);
        let results = reference(&self.plan, &self.parameters, inputs.view())?.outputs;
        Ok(self.scaling.to_model(results.view()))
    }

    fn scaled(
        model: &Model,
        plan: Plan,
        samples: ArrayView2<f64>,
        scaled: Scaled,
        headroom: f64,
    ) -> Result<Self, Error> {
        let (scaling, network) = Scaling::new(model, samples, scaled)?;
        let (format, samples) = (plan.settings().format, scaling.to_hardware(samples));
        let parameters = Parameters::with_headroom(&network, format, samples.view(), headroom)?;
        parameters.check(&plan)?;
        Ok(Self { plan, parameters, scaling })
    }
}

/// Whether a dearer choice, which agrees as `new` does, gains enough over the `old` one.
fn is_clearly_closer(new: Agreement, old: Agreement) -> bool {
    (!new.holds, new.changed_classes, 2.0 * new.error)
        < (!old.holds, old.changed_classes, old.error)
}
