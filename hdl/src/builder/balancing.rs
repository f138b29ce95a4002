//! Latency balancing: the registers that delay pipelined values until they meet.

use super::context::{Context, PipelineState};
use super::refuse::refuse_at;
use super::scope::{InputDriver, PipelineRegister, Scope};
use super::signal::{PipelineId, Signal, Timing};
use crate::error::Site;
use crate::limits;
use crate::netlist::{NodeId, Op, Shape, Statement};

impl Context {
    /// Adds the node that `op` makes of `operands`, once they are at one stage.
    pub(crate) fn add_aligned<const N: usize>(
        &mut self,
        mut operands: [Signal; N],
        shape: Shape,
        site: Site,
        op: impl FnOnce([NodeId; N]) -> Op,
    ) -> Signal {
        let timing = self.align(&mut operands, site);
        let nodes = operands.map(|operand| self.node(operand, site));
        self.add(op(nodes), shape, timing, site)
    }

    /// Delays `signals` until all are at one stage, and returns the timing that they then share.
    pub(crate) fn align(&mut self, signals: &mut [Signal], site: Site) -> Timing {
        let staged = signals.iter().filter(|signal| signal.timing.stage().is_some());
        let Some(&latest) = staged.max_by_key(|signal| signal.timing.stage()) else {
            let plain = signals.iter().any(|signal| signal.timing == Timing::Plain);
            return if plain { Timing::Plain } else { Timing::Static };
        };
        let Timing::Staged { pipeline, stage } = latest.timing else { unreachable!("filtered") };
        for signal in signals {
            let problem = match signal.timing {
                Timing::Plain => "is a plain signal; `enter` it, or mark it as a `setting`",
                Timing::Staged { pipeline: other, .. } if other != pipeline => {
                    "is in another pipeline; `leave` that one, and `enter` this"
                }
                _ => {
                    *signal = self.delay(*signal, stage, site);
                    continue;
                }
            };
            let (staged, other) = (self.describe(latest), self.describe(*signal));
            refuse_at(
                site,
                format!("{staged} is at stage {stage} of a pipeline, but {other} {problem}"),
            );
        }
        latest.timing
    }

    /// `signal` at stage `until`, if it is pipelined and earlier.
    pub(crate) fn delay(&mut self, mut signal: Signal, until: usize, site: Site) -> Signal {
        if until > limits::STAGES {
            refuse_at(
                site,
                format!("a pipeline has at most {} stages, not {until}", limits::STAGES),
            );
        }
        while let Timing::Staged { pipeline, stage } = signal.timing
            && stage < until
        {
            let source = self.node(signal, site);
            let node = match self.scope().delayed.get(&(source, pipeline, stage)) {
                Some(&node) => node,
                None => self.pipeline_register(signal, pipeline, stage, site),
            };
            signal =
                Signal { node, timing: Timing::Staged { pipeline, stage: stage + 1 }, ..signal };
        }
        signal
    }

    fn pipeline_register(
        &mut self,
        signal: Signal,
        pipeline: PipelineId,
        stage: usize,
        site: Site,
    ) -> NodeId {
        let source = signal.node;
        let scope = self.scope();
        let is_valid = scope.valids.get(&pipeline).is_some_and(|valid| valid.node == source)
            || scope.pipeline_registers.get(&source).is_some_and(|delay| delay.is_valid);
        let enable = self.enable_of(pipeline, site);
        let node = self
            .register(
                self.pipeline(pipeline).domain,
                Signal::from_fn(signal.shape, |_| false),
                is_valid,
                site,
            )
            .node;
        let register = self.register_mut(node);
        (register.next, register.enable) = (vec![Statement::Assign(source)], enable);
        let scope = self.scope();
        scope.module[node].meaning = scope.module[source].meaning.clone();
        scope.delayed.insert((source, pipeline, stage), node);
        scope
            .pipeline_registers
            .insert(node, PipelineRegister { source, stage: stage + 1, explicit: false, is_valid });
        node
    }

    pub(crate) fn pipeline(&self, id: PipelineId) -> PipelineState {
        self.pipelines[id.0]
    }

    /// The enable of `pipeline` in the present module, unless it is always 1.
    pub(crate) fn enable_of(&mut self, pipeline: PipelineId, site: Site) -> Option<NodeId> {
        let enable = self.pipeline(pipeline).enable;
        if enable.is_ones() {
            return None;
        }
        let enable = self.inherit(enable, "ce", site);
        Some(self.node(enable, site))
    }

    /// The valid bit of `pipeline` at `stage` of the present module.
    pub(crate) fn valid_at(&mut self, pipeline: PipelineId, stage: usize, site: Site) -> Signal {
        let scope = self.scope();
        let valid = scope.valids.get(&pipeline).copied().unwrap_or_else(|| {
            let like = Signal { timing: Timing::Staged { pipeline, stage: 0 }, ..false.into() };
            scope.add_implicit_input("valid", like, InputDriver::Valid(pipeline), site)
        });
        scope.valids.insert(pipeline, valid);
        self.delay(valid, stage, site)
    }

    pub(crate) fn require_staged(&self, signal: Signal, site: Site) {
        if signal.timing == Timing::Plain {
            let name = self.describe(signal);
            refuse_at(site, format!("{name} is in no pipeline; `enter` one, or use a `Reg`"));
        }
    }
}

impl Scope {
    /// Retiming: moves each pipelined input to the stage that first needs it. The parent then holds
    /// those registers, and can share them with delays that it has already.
    ///
    /// Only registers that balancing added are moved, and only while nothing else reads the stage
    /// before them. Every port keeps its timing relative to the others.
    pub(crate) fn retime_inputs(&mut self, uses: &[usize]) {
        for index in 0..self.inputs.len() {
            while let Signal { node, timing: Timing::Staged { pipeline, stage }, .. } =
                self.inputs[index].signal
                && let Some(&next) = self.delayed.get(&(node, pipeline, stage))
                && !self.pipeline_registers[&next].explicit
                && uses[node.index()] == 1
                && uses[next.index()] > 0
            {
                self.pipeline_registers.remove(&next);
                self.module[next].op = Op::Input(index);
                self.module[next].name = Some(self.inputs[index].name.clone());
                let signal = &mut self.inputs[index].signal;
                (signal.node, signal.timing) =
                    (next, Timing::Staged { pipeline, stage: stage + 1 });
            }
        }
    }
}
