//! Pipelines that balance their own latencies.

use super::bundle::{AnyBundle, Bundle, rebuild, signals};
use super::context::{Context, PipelineState, with};
use super::operand::Hardware;
use super::refuse::refuse_at;
use super::signal::{PipelineId, ScopeId, Signal, Timing};
use crate::error::Site;
use crate::netlist::Op;

/// A pipeline with one valid bit and one enable.
///
/// A value that has [entered](Self::enter) knows its stage. When two meet, in an operator, a `mux`,
/// a memory or a module, the earlier is delayed to match the later, and the delays of one value are
/// shared. Constants and [settings](Staged::setting) join any stage. A plain signal, or a value of
/// another pipeline, is an error there.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("multiply_add", || {
///     let pipeline = Pipeline::new(input("valid", bit()), input("enable", bit()));
///     let [a, b, c] = pipeline.enter(input("x", [unsigned(16); 3]));
///     let sum = ((a * b).reg() + c).reg(); // `c` is delayed to meet the product
///     assert_eq!(sum.stage(), Some(2));
///     let (valid, sum) = pipeline.leave(sum);
///     output("sum_valid", valid);
///     output("sum", sum);
/// })?;
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    id: PipelineId,
    valid: Signal,
}

impl Pipeline {
    /// A pipeline in the present domain. An item enters in each cycle in which `valid` and `enable`
    /// are 1, and every register holds while `enable` is 0. A reset clears the valid bits alone.
    #[track_caller]
    pub fn new(
        valid: impl Hardware<Value = Signal>,
        enable: impl Hardware<Value = Signal>,
    ) -> Self {
        let (valid, enable) = (valid.value_of(), enable.value_of());
        with(|context, site| {
            for (role, signal) in [("a pipeline's valid", valid), ("a pipeline's enable", enable)] {
                context.require_bit(role, signal, site);
                context.plain_node(role, signal, site);
            }
            let id = PipelineId(context.pipelines.len());
            let owner = context.scope().id;
            // With a constant valid bit there are no stale items for a reset to discard.
            let is_constant = valid.value().is_some();
            let domain = if is_constant { context.domain.reset_optional() } else { context.domain };
            context.pipelines.push(PipelineState { owner, domain, enable });
            // A node of its own, so that the same signal can also enter as data.
            let source = Op::Alias(context.node(valid, site));
            let valid =
                context.add(source, valid.shape, Timing::Staged { pipeline: id, stage: 0 }, site);
            context.scope().valids.insert(id, valid);
            Self { id, valid }
        })
    }

    /// A pipeline that takes an item in every cycle, and never stalls.
    #[track_caller]
    pub fn free_running() -> Self {
        Self::new(Signal::from(true), Signal::from(true))
    }

    /// Puts plain signals into stage 0.
    #[track_caller]
    pub fn enter<H: Hardware>(&self, value: H) -> H::Value {
        enter(self.id, 0, &value.value_of())
    }

    /// The valid bit and `value` as plain signals, at the latest stage within `value`.
    #[track_caller]
    pub fn leave<T: Bundle>(&self, value: T) -> (Signal, T) {
        (self.valid, value).aligned().plain()
    }
}

/// What a pipelined bundle can do. See [`Pipeline`].
pub trait Staged: Bundle {
    /// The value one stage later: all its signals aligned, and then registered. Constants and
    /// settings stay as they are.
    #[track_caller]
    #[must_use]
    fn reg(&self) -> Self {
        rebuild(self, registered(self))
    }

    /// The latest stage among its signals, if any is pipelined.
    #[track_caller]
    fn stage(&self) -> Option<usize> {
        latest_stage(self)
    }

    /// The value delayed until `stage`, which it must not have passed.
    #[track_caller]
    #[must_use]
    fn at_stage(&self, stage: usize) -> Self {
        rebuild(self, delayed_until(self, stage))
    }

    /// The value delayed until `latency` stages before `other`, if it is not past that already. What
    /// takes that long to compute from it is then ready just in time, and needs no wide delay.
    #[track_caller]
    #[must_use]
    fn ahead_of(&self, other: &impl Bundle, latency: usize) -> Self {
        let due = other.stage().and_then(|stage| stage.checked_sub(latency));
        self.at_stage(due.max(self.stage()).unwrap_or(0))
    }

    /// The value with all its signals at the stage of the latest.
    #[track_caller]
    #[must_use]
    fn aligned(&self) -> Self {
        rebuild(self, align(self))
    }

    /// Whether the value's stage holds an item.
    #[track_caller]
    fn valid(&self) -> Signal {
        valid_of(self)
    }

