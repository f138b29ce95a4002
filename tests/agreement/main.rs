//! The promise: both engines and the exported Verilog agree, with each other and with arithmetic.

#[cfg(feature = "synth")]
mod block_ram;
mod clocks;
mod exported_testbench;
mod expressions;
mod generator;
mod imports;
mod loops;
mod made_clocks;
mod near_misses;
mod operations;
mod pitfalls;
mod pll;
mod random;
mod tristates;
#[cfg(feature = "synth")]
mod vendor;

use cyclane::prelude::*;
use cyclane::testbench::{Partner, Testbench};
use rand::Rng;

/// Who evaluates a design.
#[derive(Clone, Copy, Debug)]
enum Judge {
    Interpreted,
    Compiled,
    /// The interpreter, held against Icarus at every edge.
    Icarus,
}

/// Makes one test for each [`Judge`] from a function that takes one.
macro_rules! for_each_judge {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn interpreted() {
                super::$check(crate::Judge::Interpreted);
            }

            #[test]
            fn compiled() {
                super::$check(crate::Judge::Compiled);
            }

            #[test]
            #[ignore = "needs Icarus Verilog"]
            fn icarus() {
                super::$check(crate::Judge::Icarus);
            }
        }
    )*};
}
use for_each_judge;

impl Judge {
    /// Applies each row of inputs for one cycle, and returns the outputs before its edge.
    fn run(self, netlist: &Netlist, rows: &[Vec<Bits>]) -> Vec<Vec<Bits>> {
        let engine =
            if matches!(self, Self::Compiled) { Engine::Compiled } else { Engine::Interpreted };
        let partner = matches!(self, Self::Icarus).then_some(Partner::Icarus);
        Testbench::new(netlist).engine(engine).lockstep(partner).allow_collisions().run(
            async |tb| {
                let top = netlist.top();
                let inputs: Vec<_> = top.inputs.iter().map(|port| tb.input(&port.name)).collect();
                let outputs: Vec<_> =
                    top.outputs.iter().map(|port| tb.output(&port.name)).collect();
                let mut results = Vec::new();
                for row in rows {
                    assert_eq!(row.len(), inputs.len());
                    inputs.iter().zip(row).for_each(|(input, value)| input.set(value.clone()));
                    tb.edge().await;
                    results.push(outputs.iter().map(|output| output.get()).collect());
                }
                results
            },
        )
    }
}

/// Random bits, often at a corner: near zero, near all ones, or with whole limbs of either.
fn random_bits(rng: &mut impl Rng, width: usize) -> Bits {
    let (style, place) = (rng.random_range(0..10), rng.random_range(0..width));
    let limb = |index: usize| match style {
        0 if index == 0 => rng.random_range(0..4),
        1 if index == 0 => rng.random_range(0..320),
        2 if index == 0 => !rng.random_range(0..4),
        0 | 1 => 0,
        2 => u64::MAX,
        3 => u64::from(index == place / 64) << (place % 64),
        4 => [0, u64::MAX, rng.random()][rng.random_range(0..3)],
        _ => rng.random(),
    };
    Bits::new(width, (0..).map(limb))
}
