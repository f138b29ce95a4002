//! The volume kernel: all of the equations that lies within an element.

use std::array::from_fn;

use cyclane_hdl::prelude::*;
use cyclane_ip::{Float, StreamExt, dot};

use super::product::product;
use super::streams::{FieldPair, repeat};
use crate::maxwell::Settings;
use crate::maxwell::layout::{Cell, WAVEFORMS};

/// For each node, −curl E − (M + σ* H) and curl H − (J + σ E).
#[module(name = "maxwell_volume")]
pub(super) fn volume(
    settings: &Settings,
    amplitudes: [Float; WAVEFORMS],
    cells: Stream<Cell<Float>>,
    nodes: Stream<FieldPair>,
) -> Stream<FieldPair> {
    let element = settings.element;
    let [entries, nodes] = nodes.fork();
    let slopes =
        product(&element.derivatives, settings.volume_unroll, entries.map(|node| vec![node]));
    let amplitude =
        |cell: &Cell<Float>| cell.waveform.bits().low(width_for(WAVEFORMS)).choose(&amplitudes);
    let cells = repeat(cells.map(|cell| (cell, amplitude(&cell))).register(), element.nodes());

    let nodes = nodes.fifo(2 * element.nodes() + 96).zip(cells);
    slopes.zip(nodes).pipeline(|(slopes, (fields, ((cell, amplitude), _)))| {
        let [curl_h, curl_e] =
            from_fn(|half| curl(cell.gradients, from_fn(|edge| slopes[edge][half])));
        let curls = [curl_e.map(|part| -part), curl_h];
        let current = |half: usize, axis: usize| {
            amplitude * cell.current[half][axis] + cell.conductivity[half] * fields[half][axis]
        };
        from_fn(|half| from_fn(|axis| curls[half][axis] - current(half, axis)))
    })
}

/// The curl of a field, from its `slopes` along the element's three edges.
#[module(name = "maxwell_curl")]
fn curl(gradients: [[Float; 3]; 3], slopes: [[Float; 3]; 3]) -> [Float; 3] {
    let derivative = |of: usize, by: usize| {
        dot(slopes.map(|slope| slope[of]), gradients.map(|gradient| gradient[by]))
    };
    [(1, 2), (2, 0), (0, 1)].map(|(a, b)| derivative(b, a) - derivative(a, b))
}
