//! What a test has exercised: cover points, toggles and states.

use std::collections::BTreeMap;
use std::fmt;

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Selection, Simulator, Watch};
use cyclane_waves::Radix;

use crate::Error;

/// The most signals that the printed report lists as not toggled.
const MOST_LISTED: usize = 50;

/// Follows signals from one rising edge, of any clock, to the next.
pub(crate) struct Collector {
    watch: Watch,
    last: Option<Vec<u64>>,
    /// For each limb, the bits that have risen and those that have fallen.
    moved: Vec<[u64; 2]>,
    machines: Vec<FsmWatch>,
}

/// A signal with states, which is followed at the edges of its own clock.
struct FsmWatch {
    limb: usize,
    /// None if no register launches it, and then every rising edge counts.
    edges: Vec<Edge>,
    last: Option<u64>,
    steps: Transitions,
}

/// How often each value followed each.
type Transitions = BTreeMap<(u64, u64), u64>;

impl Collector {
    pub fn new(sim: &mut Simulator, selection: &Selection) -> Result<Self, Error> {
        let watch = sim.watch(selection)?;
        let machines = (watch.places().zip(sim.watched_nets(&watch)))
            .filter(|((variable, ..), _)| matches!(variable.radix, Radix::States(_)))
            .map(|((.., limbs), net)| FsmWatch {
                limb: limbs.start,
                edges: sim.launching_edges(net),
                last: None,
                steps: Transitions::new(),
            })
            .collect();
        Ok(Self { moved: vec![[0; 2]; sim.read_watch(&watch).len()], last: None, machines, watch })
    }

    /// Notes what the coming `edges` sample.
    pub fn sample(&mut self, sim: &mut Simulator, edges: &[Edge]) {
        let any_rises = edges.iter().any(|edge| !edge.falling);
        for machine in &mut self.machines {
            let is_due = machine.edges.iter().any(|edge| edges.contains(edge));
            if is_due || machine.edges.is_empty() && any_rises {
                let state = sim.read_watch(&self.watch)[machine.limb];
                let last = machine.last.replace(state).unwrap_or(state);
                *machine.steps.entry((last, state)).or_default() += 1;
            }
        }
        if !any_rises {
            return;
        }
        let limbs = sim.read_watch(&self.watch);
        let last = self.last.get_or_insert_with(|| limbs.to_vec());
        for (([rose, fell], last), &limb) in self.moved.iter_mut().zip(last).zip(limbs) {
            (*rose, *fell, *last) = (*rose | limb & !*last, *fell | *last & !limb, limb);
        }
    }
}

/// What one or more tests have exercised, by dotted path. It prints as a report.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    points: BTreeMap<String, u64>,
    /// Each signal's width, and for each limb the bits that have risen and those that have fallen.
    toggles: BTreeMap<String, (u32, Vec<[u64; 2]>)>,
    machines: BTreeMap<String, (Vec<String>, Transitions)>,
}

impl Coverage {
    pub(crate) fn new(sim: &mut Simulator, collector: Option<&Collector>) -> Self {
        let mut coverage = Self::default();
        for point in sim.cover_points() {
            let colon = if point.path.is_empty() { "" } else { ": " };
            let name = format!("{}{colon}{}", point.path, point.name);
            *coverage.points.entry(name).or_default() += point.hits;
        }
        let Some(collector) = collector else { return coverage };
        let mut machines = collector.machines.iter();
        for (variable, path, limbs) in collector.watch.places() {
            if let Radix::States(names) = &variable.radix
                && let Some(FsmWatch { steps, .. }) = machines.next()
            {
                coverage.machines.insert(path.clone(), (names.clone(), steps.clone()));
            }
            coverage.toggles.insert(path, (variable.width, collector.moved[limbs].to_vec()));
        }
        coverage
    }

    /// Adds what another run of the same design has covered.
    pub fn merge(&mut self, other: Self) {
        for (name, hits) in other.points {
            *self.points.entry(name).or_default() += hits;
        }
        for (path, (width, moved)) in other.toggles {
            let (_, own) = self.toggles.entry(path).or_insert((width, moved.clone()));
            own.as_flattened_mut()
                .iter_mut()
                .zip(moved.as_flattened())
                .for_each(|(own, bits)| *own |= bits);
        }
        for (path, (names, steps)) in other.machines {
            let (_, own) = self.machines.entry(path).or_insert((names, Transitions::new()));
            steps.into_iter().for_each(|(step, count)| *own.entry(step).or_default() += count);
        }
    }

    /// Each cover point, as `instance: name` or for the top just `name`, and how often it held.
    pub fn points(&self) -> impl Iterator<Item = (&str, u64)> {
        self.points.iter().map(|(name, &hits)| (name.as_str(), hits))
    }

    /// Each signal, with the number of its bits that have both risen and fallen, and its width.
    pub fn toggles(&self) -> impl Iterator<Item = (&str, u32, u32)> {
        self.toggles.iter().map(|(path, (width, moved))| {
            (
                path.as_str(),
                moved.iter().map(|[rose, fell]| (rose & fell).count_ones()).sum(),
                *width,
            )
        })
    }

    /// Each state of each signal that has states, and the edges of its clock at which it was seen.
    pub fn states(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.machines.iter().flat_map(|(path, (names, steps))| {
            (0..).zip(names).map(move |(value, name)| {
                let arrivals = steps.iter().filter(|&(&(_, to), _)| to == value);
                (path.as_str(), name.as_str(), arrivals.map(|(_, count)| count).sum())
            })
        })
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |hits: u64| if hits == 0 { "NEVER".to_owned() } else { hits.to_string() };
        let hit = self.points().filter(|&(_, hits)| hits > 0).count();
        writeln!(f, "cover points: {hit} of {}", self.points.len())?;
        self.points().try_for_each(|(name, hits)| writeln!(f, "  {:>9}  {name}", count(hits)))?;
        if self.toggles.is_empty() {
            return writeln!(f, "states and toggles: not collected");
        }

        let seen = self.states().filter(|&(.., edges)| edges > 0).count();
        writeln!(f, "states: {seen} of {}", self.states().count())?;
        for (path, state, edges) in self.states() {
            let (names, steps) = &self.machines[path];
            let name = |value: u64| names.get(value as usize).cloned().unwrap_or(value.to_string());
            let exits = steps.keys().filter(|&&(from, to)| from != to && name(from) == state);
            let exits: Vec<String> = exits.map(|&(_, to)| name(to)).collect();
            let exits = if exits.is_empty() {
                String::new()
            } else {
                format!(", left for {}", exits.join(", "))
            };
            writeln!(f, "  {:>9}  {path} = {state}{exits}", count(edges))?;
        }

        let sum =
            |(toggled, all), (_, own, width)| (toggled + u64::from(own), all + u64::from(width));
        let (toggled, all) = self.toggles().fold((0, 0), sum);
        writeln!(f, "toggles: {toggled} of {all} bits rose and fell")?;
        let mut short = self.toggles().filter(|(_, toggled, width)| toggled < width);
        for (path, toggled, width) in short.by_ref().take(MOST_LISTED) {
            writeln!(f, "  {:>9}  {path}", format!("{toggled} of {width}"))?;
        }
        match short.count() {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more signals"),
        }
    }
}