    /// A plain signal: whether an item leaves the value's stage at the coming edge. State that
    /// follows the items changes under this.
    #[track_caller]
    fn fire(&self) -> Signal {
        fire_of(self)
    }

    /// Puts the plain `other` into the value's pipeline and stage, without a register. With
    /// [`plain`](Self::plain), this is how feedback and deliberate offsets between stages are written.
    #[track_caller]
    fn alongside<H: Hardware>(&self, other: H) -> H::Value {
        let (pipeline, stage) = position(self);
        enter(pipeline, stage, &other.value_of())
    }

    /// The same wires as plain signals, outside any pipeline. No register is added.
    #[track_caller]
    #[must_use]
    fn plain(&self) -> Self {
        rebuild(self, retimed(self, Timing::Plain))
    }

    /// The same wires as a setting: a value that joins any stage undelayed, because it does not
    /// change while items are in flight.
    #[track_caller]
    #[must_use]
    fn setting(&self) -> Self {
        rebuild(self, retimed(self, Timing::Static))
    }
}

impl<T: Bundle> Staged for T {}

// The bodies of those methods take `&dyn AnyBundle`, so that they are compiled only once.

/// The pipeline of `value`, and its latest stage.
#[track_caller]
fn position(value: &dyn AnyBundle) -> (PipelineId, usize) {
    let mut signals = signals(value);
    with(|context, site| match context.align(&mut signals, site) {
        Timing::Staged { pipeline, stage } => (pipeline, stage),
        _ => {
            let name =
                signals.first().map_or("this".to_owned(), |&signal| context.describe(signal));
            refuse_at(site, format!("{name} is in no pipeline; `enter` one first"))
        }
    })
}

#[track_caller]
fn enter<T: Bundle>(pipeline: PipelineId, stage: usize, value: &T) -> T {
    rebuild(value, entered(pipeline, stage, value))
}

#[track_caller]
fn entered(pipeline: PipelineId, stage: usize, value: &dyn AnyBundle) -> Vec<Signal> {
    each(signals(value), |context, signal, site| {
        let node = context.plain_node("what enters a pipeline", signal, site);
        Signal::new(context.scope().id, node, signal.shape, Timing::Staged { pipeline, stage })
    })
}

#[track_caller]
fn latest_stage(value: &dyn AnyBundle) -> Option<usize> {
    signals(value).iter().filter_map(|signal| signal.timing.stage()).max()
}

#[track_caller]
fn align(value: &dyn AnyBundle) -> Vec<Signal> {
    let mut signals = signals(value);
    with(|context, site| context.align(&mut signals, site));
    signals
}

#[track_caller]
fn registered(value: &dyn AnyBundle) -> Vec<Signal> {
    each(align(value), |context, signal, site| {
        context.require_staged(signal, site);
        let Some(stage) = signal.timing.stage() else { return signal };
        let delayed = context.delay(signal, stage + 1, site);
        context.scope().pipeline_registers.get_mut(&delayed.node).expect("just delayed").explicit =
            true;
        delayed
    })
}

#[track_caller]
fn delayed_until(value: &dyn AnyBundle, stage: usize) -> Vec<Signal> {
    each(signals(value), |context, signal, site| {
        context.require_staged(signal, site);
        if let Some(own) = signal.timing.stage().filter(|&own| own > stage) {
            let name = context.describe(signal);
            refuse_at(site, format!("{name} is at stage {own}, too late for stage {stage}"));
        }
        context.delay(signal, stage, site)
    })
}

#[track_caller]
fn valid_of(value: &dyn AnyBundle) -> Signal {
    let (pipeline, stage) = position(value);
    with(|context, site| context.valid_at(pipeline, stage, site))
}

#[track_caller]
fn fire_of(value: &dyn AnyBundle) -> Signal {
    let (valid, (pipeline, _)) = (valid_of(value).plain(), position(value));
    match with(|context, site| context.enable_of(pipeline, site).map(|node| context.signal(node))) {
        Some(enable) => valid & enable,
        None => valid,
    }
}

#[track_caller]
fn retimed(value: &dyn AnyBundle, timing: Timing) -> Vec<Signal> {
    each(signals(value), |_, signal, _| match signal.scope {
        ScopeId::CONSTANTS => signal,
        _ => Signal { timing, ..signal },
    })
}

#[track_caller]
fn each(
    signals: Vec<Signal>,
    mut change: impl FnMut(&mut Context, Signal, Site) -> Signal,
) -> Vec<Signal> {
    with(|context, site| signals.into_iter().map(|signal| change(context, signal, site)).collect())
}
