//! Draws one CDL link under many seeds, for `tests/channel/sionna_comparison.py`.
//!
//! `channel_draws MODEL COUNT FOLDER` writes `h.npy`, which is draws × rx × tx × taps × knots with the
//! knots 2 ms apart, and `delays.npy` in seconds.

use std::error::Error;
use std::fs::File;
use std::path::Path;

use cyclane_accel::data::npy;
use cyclane_designs::channel::{Panel, Pattern, Scenario};
use ndarray::{Array1, Axis};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, count, folder] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: channel_draws MODEL COUNT FOLDER".into());
    };
    let tx_panel = Panel { pattern: Pattern::Sector, ..Panel::base_station() };
    let (model, samples) = (model.parse()?, 245_760);
    let link = Scenario { model, rx: 4, tx: 8, slots: 4, samples, tx_panel, ..Scenario::default() };

    let draw = |seed| Scenario { seed, ..link.clone() }.channel().map(|(_, gains)| gains);
    let draws = (0..count.parse()?).map(draw).collect::<Result<Vec<_>, _>>()?;
    let draws = ndarray::stack(Axis(0), &Vec::from_iter(draws.iter().map(|gains| gains.view())))?;
    let delays =
        Array1::from_iter(model.profile().iter().map(|path| path.delay * link.delay_spread));
    npy::write(File::create(Path::new(folder).join("h.npy"))?, draws.view())?;
    Ok(npy::write(File::create(Path::new(folder).join("delays.npy"))?, delays.view())?)
}
