//! The neural network: its files, its plans, its numbers and its hardware.

mod answers;
mod checkpoints;
mod export;
mod faults;
mod hardware;
mod jobs;
mod numbers;
mod onnx;
mod pins;
mod planning;
mod published;
mod rows;
mod tensors;

use cyclane_designs::mlp::{
    self, Activation, Conditions, Expected, Inferences, Network, Parameters, Plan, Rig, Settings,
    Shape,
};
use cyclane_hdl::Netlist;
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::axi::Stepper;
use ndarray::Array2;

/// A network with its rows and its hardware.
struct Case {
    network: Network,
    rows: Array2<f32>,
    plan: Plan,
    parameters: Parameters,
    has_fixed_weights: bool,
}

impl Case {
    fn new(network: Network, rows: Array2<f32>, settings: &Settings) -> Self {
        let plan = Plan::new(network.shape(), settings).unwrap();
        let parameters = Parameters::new(&network, settings.format, rows.view()).unwrap();
        Self { network, rows, plan, parameters, has_fixed_weights: false }
    }

    fn seeded(
        sizes: &[usize],
        activations: &[Activation],
        rows: usize,
        settings: &Settings,
    ) -> Self {
        let network = Network::seeded(&Shape::new(sizes, activations).unwrap(), 1);
        Self::new(network, mlp::seeded_rows(rows, sizes[0], 2).unwrap(), settings)
    }

    fn fixed(self) -> Self {
        Self { has_fixed_weights: true, ..self }
    }

    fn netlist(&self) -> Netlist {
        let fixed = self.has_fixed_weights.then_some(&self.parameters);
        mlp::netlist("mlp_top", &self.plan, fixed).unwrap()
    }

    fn expected(&self) -> Expected {
        mlp::reference(&self.plan, &self.parameters, self.rows.view()).unwrap()
    }

    /// The packet of each row of inputs.
    fn packets(&self) -> Vec<Vec<u8>> {
        let bytes = self.plan.settings().format.bits() / 8;
        let encode = |&value: &f32| {
            self.parameters.encode_input(value).to_le_bytes().into_iter().take(bytes)
        };
        self.rows.rows().into_iter().map(|row| row.iter().flat_map(encode).collect()).collect()
    }

    /// The results in `packet`.
    fn decode(&self, packet: &[u8]) -> Vec<f64> {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
        let values = packet.chunks(self.plan.settings().format.bits() / 8);
        values.map(|bytes| self.parameters.decode_output(bits(bytes))).collect()
    }

    /// Runs `test` on boards that are ready.
    fn with_rig<T>(
        &self,
        engine: Engine,
        conditions: Conditions,
        test: impl FnOnce(&mut Rig) -> T,
    ) -> T {
        let mut sim = Simulator::new(&self.netlist(), engine).unwrap();
        let mut rig = Rig::new(&mut sim, &self.plan, conditions).unwrap();
        rig.start(&self.parameters).unwrap();
        test(&mut rig)
    }

    /// Sends the rows, whose results and saturations must be the model's.
    #[track_caller]
    fn check_on(&self, rig: &mut Rig<impl Stepper>) -> Inferences {
        let (outcome, expected) =
            (rig.infer(&self.parameters, self.rows.view()).unwrap(), self.expected());
        let (got, wanted) = (&outcome.outputs, &expected.outputs);
        assert!(expected.is_met_by(got.view()), "got\n{got}\nbut the model has\n{wanted}");
        assert_eq!(outcome.saturated, expected.saturated.iter().sum::<u64>());
        outcome
    }

    fn check(&self, conditions: Conditions) -> Inferences {
        self.with_rig(Engine::Interpreted, conditions, |rig| self.check_on(rig))
    }
}

#[track_caller]
fn assert_says<T>(result: Result<T, mlp::Error>, words: &str) {
    let message = result.err().expect("it must be refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// A file of this `name` in a folder of its own.
fn file(name: &str, bytes: impl AsRef<[u8]>) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}
