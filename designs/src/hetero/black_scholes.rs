//! The prices of European options.

use cyclane_testbench::seeded;
use rand::Rng;

use super::{Access, Execution, Input, Number, Program, Range, Workload};

/// The kernel, in OpenCL C.
pub const SOURCE: &str = include_str!("kernels/black_scholes.cl");
/// What [`Program::build`] makes of it, under the name `black_scholes.cl`.
pub const IMAGE: &[u8] = include_bytes!("kernels/black_scholes.elf");

/// Options in one market.
#[derive(Clone, Debug, PartialEq)]
pub struct Portfolio {
    /// For each, the asset's price now, the strike price and the years until it expires.
    pub options: Vec<[f32; 3]>,
    /// The risk-free rate of interest, a year.
    pub rate: f32,
    /// The asset's volatility, a year.
    pub volatility: f32,
}

impl Portfolio {
    /// `count` options with prices from 5 to 100 and terms from 3 months to 10 years, at a rate of 2% and
    /// a volatility of 30%.
    pub fn random(count: usize, seed: u64) -> Self {
        let mut rng = seeded(seed, "options");
        let option = |_| [5.0..100.0, 5.0..100.0, 0.25..10.0].map(|range| rng.random_range(range));
        Self { options: (0..count).map(option).collect(), rate: 0.02, volatility: 0.3 }
    }

    /// The price of each option's call and put by the closed formula, in double precision.
    pub fn reference(&self) -> Vec<[f64; 2]> {
        let (rate, volatility) = (f64::from(self.rate), f64::from(self.volatility));
        let normal = |d: f64| 0.5 * libm::erfc(-d * std::f64::consts::FRAC_1_SQRT_2);
        let prices = |option: &[f32; 3]| {
            let [spot, strike, years] = option.map(f64::from);
            let d = |sign: f64| {
                let drift = (rate + sign * volatility * volatility / 2.0) * years;
                ((spot / strike).ln() + drift) / (volatility * years.sqrt())
            };
            let discounted = strike * (-rate * years).exp();
            let (d1, d2) = (d(1.0), d(-1.0));
            [
                spot * normal(d1) - discounted * normal(d2),
                discounted * normal(-d2) - spot * normal(-d1),
            ]
        };
        self.options.iter().map(prices).collect()
    }

    /// The greatest distance of `prices` from the [`reference`](Self::reference). A NaN is infinitely far.
    pub fn error(&self, prices: &[[f32; 2]]) -> f64 {
        let reference = self.reference();
        let pairs = prices.as_flattened().iter().zip(reference.as_flattened());
        let errors = pairs.map(|(&price, exact)| (f64::from(price) - exact).abs());
        errors
            .fold(0.0, |worst, error| if error.is_nan() { f64::INFINITY } else { error.max(worst) })
    }

    /// A work-item for each option.
    pub fn workload(&self) -> Workload {
        let column = |index: usize| Vec::from_iter(self.options.iter().map(|option| option[index]));
        let mut values =
            Vec::from([0, 1, 2].map(|index| Input::buffer(Access::ReadOnly, &column(index))));
        values.extend(vec![Input::buffer(Access::WriteOnly, &vec![0f32; self.options.len()]); 2]);
        values.extend([self.rate, self.volatility].map(Input::number));
        let kernel = Program::shipped(IMAGE);
        Workload { kernel, values, range: Range::line(self.options.len()) }
    }
}

/// The price of each option's call and put, from a run of a [`Portfolio::workload`].
pub fn prices(execution: &Execution) -> Vec<[f32; 2]> {
    let [calls, puts] = [0, 1].map(|index| f32::from_bytes(&execution.outputs[index]));
    calls.into_iter().zip(puts).map(Into::into).collect()
}
