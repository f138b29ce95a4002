//! What can be chosen about the accelerator.

use std::fmt;

use cyclane_accel::{OutOfRange, check_range};
use cyclane_ip::aurora::{Aurora, Reliable};

use super::{MAX_BOARDS, MAX_LANES, MAX_MEMORY};

/// The settings of a [`Plan`](super::Plan). Most are flags of the same names.
#[derive(Clone, Debug, PartialEq, Eq, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// The format of weights and values.
    #[arg(skip = Format::Q16)]
    pub format: Format,
    /// In f32, treat subnormals as zeros in products and sums.
    #[arg(long)]
    pub flush_to_zero: bool,
    /// The segments of the sigmoid. Those of tanh are always fitted.
    #[arg(skip = Segments::Published)]
    pub segments: Segments,
    /// The multiply-accumulate lanes of each board.
    #[arg(skip = Lanes::Published)]
    pub lanes: Lanes,
    /// What the lanes work on side by side.
    #[arg(long, value_enum, ignore_case = true, default_value = "neurons")]
    pub across: Across,
    /// The values in a beat of the input stream: a power of two, or else what the lanes can use.
    #[arg(long, value_name = "N")]
    pub input_width: Option<usize>,
    /// The same for the stream of results.
    #[arg(long, value_name = "N")]
    pub output_width: Option<usize>,
    /// The bytes of block RAM that a board has for weights and biases.
    #[arg(skip)]
    pub memory: u64,
    /// 1 to 4. The first has the hidden layers, and a link to each of the others.
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Boards")]
    pub boards: usize,
    /// How the output layer is dealt to the boards.
    #[arg(skip = Split::Fastest)]
    pub split: Split,
    /// The serial lanes of each link: 1 to 4.
    #[arg(long, value_name = "N", default_value_t = Self::default().link_lanes, help_heading = "Boards")]
    pub link_lanes: usize,
    /// The cycles from one board's pins to the other's.
    #[arg(long, value_name = "CYCLES", default_value_t = Self::default().cable, help_heading = "Boards")]
    pub cable: usize,
    /// Have the links repeat what bit errors have damaged.
    #[arg(long, help_heading = "Boards")]
    pub reliable: bool,
    /// Whether all boards run on the first's clock, for simulators that take only one. It changes no board.
    #[arg(skip)]
    pub shares_clock: bool,
}

/// One board in fixed point, with the published sigmoid and 8 MiB. Links have 4 lanes and 20 cycles
/// of cable.
impl Default for Settings {
    fn default() -> Self {
        Self {
            format: Format::Q16,
            flush_to_zero: false,
            segments: Segments::Published,
            lanes: Lanes::Published,
            across: Across::Neurons,
            boards: 1,
            split: Split::Fastest,
            link_lanes: 4,
            cable: 20,
            reliable: false,
            shares_clock: false,
            input_width: None,
            output_width: None,
            memory: 8 << 20,
        }
    }
}

/// A number format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// IEEE 754 single precision.
    F32,
    /// Signed fixed point of 16 bits, with a point of its own for each layer.
    Q16,
}

impl Format {
    /// The bits of a value.
    pub const fn bits(self) -> usize {
        match self {
            Self::F32 => 32,
            Self::Q16 => 16,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A table of quadratic segments for the sigmoid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Segments {
    /// The six of Li Shen (2008), which err by up to 1.58e-3.
    Published,
    /// Enough to stay within 1e-4 in fixed point, and 1e-6 in f32.
    Fitted,
}

/// How many lanes there are, and who uses them. A set has no more than its widest layer can use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// One shared set as on the published boards: 5 in f32, and in fixed point those of 136
    /// multipliers that the activations leave.
    Published,
    /// One set, which the layers use in turn.
    Shared(usize),
    /// A set for each layer, so that layers work on different rows at once. The list has one number
    /// for all, or one for each.
    PerLayer(Vec<usize>),
}

/// What a set of lanes works on in one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Across {
    /// One input, for as many neurons.
    Neurons,
    /// As many inputs of one neuron, into a tree of adders.
    Inputs,
}

/// How many of the output layer's neurons each board computes. They follow one another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Split {
    /// So that a single inference ends soonest, by an estimate of the lanes, links and streams.
    Fastest,
    /// The same number, give or take one.
    Even,
    /// These numbers. Only the first may be zero.
    Given(Vec<usize>),
}

/// The bits of the widest AXI4-Stream that vendors' cores take.
const WIDEST_STREAM: usize = 1024;

impl Settings {
    pub(super) fn check(&self) -> Result<(), OutOfRange> {
        check_range("boards", self.boards, 1..=MAX_BOARDS)?;
        check_range("link_lanes", self.link_lanes, Aurora::LANES)?;
        check_range("cable", self.cable, 1..=Aurora::LONGEST_CABLE)?;
        check_range("memory", self.memory, 1..=MAX_MEMORY as u64)?;
        let (name, lanes) = match &self.lanes {
            Lanes::Published => ("lanes", &[][..]),
            Lanes::Shared(lanes) => ("lanes", std::slice::from_ref(lanes)),
            Lanes::PerLayer(list) => ("layer_lanes", &list[..]),
        };
        lanes.iter().try_for_each(|&count| check_range(name, count, 1..=MAX_LANES))?;
        let (most, widths) = (self.widest_beat(), [self.input_width, self.output_width]);
        for (name, width) in ["input_width", "output_width"].into_iter().zip(widths) {
            if let Some(width) = width.filter(|&width| !width.is_power_of_two() || width > most) {
                return Err(OutOfRange::new(name, width, format!("a power of two up to {most}")));
            }
        }
        Ok(())
    }

    /// The most values in a beat.
    pub(super) fn widest_beat(&self) -> usize {
        WIDEST_STREAM / self.format.bits()
    }

    /// The bits that a link carries in a cycle.
    pub(super) fn link_bits(&self) -> usize {
        16 * self.link_lanes
    }

    /// A link whose buffers cover the cable.
    pub(super) fn aurora(&self) -> Aurora {
        let usual = Aurora::new(self.link_lanes);
        let longest_cable = usual.longest_cable.max(self.cable);
        let buffer = usual.buffer.max((4 * longest_cable + 256).next_power_of_two());
        // A packet is only passed on when it is whole, so short ones arrive sooner.
        let layer = Reliable { window: buffer.min(16_384), packet: 32, ..Reliable::default() };
        Aurora { longest_cable, buffer, reliable: self.reliable.then_some(layer), ..usual }
    }
}
