//! The verifier: what every pass, the scheduler and the back ends may take for granted.
//!
//! The back ends mask only the results of arithmetic. All else must already fit where it goes, so
//! most rules compare a value's type with that of its use.

use cyclane_hdl::ensure;

use crate::ir::{Ir, Memory, Op, Register, Type, Value, When, width_of};

type Verdict = Result<(), String>;

impl Ir {
    /// The first broken rule, after the name that the text form gives to what breaks it.
    pub fn verify(&self) -> Verdict {
        for value in self.values() {
            self.verify_node(value).map_err(|rule| format!("{}: {rule}", self.name(value)))?;
        }
        for (index, register) in self.registers.iter().enumerate() {
            self.verify_register(register).map_err(|rule| format!("r{index}: {rule}"))?;
        }
        let are_inputs_first = self.registers.is_sorted_by_key(|own| own.update.is_some());
        ensure!(are_inputs_first, "the inputs must come before all other registers")?;
        for (index, memory) in self.memories.iter().enumerate() {
            self.verify_memory(memory).map_err(|rule| format!("m{index}: {rule}"))?;
        }
        for value in self.signals.iter().chain(&self.alarms).chain(&self.changes) {
            ensure!(value.index() < self.nodes.len(), "a signal or an alarm is not defined")?;
        }
        for &alarm in &self.alarms {
            let is_stored = matches!(self[alarm].op, Op::Register(_) | Op::Constant(0));
            ensure!(is_stored, "the alarm {} is neither a register nor 0", self.name(alarm))?;
        }
        Ok(())
    }

    fn name(&self, value: Value) -> String {
        self.names().swap_remove(value.index())
    }

    /// Checks that `value` has no more bits than `ty`, and either its lanes or one.
    fn fits(&self, role: &str, value: Value, ty: Type) -> Verdict {
        ensure!(value.index() < self.nodes.len(), "its {role} is not defined")?;
        let own = self[value].ty();
        let fits = own.width <= ty.width && [1, ty.lanes].contains(&own.lanes);
        ensure!(fits, "its {role} {} is {own}, which does not fit {ty}", self.name(value))
    }

    fn verify_node(&self, value: Value) -> Verdict {
        let (op, ty) = (&self[value].op, self[value].ty());
        let operands = Vec::from_iter(op.operands());
        ensure!(operands.iter().all(|&own| own < value), "an operand is not defined before it")?;
        match *op {
            Op::Register(id) => ensure!(id.0 < self.registers.len(), "it is not declared")?,
            Op::Read(id, _) => {
                ensure!(id.0 < self.memories.len(), "m{} is not declared", id.0)?;
                ensure!([1, ty.lanes].contains(&self[id].lanes), "m{} has other lanes", id.0)?;
            }
            Op::Gather(ref sources) => {
                for &(source, lane) in sources.iter() {
                    ensure!(lane < self[source].lanes, "{} has no lane {lane}", self.name(source))?;
                    ensure!(!matches!(self[source].op, Op::Gather(_)), "it gathers from a gather")?;
                }
            }
            Op::Select(bit, ..) => self.fits("condition", bit, Type { width: 1, ..ty })?,
            Op::Constant(_) | Op::Unary(..) | Op::Binary(..) => {}
        }
        for &operand in operands.iter().filter(|_| !matches!(op, Op::Gather(_))) {
            self.fits("operand", operand, Type { width: 64, ..ty })?;
        }
        let inferred = self.infer(op);
        let truncates = matches!(op, Op::Unary(..) | Op::Binary(..))
            && (1..inferred.width).contains(&ty.width)
            && ty.lanes == inferred.lanes;
        ensure!(ty == inferred || truncates, "it is {ty}, but its operation gives {inferred}")?;
        ensure!(ty.width > 0 || value == Value::ZERO, "only the constant 0 may have no bits")?;
        ensure!(!self.shifts_all_out(op, ty.width), "it shifts by its width or more")
    }

    fn verify_register(&self, register: &Register) -> Verdict {
        let ty = register.ty();
        ensure!((1..=64).contains(&ty.width), "it must have 1 to 64 bits")?;
        self.fits("initial value", register.initial, ty)?;
        let lanes = match &self[register.initial].op {
            gather @ Op::Gather(_) => gather.operands().collect(),
            _ => vec![register.initial],
        };
        let is_constant = lanes.iter().all(|&lane| self.as_constant(lane).is_some());
        ensure!(is_constant, "its initial value is not constant")?;
        let Some(update) = register.update else { return Ok(()) };
        self.fits("next value", update.next, ty)?;
        self.fits("load", update.load.enable, Type { width: 1, ..ty })?;
        self.fits("loaded value", update.load.value, ty)?;
        self.verify_when(update.when, ty.lanes)
    }

    fn verify_memory(&self, memory: &Memory) -> Verdict {
        let ty = memory.ty();
        ensure!((1..=64).contains(&ty.width), "it must have 1 to 64 bits")?;
        ensure!([1, ty.lanes].contains(&memory.contents.len()), "its contents have other lanes")?;
        for words in memory.contents.iter() {
            let width = width_of(words.iter().fold(0, |all, word| all | word));
            ensure!(words.len() <= memory.depth && width <= ty.width, "its contents do not fit")?;
        }
        memory.writes.iter().try_for_each(|port| {
            self.fits("address", port.address, Type { width: 64, ..ty })?;
            self.fits("data", port.data, ty)?;
            self.fits("mask", port.mask, ty)?;
            self.verify_when(port.when, ty.lanes)
        })
    }

    fn verify_when(&self, When { edge, enable, .. }: When, lanes: usize) -> Verdict {
        self.fits("edge", edge, Type { width: 1, lanes })?;
        self.fits("enable", enable, Type { width: 1, lanes })
    }
}
