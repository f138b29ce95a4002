//! The hardware. Values travel between its parts as packets of [`Beat`]s, a lane for each value and
//! a packet for each row.

mod arithmetic;
mod banks;
mod beats;
mod boards;
mod engine;
mod finisher;
mod link;
mod loader;
mod map;

use cyclane_hdl::netlist::{Binary, Op};
use cyclane_hdl::prelude::*;
use cyclane_hdl::{Beat, Part};
use cyclane_ip::job;

pub use self::map::{LoadFault, RULES, mlp};
use super::{Error, Parameters, Plan};

/// What is being built.
#[derive(Clone, Copy)]
struct Build<'a> {
    plan: &'a Plan,
    /// The weights, if they are part of the design.
    fixed: Option<&'a Parameters>,
}

impl Build<'_> {
    /// The bits of a value.
    fn bits(self) -> usize {
        self.plan.settings.format.bits()
    }

    /// The type of a beat of `values`.
    fn beat(self, values: usize) -> Beat {
        Beat::lanes(values, self.bits())
    }
}

/// The accelerator of `plan`. With `fixed` weights it has ROM in place of RAM, and no AXI4 master.
///
/// Several boards make a [system](Netlist::system), whose pins start with `board0_` and so on. For
/// the `top` `mlp_top`, its parts are `mlp_board0_top` and so on.
pub fn netlist(top: &str, plan: &Plan, fixed: Option<&Parameters>) -> Result<Netlist, Error> {
    fixed.map(|parameters| parameters.check(plan)).transpose()?;
    let (build, boards) = (Build { plan, fixed }, plan.boards.len());
    let first = |top: &str| job::top(top, mlp::MAP, |registers| boards::first(build, registers));
    if boards == 1 {
        return Ok(first(top)?);
    }
    let part = |index: usize| {
        let name = format!("board{index}");
        let top = format!("{}_{name}_top", top.strip_suffix("_top").unwrap_or(top));
        let netlist = match index {
            0 => first(&top)?,
            _ => Netlist::build(&top, || boards::remote(build, index))?,
        };
        let partners = if index == 0 { 1..boards } else { 0..1 };
        let clock = |partner| (format!("link{partner}_rx_clk"), plan.clock(partner));
        let own =
            (index > 0 && plan.settings.shares_clock).then(|| ("aclk".to_owned(), plan.clock(0)));
        Ok(Part { name, netlist, borrowed_clocks: partners.map(clock).chain(own).collect() })
    };
    Ok(Netlist::system(top, (0..boards).map(part).collect::<Result<Vec<_>, Error>>()?)?)
}

/// The accelerator of one board with `fixed` weights, as a part of your own design: two streams, and
/// no registers.
///
/// A word of `inputs` has [`Plan::input_width`] values, and each row starts a new one. The results
/// of a row are a packet, with a lane for each value.
#[module(name = "mlp")]
pub fn inference(plan: &Plan, fixed: &Parameters, inputs: Stream<Signal>) -> Stream<Beat> {
    let build = Build { plan, fixed: Some(fixed) };
    let (given, wanted) = (inputs.data.width(), plan.input_width * build.bits());
    if let Err(error) = fixed.check(plan) {
        refuse(error.to_string());
    }
    if plan.boards.len() > 1 {
        refuse("a part of a design is on one board; `netlist` makes several");
    }
    if given != wanted {
        refuse(format!("this network takes words of {wanted} bits, not {given}"));
    }
    boards::alone(build, inputs.map(Signal::as_unsigned))
}

/// The signed multipliers of 18 × 18 bits that the products in `netlist` take. A wider operand is
/// cut into parts of 17 bits.
pub fn multipliers(netlist: &Netlist) -> usize {
    let mut counts: Vec<usize> = Vec::new();
    for module in netlist.modules() {
        let parts = |operand| {
            let cyclane_hdl::Shape { width, signed } = module[operand].shape;
            (width - usize::from(signed)).div_ceil(17).max(1)
        };
        let own = module.nodes.iter().map(|node| match node.op {
            Op::Binary(Binary::Mul, a, b) => parts(a) * parts(b),
            _ => 0,
        });
        counts.push(own.chain(module.instances.iter().map(|child| counts[child.module])).sum());
    }
    counts[counts.len() - 1]
}
