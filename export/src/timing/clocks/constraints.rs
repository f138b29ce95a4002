//! Generated clocks and their relations, in the commands that Vivado and Quartus share.

use super::nets::Maker;
use super::plan::{self, Bound, Shape};
use super::{ClockPlan, Object};

/// How one vendor's constraints differ from the other's.
pub trait Dialect {
    /// The option of `set_clock_groups` for clocks of which only one exists at a time.
    const EXCLUSIVE: &str;
    /// What says that a clock is its master's, through logic alone.
    const UNCHANGED: &str;
    /// Whether a clock is found by its name, even where it is the only one on its net.
    const NAMES_ALL: bool;

    /// The port or the pin.
    fn object(&self, object: &Object) -> String;
    /// The one clock at `object`, which has not been given a name.
    fn clock_at(&self, object: &Object) -> String;
    /// So many periods of the clock input `pin`.
    fn periods(&self, pin: usize, count: f64) -> String;
}

impl ClockPlan {
    /// What follows the clocks of the pins and of the PLLs. It is empty if there are no others.
    pub fn constraints<D: Dialect>(&self, dialect: &D) -> String {
        let is_shared = |index: usize| {
            self.clocks.iter().filter(|own| own.net == self.clocks[index].net).nth(1).is_some()
        };
        let is_named = |index: usize| {
            self.clocks[index].master.is_some() && (D::NAMES_ALL || is_shared(index))
        };
        let object = |index: usize| &self.objects[self.clocks[index].net];
        let clock = |index: usize| match is_named(index) {
            true => format!("[get_clocks {{{}}}]", self.names[index]),
            false => dialect.clock_at(object(index)),
        };

        let mut text = String::new();
        for (index, own) in self.clocks.iter().enumerate() {
            let Some((master, shape)) = own.master else { continue };
            if index == 0 || self.clocks[index - 1].net != own.net {
                text += &format!("\n# {}\n", comment(&self.nets.all[own.net]));
            }
            text += "create_generated_clock";
            if is_named(index) {
                text += &format!(" -name {}", self.names[index]);
            }
            if is_shared(index) {
                text += &format!(" -add -master_clock {}", clock(master));
            }
            let shape = match shape {
                Shape::Same { is_inverted: false } => D::UNCHANGED.to_owned(),
                Shape::Same { is_inverted: true } => "-divide_by 1 -invert".to_owned(),
                Shape::Edges([1, fall, rise]) if rise + 1 == 2 * fall => {
                    format!("-divide_by {}", rise / 2)
                }
                Shape::Edges([first, fall, rise]) => format!("-edges {{{first} {fall} {rise}}}"),
            };
            let [source, target] = [master, index].map(|own| dialect.object(object(own)));
            text += &format!(" -source {source} {shape} {target}\n");
        }

        for groups in plan::exclusive_groups(&self.clocks) {
            let group = |own: &Vec<usize>| {
                let names = Vec::from_iter(own.iter().map(|&index| self.names[index].as_str()));
                format!(" -group [get_clocks {{{}}}]", names.join(" "))
            };
            let groups = String::from_iter(groups.iter().map(group));
            text += &format!(
                "\n# A multiplexer passes one clock at a time.\nset_clock_groups {}{groups}\n",
                D::EXCLUSIVE
            );
        }

        let bounds = plan::bounds(&self.nets, &self.clocks);
        if !bounds.is_empty() {
            text +=
                "\n# A divider may start at any edge of its source, so the nearest edges count.\n";
        }
        for Bound { clocks, gaps } in bounds {
            let ([from, to], pin) = (clocks.map(clock), self.clocks[clocks[0]].grid.pin);
            let is_even = gaps.as_flattened().iter().all(|&gap| gap == gaps[0][0]);
            let edges = if is_even { &[""][..] } else { &["rise_", "fall_"] };
            for (launch, gaps) in edges.iter().zip(gaps) {
                for (sample, gap) in edges.iter().zip(gaps) {
                    let time = dialect.periods(pin, gap);
                    text +=
                        &format!("set_max_delay -{launch}from {from} -{sample}to {to} {time}\n");
                }
            }
            text += &format!("set_min_delay -from {from} -to {to} 0\n");
        }
        text
    }
}

fn comment(maker: &Maker) -> String {
    match maker {
        Maker::Register(_, ratio) => {
            format!("A register makes this clock, with at least {ratio} cycles in a period.")
        }
        Maker::Divider(_, ratio) => format!("A gate passes one pulse in {ratio}."),
        Maker::Multiplexer(_) => "A multiplexer of clocks.".to_owned(),
        Maker::Pin | Maker::Pll(_) | Maker::Forwarded(_) => {
            "A clock that leaves by a pin.".to_owned()
        }
    }
}
