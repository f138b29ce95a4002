//! The clocks to declare, and what an analyser must be told about pairs of them.
//!
//! A net behind a multiplexer carries one clock for each that can be selected.

use std::collections::HashMap;

use cyclane_hdl::netlist::Waveform;
use indexmap::IndexMap;
use num_integer::gcd;

use super::nets::{ClockNets, Maker, Site, Source};

/// The most clocks to declare. Each multiplexer in a row may double their number.
pub const MOST_CLOCKS: usize = 512;

/// The edges of a pin, or of a PLL that follows it. A divided clock has some of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    pub pin: usize,
    pub waveform: Waveform,
}

/// A clock, as an analyser has it.
#[derive(Clone)]
pub struct Clock {
    pub net: usize,
    /// The clock from which it is generated, unless it is a pin's or a PLL's.
    pub master: Option<(usize, Shape)>,
    pub grid: Grid,
    /// For its rising and its falling edges, whether they lie on falling edges of the grid.
    levels: [bool; 2],
    /// The dividing clocks on the way from the grid.
    dividers: Vec<usize>,
    /// The multiplexers on the way, each with the input that it has selected.
    choices: Vec<(usize, usize)>,
}

/// A generated clock against its master.
#[derive(Clone, Copy)]
pub enum Shape {
    Same {
        is_inverted: bool,
    },
    /// The master's edges at which it rises, falls and rises again. The first rising one is 1.
    Edges([u64; 3]),
}

/// The time that paths between two clocks have at worst, as a part of their pin's period.
pub struct Bound {
    pub clocks: [usize; 2],
    /// By whether the launching edge and the sampling edge are falling ones.
    pub gaps: [[f64; 2]; 2],
}

/// Each clock comes after its master. `plls` has the grid of each net that a PLL makes.
/// It is `None` if there are too many.
pub fn clocks(nets: &ClockNets, plls: &HashMap<usize, Grid>) -> Option<Vec<Clock>> {
    let mut clocks: Vec<Clock> = Vec::new();
    for (net, (site, maker)) in nets.all.iter().enumerate() {
        let root = |grid| {
            let (dividers, choices) = Default::default();
            Clock { net, master: None, grid, levels: [false, true], dividers, choices }
        };
        let sources = match (site, maker) {
            (&Site::Pin(pin), _) => {
                let waveform = Waveform { reference: 2, period: 2, high: 1, delay: 0 };
                clocks.push(root(Grid { pin, waveform }));
                continue;
            }
            (_, Maker::Pin | Maker::Pll(_)) => {
                clocks.push(root(plls[&net]));
                continue;
            }
            (_, Maker::Multiplexer(sources)) => &sources[..],
            (
                _,
                Maker::Register(source, _) | Maker::Divider(source, _) | Maker::Forwarded(source),
            ) => std::slice::from_ref(source),
        };
        let first = clocks.len();
        for (input, &Source { net: from, is_inverted }) in sources.iter().enumerate() {
            for master in
                (0..first).filter(|&master| clocks[master].net == from).collect::<Vec<_>>()
            {
                let (mut own, start) = (clocks[master].clone(), 1 + u64::from(is_inverted));
                if is_inverted {
                    own.levels.reverse();
                }
                let shape = match *maker {
                    Maker::Register(_, ratio) => {
                        own.levels[1] = own.levels[0];
                        Shape::Edges([start, start + ratio, start + 2 * ratio])
                    }
                    Maker::Divider(_, ratio) => Shape::Edges([start, start + 1, start + 2 * ratio]),
                    _ => Shape::Same { is_inverted },
                };
                own.dividers.extend(matches!(shape, Shape::Edges(_)).then_some(clocks.len()));
                own.choices.extend((sources.len() > 1).then_some((net, input)));
                clocks.push(Clock { net, master: Some((master, shape)), ..own });
            }
        }
        if clocks.len() > MOST_CLOCKS {
            return None;
        }
    }
    Some(clocks)
}

/// For each multiplexer, the clocks that exist only while it selects each of its inputs.
pub fn exclusive_groups(clocks: &[Clock]) -> Vec<Vec<Vec<usize>>> {
    let mut all: IndexMap<usize, IndexMap<usize, Vec<usize>>> = IndexMap::new();
    for (index, clock) in clocks.iter().enumerate() {
        for &(multiplexer, input) in &clock.choices {
            all.entry(multiplexer).or_default().entry(input).or_default().push(index);
        }
    }
    all.into_values().map(|groups| groups.into_values().collect()).collect()
}

/// An analyser takes all clocks of a pin to start together, but a divider may start at any edge of
/// its source. So between it and a clock that is neither its master nor made from it, paths have
/// only the time between the nearest edges of the two grids.
pub fn bounds(nets: &ClockNets, clocks: &[Clock]) -> Vec<Bound> {
    let is_inner = |own: &(usize, &Clock)| !matches!(nets.all[own.1.net], Maker::Forwarded(_));
    let inner = || clocks.iter().enumerate().filter(is_inner);
    let mut bounds = Vec::new();
    for ((first, from), (second, to)) in inner().flat_map(|a| inner().map(move |b| (a, b))) {
        let is_in_line =
            from.dividers.starts_with(&to.dividers) || to.dividers.starts_with(&from.dividers);
        let is_known = from.grid == to.grid && is_in_line
            || from.dividers.is_empty() && to.dividers.is_empty();
        let excludes =
            |own: &(usize, usize)| to.choices.iter().any(|it| it.0 == own.0 && it != own);
        if from.grid.pin == to.grid.pin && !is_known && !from.choices.iter().any(excludes) {
            let gaps = from.levels.map(|a| to.levels.map(|b| gap((from.grid, a), (to.grid, b))));
            bounds.push(Bound { clocks: [first, second], gaps });
        }
    }
    bounds
}

/// The least time from an edge of one grid to a later one of another, as a part of the pin's period.
fn gap(from: (Grid, bool), to: (Grid, bool)) -> f64 {
    let units = [to, from].map(|(grid, _)| u128::from(grid.waveform.reference));
    let ticks = |(Grid { waveform: own, .. }, is_falling): (Grid, bool), unit: u128| {
        [own.period, own.delay + if is_falling { own.high } else { 0 }]
            .map(|own| u128::from(own) * unit)
    };
    let ([from_period, start], [to_period, end]) = (ticks(from, units[0]), ticks(to, units[1]));
    let step = gcd(from_period, to_period);
    ((end + step - 1 - start % step) % step + 1) as f64 / (units[0] * units[1]) as f64
}
