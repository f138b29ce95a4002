//! What `--plot` draws.

use cyclane_accel::plot::{Content, Figure, Mark, Panel, Series};
use ndarray::{Array2, ArrayView1};
use num_complex::Complex64;

use super::data::Link;

/// The columns and the rows of the frequency response.
const FREQUENCIES: usize = 400;
const INSTANTS: usize = 60;
/// How far below its peak a panel reaches, in dB.
const DEPTH: f64 = 40.0;
/// The OFDM symbols in the constellation.
const SYMBOLS: usize = 2;
/// Points of the constellation that a deep fade has thrown past this are left out.
const REACH: f64 = 1.5;
/// The most received samples that are drawn as they are.
const MOST_SAMPLES: usize = 8_192;

/// `received` is the output of the first antenna.
pub fn figure(link: &Link, received: ArrayView1<Complex64>) -> Figure {
    let panels = vec![delay_profile(link), frequency_response(link), constellation(link, received)];
    Figure { title: link.describe(), panels }
}

fn decibels(power: f64) -> f64 {
    10.0 * power.max(f64::MIN_POSITIVE).log10()
}

fn delay_profile(link: &Link) -> Panel {
    let (unit, scale) = link.sample_rate.map_or(("samples", 1.0), |rate| ("ns", 1e9 / rate));
    let taps = link.workload.delay_profile().into_iter();
    let taps = Vec::from_iter(taps.map(|(delay, power)| (delay as f64 * scale, decibels(power))));
    let floor = taps.iter().map(|&(_, power)| power).fold(f64::MIN, f64::max) - DEPTH;
    let stem = |&(delay, power): &(f64, f64)| [floor, power.max(floor), floor].map(|y| (delay, y));
    let name = "this channel".into();
    let mut series =
        vec![Series { name, mark: Mark::Line, points: taps.iter().flat_map(stem).collect() }];
    if let Some(scenario) = &link.scenario {
        let spread = scenario.delay_spread * scenario.sample_rate;
        let points = scenario.model.profile().into_iter().map(|path| {
            let delay = path.delay * spread + scenario.filter_delay() as f64;
            (delay * scale, decibels(path.scattered + path.direct))
        });
        let points = points.collect();
        series.push(Series { name: "the model".into(), mark: Mark::Dots, points });
    }
    Panel::new(format!("delay ({unit})"), "power (dB)", Content::Series(series))
}

fn frequency_response(link: &Link) -> Panel {
    let length = link.workload.input().ncols();
    let frequencies =
        (0..FREQUENCIES).map(|column| (column as f64 + 0.5) / FREQUENCIES as f64 - 0.5);
    let (frequencies, rows) = (Vec::from_iter(frequencies), INSTANTS.min(length));
    let mut values = Array2::zeros((rows, FREQUENCIES));
    for (index, mut row) in values.rows_mut().into_iter().enumerate() {
        let sample = (2 * index + 1) * length / (2 * rows);
        let response = link.workload.frequency_response((0, 0), sample, &frequencies);
        row.assign(&response.mapv(|gain| decibels(gain.norm_sqr())));
    }
    let floor = values.iter().copied().fold(f64::MIN, f64::max) - DEPTH;
    values.mapv_inplace(|value| value.max(floor));

    let (x_unit, band, y_unit, duration) = match link.sample_rate {
        Some(rate) => ("MHz", rate / 1e6, "ms", length as f64 / rate * 1e3),
        None => ("turns a sample", 1.0, "samples", length as f64),
    };
    let (x, y) = (-band / 2.0..band / 2.0, 0.0..duration);
    let x_label = format!("frequency ({x_unit}), between the first antennas");
    let content = Content::HeatMap { x, y, values, label: "gain (dB)".into() };
    Panel::new(x_label, format!("time ({y_unit})"), content)
}

fn constellation(link: &Link, received: ArrayView1<Complex64>) -> Panel {
    let symbols = if link.input.is_none() { SYMBOLS } else { 0 };
    let mut points = link.workload.constellation(received, symbols);
    let (name, note) = if points.is_empty() {
        points.extend(received.iter().step_by(received.len().div_ceil(MOST_SAMPLES)));
        ("received samples", String::new())
    } else {
        let all = points.len();
        points.retain(|point| point.re.abs().max(point.im.abs()) <= REACH);
        ("subcarriers", format!(", equalised; {} of {all} lie outside", all - points.len()))
    };
    let points = points.iter().map(|point| (point.re, point.im)).collect();
    let content = Content::Series(vec![Series { name: name.into(), mark: Mark::Dots, points }]);
    Panel::new(format!("in phase, at the first receive antenna{note}"), "quadrature", content)
}
