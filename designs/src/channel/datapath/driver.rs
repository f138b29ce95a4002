//! The host of the bare datapath: it streams a workload in and collects the output.
//!
//! Its only arithmetic is each segment's slope. For each slot, receive antenna and transmit antenna
//! in turn it sends one pass: on `x` the lead-in and the slot's samples, and on `h` every tap of
//! every segment.

use cyclane_accel::job::{Failure, Watchdog};
use cyclane_sim::{Input, Output, Simulator};
use ndarray::{Array2, indices};
use num_complex::Complex64;

use super::interface::Size;
use crate::channel::error::Error;
use crate::channel::workload::Workload;

/// The hardware has hung if it is offered all it could want for this many cycles, and does nothing.
const PATIENCE: u64 = 10_000;

/// Which of the host's streams may move in a cycle. An offer that was made stands regardless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// Whether a sample may be offered.
    pub x: bool,
    /// Whether a tap's coefficients may be offered.
    pub h: bool,
    /// Whether an output is accepted.
    pub y: bool,
}

impl Pace {
    /// No stream ever waits for the host.
    pub const FULL: Self = Self { x: true, h: true, y: true };
}

/// Runs one workload on a simulator of [`netlist`](super::netlist).
pub struct Driver<'a> {
    x: Feed<'a, 2>,
    h: Feed<'a, 5>,
    y_valid: Output<bool>,
    y_ready: Input<bool>,
    y_data: [Output<f64>; 2],
    output: Array2<Complex64>,
    /// The samples in a slot.
    samples: usize,
    received: usize,
    /// The cycles in which any stream has moved.
    moves: u64,
    watchdog: Watchdog,
}

impl<'a> Driver<'a> {
    /// Sets the job's pins of idle hardware of `size`, and releases its reset.
    pub fn new(sim: &mut Simulator, size: Size, workload: &'a Workload) -> Result<Self, Error> {
        if !size.takes(workload) {
            let needed = Size::of(workload);
            let misfit =
                format!("the hardware is built for {size:?}, but the workload needs {needed:?}");
            return Err(Failure::input(misfit).into());
        }
        let lead_in = workload.longest_delay();
        let job = [
            ("antennas", workload.tx()),
            ("samples", workload.samples()),
            ("segment", workload.segment()),
            ("lead_in", lead_in),
        ];
        for (name, value) in job {
            sim.set(sim.input(&format!("job_{name}"))?, value);
        }
        sim.set(sim.input("aresetn")?, true);

        let (samples, taps) = (workload.samples(), workload.taps());
        let passes = || indices((workload.slots(), workload.rx(), workload.tx())).into_iter();
        let x = passes().flat_map(move |(slot, _, tx)| {
            (slot * samples..lead_in + (slot + 1) * samples).map(move |n| {
                let n = n.checked_sub(lead_in);
                let sample = n.map_or(Complex64::ZERO, |n| workload.input()[[tx, n]]);
                [sample.re, sample.im].map(f64::to_bits)
            })
        });
        let h = passes().flat_map(move |(slot, rx, tx)| {
            let words = indices((samples.div_ceil(workload.segment()), taps)).into_iter();
            words.map(move |(segment, tap)| {
                let segment = slot * (workload.knots() - 1) + segment;
                let [start, slope] = workload.start_and_slope([rx, tx, tap, segment]);
                let [a, b, c, d] = [start.re, start.im, slope.re, slope.im].map(f64::to_bits);
                [a, b, c, d, workload.delays()[tap] as u64]
            })
        });
        Ok(Self {
            x: Feed::new(sim, "x", ["re", "im"], x)?,
            h: Feed::new(sim, "h", ["start_re", "start_im", "slope_re", "slope_im", "delay"], h)?,
            y_valid: sim.output("y_valid")?,
            y_ready: sim.input("y_ready")?,
            y_data: [sim.output("y_data_re")?, sim.output("y_data_im")?],
            output: Array2::zeros((workload.rx(), workload.slots() * samples)),
            samples,
            received: 0,
            moves: 0,
            watchdog: Watchdog::new(PATIENCE),
        })
    }

    /// Whether every output sample has arrived.
    pub fn is_done(&self) -> bool {
        self.received == self.output.len()
    }

    /// Drives the pins for one cycle, and notes what its edge will move. The caller then steps `sim`.
    pub fn drive(&mut self, sim: &mut Simulator, pace: Pace) -> Result<(), Error> {
        self.x.offer(sim, pace.x);
        self.h.offer(sim, pace.h);
        sim.set(self.y_ready, pace.y);

        let receives = pace.y && sim.get(self.y_valid) && !self.is_done();
        if receives {
            let (samples, rx) = (self.samples, self.output.nrows());
            let (block, n) = (self.received / samples, self.received % samples);
            let place = [block % rx, block / rx * samples + n];
            self.output[place] = Complex64::new(sim.get(self.y_data[0]), sim.get(self.y_data[1]));
            self.received += 1;
        }
        self.moves += u64::from(self.x.end_cycle(sim) | self.h.end_cycle(sim) | receives);
        Ok(self.watchdog.feed(self.moves, (pace == Pace::FULL).into())?)
    }

    /// Runs what is left at full pace, and returns the output: rx × samples.
    pub fn finish(mut self, sim: &mut Simulator) -> Result<Array2<Complex64>, Error> {
        while !self.is_done() {
            self.drive(sim, Pace::FULL)?;
            sim.step();
        }
        Ok(self.output)
    }
}

/// The host's end of an input stream, whose words have `N` fields.
struct Feed<'a, const N: usize> {
    valid: Input<bool>,
    ready: Output<bool>,
    fields: Vec<Input<u64>>,
    words: Box<dyn Iterator<Item = [u64; N]> + Send + 'a>,
    is_offering: bool,
}

impl<'a, const N: usize> Feed<'a, N> {
    fn new(
        sim: &Simulator,
        name: &str,
        fields: [&str; N],
        words: impl Iterator<Item = [u64; N]> + Send + 'a,
    ) -> Result<Self, Error> {
        let fields = fields.iter().map(|field| sim.input(&format!("{name}_data_{field}")));
        Ok(Self {
            valid: sim.input(&format!("{name}_valid"))?,
            ready: sim.output(&format!("{name}_ready"))?,
            fields: fields.collect::<Result<_, _>>()?,
            words: Box::new(words),
            is_offering: false,
        })
    }

    /// Offers the next word, if it `may` and no offer stands.
    fn offer(&mut self, sim: &mut Simulator, may: bool) {
        if may
            && !self.is_offering
            && let Some(word) = self.words.next()
        {
            self.fields.iter().zip(word).for_each(|(&pin, bits)| sim.set(pin, bits));
            self.is_offering = true;
        }
        sim.set(self.valid, self.is_offering);
    }

    /// Returns whether the coming edge takes the word.
    fn end_cycle(&mut self, sim: &mut Simulator) -> bool {
        let is_taken = self.is_offering && sim.get(self.ready);
        self.is_offering &= !is_taken;
        is_taken
    }
}
