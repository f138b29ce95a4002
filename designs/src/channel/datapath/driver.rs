//! The host of the bare datapath: it streams a workload in and collects the output.
//!
//! Its only arithmetic is each segment's slope. For each slot, receive antenna and transmit antenna
//! in turn it sends one pass: on `x` the lead-in and the slot's samples, and on `h` every tap of
//! every segment.

use cyclane_accel::job::{Failure, Watchdog};
use cyclane_sim::{Input, Output, Simulator};
use ndarray::Array2;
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
    workload: &'a Workload,
    lead_in: usize,
    x: Feed,
    sample: [Input<f64>; 2],
    h: Feed,
    start: [Input<f64>; 2],
    slope: [Input<f64>; 2],
    delay: Input<usize>,
    y_valid: Output<bool>,
    y_ready: Input<bool>,
    y_data: [Output<f64>; 2],
    output: Array2<Complex64>,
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

        let complex = |name: &str| {
            Ok::<_, Error>([sim.input(&format!("{name}_re"))?, sim.input(&format!("{name}_im"))?])
        };
        let passes = workload.slots() * workload.rx() * workload.tx();
        let segments = workload.samples().div_ceil(workload.segment());
        Ok(Self {
            workload,
            lead_in,
            x: Feed::new(sim, "x", passes, lead_in + workload.samples())?,
            sample: complex("x_data")?,
            h: Feed::new(sim, "h", passes, segments * workload.taps())?,
            start: complex("h_data_start")?,
            slope: complex("h_data_slope")?,
            delay: sim.input("h_data_delay")?,
            y_valid: sim.output("y_valid")?,
            y_ready: sim.input("y_ready")?,
            y_data: [sim.output("y_data_re")?, sim.output("y_data_im")?],
            output: Array2::zeros((workload.rx(), workload.slots() * workload.samples())),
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
        let set = |sim: &mut Simulator, [re, im]: [Input<f64>; 2], value: Complex64| {
            sim.set(re, value.re);
            sim.set(im, value.im);
        };
        if self.x.begin_offer(sim, pace.x) {
            set(sim, self.sample, self.next_sample());
        }
        if self.h.begin_offer(sim, pace.h) {
            let (start, slope, delay) = self.next_coefficients();
            set(sim, self.start, start);
            set(sim, self.slope, slope);
            sim.set(self.delay, delay);
        }
        sim.set(self.y_ready, pace.y);

        let receives = pace.y && sim.get(self.y_valid) && !self.is_done();
        if receives {
            let samples = self.workload.samples();
            let (block, n) = (self.received / samples, self.received % samples);
            let place = [block % self.workload.rx(), block / self.workload.rx() * samples + n];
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

    /// The slot, the receive antenna and the transmit antenna of a pass.
    fn locate(&self, pass: usize) -> (usize, usize, usize) {
        let (block, tx) = (pass / self.workload.tx(), pass % self.workload.tx());
        (block / self.workload.rx(), block % self.workload.rx(), tx)
    }

    fn next_sample(&self) -> Complex64 {
        let (slot, _, tx) = self.locate(self.x.pass);
        let n = (slot * self.workload.samples() + self.x.word).checked_sub(self.lead_in);
        n.map_or(Complex64::ZERO, |n| self.workload.input()[[tx, n]])
    }

    fn next_coefficients(&self) -> (Complex64, Complex64, usize) {
        let (slot, rx, tx) = self.locate(self.h.pass);
        let (segment, tap) =
            (self.h.word / self.workload.taps(), self.h.word % self.workload.taps());
        let knot = slot * (self.workload.knots() - 1) + segment;
        let [start, end] =
            [knot, knot + 1].map(|knot| self.workload.coefficients()[[rx, tx, tap, knot]]);
        (start, (end - start) / self.workload.segment() as f64, self.workload.delays()[tap])
    }
}

/// The host's end of an input stream, which sends `words` words in each of `passes` passes.
struct Feed {
    valid: Input<bool>,
    ready: Output<bool>,
    passes: usize,
    words: usize,
    pass: usize,
    word: usize,
    is_offering: bool,
}

impl Feed {
    fn new(sim: &Simulator, name: &str, passes: usize, words: usize) -> Result<Self, Error> {
        let (valid, ready) =
            (sim.input(&format!("{name}_valid"))?, sim.output(&format!("{name}_ready"))?);
        Ok(Self { valid, ready, passes, words, pass: 0, word: 0, is_offering: false })
    }

    /// Drives `valid`, and returns whether a new word is due on the data pins.
    fn begin_offer(&mut self, sim: &mut Simulator, may: bool) -> bool {
        let begins = !self.is_offering && may && self.pass < self.passes;
        self.is_offering |= begins;
        sim.set(self.valid, self.is_offering);
        begins
    }

    /// Returns whether the coming edge takes the word.
    fn end_cycle(&mut self, sim: &mut Simulator) -> bool {
        let is_taken = self.is_offering && sim.get(self.ready);
        if is_taken {
            (self.is_offering, self.word) = (false, self.word + 1);
            if self.word == self.words {
                (self.pass, self.word) = (self.pass + 1, 0);
            }
        }
        is_taken
    }
}
