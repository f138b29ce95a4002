//! Which lanes compute which neurons, and where their weights lie.

use std::ops::Range;

use cyclane_accel::OutOfRange;

use super::curve::Curves;
use super::split::{self, Rates};
use super::{Across, Activation, Error, Format, Lanes, Settings, Shape};

/// The multipliers of the published board, an XC2VP30.
const PUBLISHED_MULTIPLIERS: usize = 136;
const PUBLISHED_FLOAT_LANES: usize = 5;
/// The most copies of a sigmoid that an output layer gets.
const MOST_CURVES: usize = 4;
/// The bits that a neuron has beside its weights: its bias and, in fixed point, its shift.
const OFFSET_BITS: usize = 32;
/// The width of the bus that the image is read over.
pub(super) const WORD_BITS: usize = 64;
/// The image starts with three words of text, and the plan's signature.
pub(super) const HEADER_WORDS: usize = 4;

/// An accelerator for one [`Shape`]. It runs any weights of that shape.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) shape: Shape,
    pub(super) settings: Settings,
    pub(super) boards: Vec<BoardPlan>,
    pub(super) curves: Curves,
    pub(super) input_width: usize,
    pub(super) output_width: usize,
}

#[derive(Clone, Debug)]
pub(super) struct BoardPlan {
    /// Each feeds the next.
    pub engines: Vec<EnginePlan>,
    /// Its neurons of the output layer.
    pub share: Range<usize>,
    /// The length of its part of the image.
    pub words: usize,
}

/// A set of `neurons` × `terms` lanes, and the tasks that it does in turn.
#[derive(Clone, Debug)]
pub(super) struct EnginePlan {
    pub tasks: Vec<LayerTask>,
    pub neurons: usize,
    pub terms: usize,
    /// A row for each step, and a column for each lane.
    pub weights: Bank,
    /// For the tasks whose outputs stay in the engine: a row for each neuron.
    pub inner_offsets: Option<Bank>,
    /// For the last task, whose sums are finished as many at a time as this has columns.
    pub outer_offsets: Bank,
}

/// Some neurons of one layer. Each *round* computes as many as the engine has, in `steps` cycles.
#[derive(Clone, Debug)]
pub(super) struct LayerTask {
    pub layer: usize,
    pub neurons: Range<usize>,
    pub inputs: usize,
    pub activation: Activation,
    pub rounds: usize,
    pub steps: usize,
}

/// A memory bank: memories side by side, one for each column, which share an address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bank {
    pub rows: usize,
    pub columns: usize,
    pub bits: usize,
    /// Its first word in the board's part of the image.
    pub start: usize,
}

