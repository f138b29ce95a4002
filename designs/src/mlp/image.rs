//! The parameters in the order of the hardware's memories, and as the image that it loads.

use cyclane_hdl::Verilog;
use ndarray::Array2;

use super::parameters::{BIAS_BITS, Layers, SHIFT_ORIGIN};
use super::plan::{Bank, EnginePlan, HEADER_WORDS, LayerTask, WORD_BITS};
use super::{Error, Parameters, Plan};

const WORD_BYTES: usize = WORD_BITS / 8;

impl Parameters {
    /// The bytes that the first board reads, for itself and the others: a header, and then each
    /// bank of each board, row by row. Only hardware of the same plan accepts them.
    pub fn image(&self, plan: &Plan) -> Result<Vec<u8>, Error> {
        self.check(plan)?;
        let mut image = Verilog::HEADER.as_bytes().to_vec();
        image.resize((HEADER_WORDS - 1) * WORD_BYTES, b' ');
        image.extend(plan.signature().to_le_bytes());
        for engine in plan.engines() {
            let (inner, outer) = engine.inner_and_outer();
            let inner = engine.inner_offsets.map(|bank| self.offsets(engine, inner, bank));
            let outer = self.offsets(engine, outer, engine.outer_offsets);
            let contents = [Some(self.weights(engine)), inner, Some(outer)];
            for (bank, cells) in engine.banks().zip(contents.into_iter().flatten()) {
                for row in cells.rows() {
                    image.extend(
                        row.iter()
                            .flat_map(|cell| cell.to_le_bytes().into_iter().take(bank.bits / 8)),
                    );
                    image.resize(image.len().next_multiple_of(WORD_BYTES), 0);
                }
            }
        }
        Ok(image)
    }

    /// The cells of the engine's bank of weights. Idle lanes get zeros.
    pub(super) fn weights(&self, engine: &EnginePlan) -> Array2<u32> {
        let mut cells = Array2::zeros((engine.weights.rows, engine.weights.columns));
        let mut first_row = 0;
        for task in &engine.tasks {
            for round in task.in_rounds(engine.neurons) {
                for (place, neuron) in round.enumerate() {
                    for input in 0..task.inputs {
                        let (step, term) = (input / engine.terms, input % engine.terms);
                        cells[[first_row + step, place * engine.terms + term]] = match &self.layers
                        {
                            Layers::Float(layers) => {
                                layers[task.layer].weights[[neuron, input]].to_bits()
                            }
                            Layers::Fixed(layers) => {
                                (layers[task.layer].weights[[neuron, input]] as u16).into()
                            }
                        };
                    }
                }
                first_row += task.steps;
            }
        }
        cells
    }

    /// The cells of the `bank` of offsets for `tasks`. Each round starts a new row.
    pub(super) fn offsets(
        &self,
        engine: &EnginePlan,
        tasks: &[LayerTask],
        bank: Bank,
    ) -> Array2<u32> {
        let mut cells = Vec::new();
        for task in tasks {
            for round in task.in_rounds(engine.neurons) {
                cells.extend(round.map(|neuron| self.offset(task.layer, neuron)));
                cells.resize(cells.len().next_multiple_of(bank.columns), 0);
            }
        }
        Array2::from_shape_vec((bank.rows, bank.columns), cells).expect("the plan counted the rows")
    }

    fn offset(&self, layer: usize, neuron: usize) -> u32 {
        match &self.layers {
            Layers::Float(layers) => layers[layer].biases[neuron].to_bits(),
            Layers::Fixed(layers) => {
                let shift = (layers[layer].formats.shift() + SHIFT_ORIGIN) as u32;
                shift << BIAS_BITS | layers[layer].biases[neuron] as u32 & !(u32::MAX << BIAS_BITS)
            }
        }
    }
}

impl Plan {
    /// Stands for all that the meaning of an image depends on.
    pub(super) fn signature(&self) -> u64 {
        let Self { shape, settings, .. } = self;
        let activations = Vec::from_iter(shape.activations().iter().map(ToString::to_string));
        let banks = self.engines().flat_map(EnginePlan::banks);
        let banks = Vec::from_iter(banks.map(|bank| [bank.rows, bank.columns]));
        let lanes = Vec::from_iter(self.engines().map(|engine| engine.terms));
        let shares = self.shares();
        let text =
            format!("{shape} {activations:?} {} {shares:?} {lanes:?} {banks:?}", settings.format);
        let hash = blake3::hash(text.as_bytes());
        u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }

    /// The length of an image.
    pub(super) fn words(&self) -> usize {
        self.boards.iter().map(|board| board.words).sum()
    }
}
