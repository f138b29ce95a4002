//! When each board and link was busy.

use std::ops::Range;

use cyclane_hdl::Bits;
use cyclane_sim::{Input, Output, Simulator};
use cyclane_testbench::{Error, Model};
use serde::{Deserialize, Serialize};

use super::Plan;

/// Spans that are at most this many cycles apart count as one.
const GAP: u64 = 4;

/// One kind of work in one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// A stream, a board or one direction of a link.
    pub place: String,
    /// What it did.
    pub work: String,
    /// When, in cycles of the first board from the first input word.
    pub spans: Vec<Range<u64>>,
}

/// A monitor of the boards' activity pins, and of the two streams.
#[derive(Serialize, Deserialize)]
pub(super) struct Timeline {
    /// The inputs first and the results last, with those of `pins` between them.
    tracks: Vec<Activity>,
    pins: Vec<(Output<Bits>, usize)>,
    /// The handshake of each stream, and whether a beat passes on the coming edge.
    streams: [(Input<bool>, Output<bool>, bool); 2],
    /// The cycles since the start while it records, and those of them before the first input word.
    elapsed: Option<u64>,
    delay: u64,
}

impl Timeline {
    pub fn new(sim: &Simulator, plan: &Plan) -> Result<Self, Error> {
        let track = |place, work: &str| Activity { place, work: work.into(), spans: Vec::new() };
        let (mut tracks, mut pins) = (vec![track("inputs".into(), "transfer")], Vec::new());
        let mut watch = |board: usize, pin: &str, bit: usize, place: String, work: &str| {
            tracks.push(track(place, work));
            sim.output(&plan.pin(board, pin)).map(|pin| pins.push((pin, bit)))
        };
        for (index, board) in plan.boards.iter().enumerate() {
            if index > 0 {
                watch(0, "activity_links", index - 1, format!("link 0 → {index}"), "transfer")?;
            }
            for (set, engine) in board.engines.iter().enumerate() {
                let set = if board.engines.len() > 1 { format!(", set {set}") } else { "".into() };
                for layer in engine.tasks.iter().map(|task| task.layer) {
                    let work = format!("layer {}", layer + 1);
                    watch(index, "activity_layers", layer, format!("board {index}{set}"), &work)?;
                }
            }
            if index > 0 {
                watch(index, "activity_links", 0, format!("link {index} → 0"), "transfer")?;
            }
        }
        tracks.push(track("results".into(), "transfer"));
        let stream = |input, output| -> Result<_, Error> {
            Ok((sim.input(&plan.pin(0, input))?, sim.output(&plan.pin(0, output))?, false))
        };
        let streams =
            [stream("s_axis_tvalid", "s_axis_tready")?, stream("m_axis_tready", "m_axis_tvalid")?];
        Ok(Self { tracks, pins, streams, elapsed: None, delay: 0 })
    }

    pub fn start(&mut self) {
        self.tracks.iter_mut().for_each(|track| track.spans.clear());
        (self.elapsed, self.delay) = (Some(0), 0);
    }

    /// Returns the cycles from the start to the first input word, and what was recorded.
    pub fn stop(&mut self) -> (u64, Vec<Activity>) {
        self.elapsed = None;
        (self.delay, self.tracks.clone())
    }
}

impl Model for Timeline {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        for (host, board, passes) in self.streams.iter_mut().filter(|_| self.elapsed.is_some()) {
            *passes = sim.driven(*host) && sim.get(*board);
        }
        Ok(())
    }

    /// The activity pins are registered, and so tell of the cycle that has just ended.
    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let Some(elapsed) = &mut self.elapsed else { return Ok(()) };
        let (cycle, [(.., input), (.., result)]) = (*elapsed - self.delay, self.streams);
        *elapsed += 1;
        self.delay += u64::from(cycle == 0 && !input);
        let levels = self.pins.iter().map(|&(pin, bit)| sim.get(pin).bit(bit));
        let levels = [input].into_iter().chain(levels).chain([result]);
        for (track, _) in self.tracks.iter_mut().zip(levels).filter(|&(_, is_busy)| is_busy) {
            match track.spans.last_mut() {
                Some(span) if span.end + GAP >= cycle => span.end = cycle + 1,
                _ => track.spans.push(cycle..cycle + 1),
            }
        }
        Ok(())
    }
}