impl Plan {
    /// Lays `shape` out on the boards.
    pub fn new(shape: &Shape, settings: &Settings) -> Result<Self, Error> {
        settings.check()?;
        let (sizes, output) = (shape.sizes(), shape.activations().len() - 1);
        let curves = Curves::new(shape, settings);
        let lanes = lanes_of_layers(shape, settings, &curves)?;

        // The results leave the lanes in half of a round, so they never hold up the next.
        let (neurons, terms) = grid(settings, lanes[output], shape.outputs(), sizes[output]);
        let steps = sizes[output].div_ceil(terms);
        let width_for = |boards: usize| (2 * boards * neurons).div_ceil(steps).next_power_of_two();
        let output_width = settings.output_width.unwrap_or_else(|| {
            let of_links = (2 * settings.link_bits() / settings.format.bits()).next_power_of_two();
            let wanted =
                width_for(settings.boards).max(if settings.boards > 1 { of_links } else { 1 });
            wanted.min(shape.outputs().next_power_of_two()).min(settings.widest_beat())
        });
        let most =
            if shape.activations()[output].curve().is_some() { MOST_CURVES } else { usize::MAX };
        let drain = width_for(1).min(output_width).min(most);
        let rates = Rates { neurons, steps, drain, output_width };

        let mut boards = Vec::new();
        for (index, share) in
            split::shares(shape.outputs(), settings, rates)?.into_iter().enumerate()
        {
            let hidden =
                (0..output).filter(|_| index == 0).map(|layer| (layer, 0..sizes[layer + 1]));
            let work =
                Vec::from_iter(hidden.chain((!share.is_empty()).then(|| (output, share.clone()))));
            let mut words = if index == 0 { HEADER_WORDS } else { 0 };
            let sets = work.chunk_by(|_, _| !matches!(settings.lanes, Lanes::PerLayer(_)));
            let engine = |work: &[(usize, Range<usize>)]| {
                let layer = work[work.len() - 1].0;
                let drain = if layer == output { drain } else { 1 };
                EnginePlan::new(shape, settings, work, lanes[layer], drain, &mut words)
            };
            let board = BoardPlan { engines: sets.map(engine).collect(), share, words };
            if board.bytes() > settings.memory {
                let (needed, available) = (board.bytes(), settings.memory);
                return Err(Error::Memory { board: index, needed, available });
            }
            boards.push(board);
        }

        let terms =
            boards.iter().flat_map(|board| &board.engines).next().map_or(1, |first| first.terms);
        let usable = (1 << terms.trailing_zeros()).min(settings.widest_beat());
        let input_width = settings.input_width.unwrap_or(usable);
        Ok(Self {
            shape: shape.clone(),
            settings: settings.clone(),
            boards,
            curves,
            input_width,
            output_width,
        })
    }

    /// The network that it is for.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// What was chosen.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// For each board, its neurons of the output layer.
    pub fn shares(&self) -> Vec<usize> {
        self.boards.iter().map(|board| board.share.len()).collect()
    }

    /// For each board, its MAC lanes.
    pub fn lanes(&self) -> Vec<usize> {
        let lanes =
            |board: &BoardPlan| board.engines.iter().map(|engine| engine.weights.columns).sum();
        self.boards.iter().map(lanes).collect()
    }

    /// For each board, the bytes of its weights and biases, with the places of idle lanes.
    pub fn memory(&self) -> Vec<u64> {
        self.boards.iter().map(BoardPlan::bytes).collect()
    }

    /// The values in a beat of the input stream.
    pub fn input_width(&self) -> usize {
        self.input_width
    }

    /// The values in a beat of the stream of results.
    pub fn output_width(&self) -> usize {
        self.output_width
    }

    /// The index of the output layer.
    pub(super) fn output_layer(&self) -> usize {
        self.shape.activations().len() - 1
    }

    /// What the pin `name` of a board is called in the netlist.
    pub(super) fn pin(&self, board: usize, name: &str) -> String {
        if self.boards.len() > 1 { format!("board{board}_{name}") } else { name.to_owned() }
    }

    /// The clock of the system that drives a board.
    pub(super) fn clock(&self, board: usize) -> String {
        self.pin(if self.settings.shares_clock { 0 } else { board }, "aclk")
    }

    pub(super) fn engines(&self) -> impl Iterator<Item = &EnginePlan> {
        self.boards.iter().flat_map(|board| &board.engines)
    }
}

fn lanes_of_layers(
    shape: &Shape,
    settings: &Settings,
    curves: &Curves,
) -> Result<Vec<usize>, Error> {
    let (&output, hidden) = shape.activations().split_last().expect("a shape has a layer");
    let layers = hidden.len() + 1;
    let for_all = match (&settings.lanes, settings.format) {
        (Lanes::PerLayer(list), _) if list.len() == layers => return Ok(list.clone()),
        (Lanes::PerLayer(list), _) if list.len() == 1 => list[0],
        (Lanes::PerLayer(list), _) => {
            let allowed = format!("one number, or one each for {layers} layers");
            return Err(OutOfRange::new("layer_lanes", format!("{list:?}"), allowed).into());
        }
        (&Lanes::Shared(lanes), _) => lanes,
        (Lanes::Published, Format::F32) => PUBLISHED_FLOAT_LANES,
        (Lanes::Published, Format::Q16) => {
            let used =
                [Activation::Sigmoid, Activation::Tanh].into_iter().filter(|a| hidden.contains(a));
            let of_hidden: usize = used.map(|activation| curves.multipliers(activation)).sum();
            PUBLISHED_MULTIPLIERS - of_hidden - MOST_CURVES * curves.multipliers(output)
        }
    };
    Ok(vec![for_all; layers])
}

