//! Test vectors: the testbench crate records them, and the export replays them in Verilog.

/// The pins of a design through a run from power-up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vectors {
    steps: Vec<(VectorStep, u32)>,
}

/// The pins just before a clock edge. Each port of the top has its own 64-bit limbs, in the
/// netlist's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorStep {
    /// What drives the design.
    pub inputs: Vec<u64>,
    /// What it gives under those inputs.
    pub outputs: Vec<u64>,
    /// For each clock, whether it changes next.
    pub toggles: Vec<bool>,
}

impl Vectors {
    /// Adds a [step](VectorStep).
    pub fn push(&mut self, inputs: &[u64], outputs: &[u64], toggles: &[bool]) {
        let step =
            VectorStep { inputs: inputs.into(), outputs: outputs.into(), toggles: toggles.into() };
        match self.steps.last_mut() {
            Some((last, count)) if *last == step && *count < 1 << 30 => *count += 1,
            _ => self.steps.push((step, 1)),
        }
    }

    /// Each step, with the times that it repeats.
    pub fn steps(&self) -> &[(VectorStep, u32)] {
        &self.steps
    }
}
