//! Constant matrices times a stream of vectors, for each of the six fields.
//!
//! The hardware has `unroll` columns. Each holds one entry of the vector, while all the rows pass by,
//! one in a cycle. Meanwhile it is handed its entry for the next pass. A vector that is longer than
//! `unroll` takes several passes, whose sums are added up row by row.

use std::array::from_fn;

use cyclane_hdl::prelude::*;
use cyclane_ip::{Float, Fpu, StreamExt, tree};
use ndarray::Array2;

use super::streams::{FORMAT, FieldPair, count_modulo};

/// A row's sum comes round again no sooner than this, so that the adder has finished with it.
const FEWEST_ROWS_IN_TURN: usize = Float::ADD_LATENCY + 2;

/// Takes the entries of each vector, several at a time, and gives each row's sum for every matrix.
#[module(name = "maxwell_product")]
pub(super) fn product(
    matrices: &[Array2<f64>],
    unroll: usize,
    entries: Stream<Vec<FieldPair>>,
) -> Stream<Vec<FieldPair>> {
    let (rows, passes, lanes) =
        (matrices[0].nrows(), matrices[0].ncols() / unroll, entries.data.len());
    let turns = if passes > 1 { rows.max(FEWEST_ROWS_IN_TURN) } else { rows };
    let counter = |count: usize| Reg::with_reset(unsigned(width_for(count - 1)));
    let (place, turn, address) = (counter(unroll / lanes), counter(turns), counter(passes * turns));
    let is_loaded = Reg::with_reset(bit());

    let (is_first_pass, is_result): (Signal, Signal) = match passes {
        1 => (true.into(), true.into()),
        _ => (address.lt(turns), address.ge((passes - 1) * turns) & turn.le(rows - 1)),
    };
    let steps = Stream::new(is_loaded | turn.ne(0), (*address, is_first_pass, is_result));
    let begins_pass = steps.fire() & turn.eq(0);
    let _ = count_modulo(turn, turns, steps.fire());
    let _ = count_modulo(address, passes * turns, steps.fire());

    entries.ready.set(!is_loaded | begins_pass);
    let loads = entries.fire();
    is_loaded.set(count_modulo(place, unroll / lanes, loads) & loads | is_loaded & !begins_pass);

    let sums = steps.pipeline(|(address, is_first_pass, is_result)| {
        let column = |index: usize| {
            let weight = |step: usize, matrix: &Array2<f64>| {
                matrix.get((step % turns, step / turns * unroll + index)).copied().unwrap_or(0.0)
            };
            let weights = |step| matrices.iter().map(|matrix| weight(step, matrix)).collect();
            let weights: Vec<Vec<f64>> = (0..passes * turns).map(weights).collect();
            let is_loading = loads & place.eq(index / lanes);
            column(&weights, entries.data[index % lanes], is_loading, begins_pass, address)
        };
        let columns = Vec::from_iter((0..unroll).map(column));
        let sum = |matrix: usize, half: usize, axis: usize| {
            let sum = sum(columns.iter().map(|terms| terms[matrix][half][axis]).collect());
            if passes > 1 {
                Fpu::current().accumulate_in_turn(sum, is_first_pass, turns)
            } else {
                sum
            }
        };
        let sums =
            |matrix| -> FieldPair { from_fn(|half| from_fn(|axis| sum(matrix, half, axis))) };
        (Vec::from_iter((0..matrices.len()).map(sums)), is_result)
    });
    sums.filter(|&(_, is_result)| is_result).map(|(sums, _)| sums)
}

/// One entry, times each matrix's weight at `address`.
#[module(name = "maxwell_column")]
fn column(
    weights: &[Vec<f64>],
    entry: FieldPair,
    is_loading: Signal,
    begins_pass: Signal,
    address: Signal,
) -> Vec<FieldPair> {
    let words =
        weights.iter().map(|row| Vec::from_iter(row.iter().map(|&w| Float::constant(FORMAT, w))));
    let table = Memory::new(vec![Float::zero(FORMAT); weights[0].len()], weights.len())
        .with_contents(words);
    let (next, held) = (Reg::new(entry.zeroed()), Reg::new(entry.zeroed()));
    when(is_loading, || next.set(entry));
    when(begins_pass, || held.set(next));

    let weights = table.read(address);
    let entry = weights.alongside(held);
    weights.iter().map(|&weight| entry.map(|half| half.map(|value| weight * value))).collect()
}

#[module(name = "maxwell_sum")]
fn sum(terms: Vec<Float>) -> Float {
    tree(terms, |a, b| a + b)
}