/// The neurons and the inputs that `lanes` take at once, of layers no larger than these.
fn grid(settings: &Settings, lanes: usize, neurons: usize, inputs: usize) -> (usize, usize) {
    match settings.across {
        Across::Neurons => (lanes.min(neurons), 1),
        Across::Inputs => (1, lanes.min(inputs)),
    }
}

impl BoardPlan {
    fn bytes(&self) -> u64 {
        let banks = self.engines.iter().flat_map(EnginePlan::banks);
        banks.map(|bank| bank.rows as u64 * (bank.columns * bank.bits / 8) as u64).sum()
    }
}

impl EnginePlan {
    /// For `work`, which names layers and their neurons. Its banks take the words from `end` on.
    fn new(
        shape: &Shape,
        settings: &Settings,
        work: &[(usize, Range<usize>)],
        lanes: usize,
        drain: usize,
        end: &mut usize,
    ) -> Self {
        let most_neurons = work.iter().map(|(_, neurons)| neurons.len()).fold(1, usize::max);
        let most_inputs = work.iter().map(|&(layer, _)| shape.sizes()[layer]).fold(1, usize::max);
        let (neurons, terms) = grid(settings, lanes, most_neurons, most_inputs);
        let tasks = Vec::from_iter(work.iter().cloned().map(|(layer, own)| LayerTask {
            layer,
            inputs: shape.sizes()[layer],
            activation: shape.activations()[layer],
            rounds: own.len().div_ceil(neurons),
            steps: shape.sizes()[layer].div_ceil(terms),
            neurons: own,
        }));

        let mut bank = |rows, columns, bits| {
            let bank = Bank { rows, columns, bits, start: *end };
            *end = bank.end();
            bank
        };
        let (last, inner) = tasks.split_last().expect("an engine has work");
        let steps = tasks.iter().map(|task| task.rounds * task.steps).sum();
        let weights = bank(steps, neurons * terms, settings.format.bits());
        let inner_neurons = inner.iter().map(|task| task.neurons.len()).sum();
        let inner_offsets = (inner_neurons > 0).then(|| bank(inner_neurons, 1, OFFSET_BITS));
        let drain = drain.min(neurons.next_power_of_two());
        let beats = last.in_rounds(neurons).map(|round| round.len().div_ceil(drain)).sum();
        let outer_offsets = bank(beats, drain, OFFSET_BITS);
        Self { tasks, neurons, terms, weights, inner_offsets, outer_offsets }
    }

    /// In the order of the image.
    pub fn banks(&self) -> impl Iterator<Item = Bank> {
        [Some(self.weights), self.inner_offsets, Some(self.outer_offsets)].into_iter().flatten()
    }

    /// The tasks whose outputs stay in the engine, and the last.
    pub fn inner_and_outer(&self) -> (&[LayerTask], &[LayerTask]) {
        self.tasks.split_at(self.tasks.len() - 1)
    }
}

impl LayerTask {
    /// The neurons of each round, on an engine that has `at_once`.
    pub fn in_rounds(&self, at_once: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let end = self.neurons.end;
        self.neurons.clone().step_by(at_once).map(move |first| first..end.min(first + at_once))
    }
}

impl Bank {
    /// In the image, each row starts a new word.
    pub fn words_in_row(self) -> usize {
        (self.columns * self.bits).div_ceil(WORD_BITS)
    }

    pub fn end(self) -> usize {
        self.start + self.rows * self.words_in_row()
    }
}
