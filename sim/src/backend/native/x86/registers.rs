//! Register allocation by linear scan. A local stays in one place for all its life, as most
//! instructions can take an operand from memory.

use super::encoder::Register;
use crate::backend::native::program::{Source, Statement};

/// All but the stack pointer, the two bases, and two that any statement may use.
const REGISTERS: [Register; 11] = [2, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

#[derive(Clone, Copy)]
pub(super) enum Home {
    Register(Register),
    /// The index of a word in memory.
    Spill(usize),
}

#[derive(Clone, Copy, Default)]
struct Life {
    /// The numbers of its first and its last statement, counted from 1.
    start: usize,
    end: usize,
    /// Its uses in an average run.
    weight: f32,
    /// A local whose register would save a move.
    hint: Option<usize>,
}

/// The home of each of the `count` locals of a kernel.
pub(super) fn allocate(count: usize, body: &[Statement]) -> Vec<Home> {
    let (mut lives, mut order) = (vec![Life::default(); count], Vec::new());
    survey(body, 1.0, &mut 0, &mut lives, &mut order);
    let (mut homes, mut spills) = (vec![Home::Spill(0); count], 0..);
    let mut holders = [None::<usize>; REGISTERS.len()];
    for local in order {
        let Life { start, hint, .. } = lives[local];
        let is_free =
            |&index: &usize| holders[index].is_none_or(|holder| lives[holder].end <= start);
        let all = || 0..REGISTERS.len();
        let hinted = all().find(|&index| hint.is_some() && holders[index] == hint).filter(is_free);
        let density = |local: usize| lives[local].weight / (lives[local].end - start + 1) as f32;
        let index = hinted.or_else(|| all().find(is_free)).or_else(|| {
            let held = holders.iter().flatten().copied().enumerate();
            let (index, idlest) = held.min_by(|a, b| density(a.1).total_cmp(&density(b.1)))?;
            let is_idler = density(idlest) < density(local);
            homes[if is_idler { idlest } else { local }] = Home::Spill(spills.next()?);
            is_idler.then_some(index)
        });
        if let Some(index) = index {
            (holders[index], homes[local]) = (Some(local), Home::Register(REGISTERS[index]));
        }
    }
    homes
}

/// Finds the `lives` of the locals, and the `order` in which they begin.
fn survey(
    body: &[Statement],
    odds: f32,
    number: &mut usize,
    lives: &mut [Life],
    order: &mut Vec<usize>,
) {
    for statement in body {
        *number += 1;
        let mut hint = None;
        for operand in statement.operands() {
            if let Source::Local(local) = operand.source {
                (lives[local].end, lives[local].weight) = (*number, lives[local].weight + odds);
                hint = hint.or(Some(local));
            }
        }
        match *statement {
            Statement::Assign { local, .. } => {
                if lives[local].start == 0 {
                    order.push(local);
                    lives[local] = Life { start: *number, hint, ..Life::default() };
                }
                (lives[local].end, lives[local].weight) = (*number, lives[local].weight + odds);
            }
            Statement::If { odds: own, arms: [ref yes, ref no], .. } => {
                survey(yes, odds * own, number, lives, order);
                survey(no, odds * (1.0 - own), number, lives, order);
            }
            _ => {}
        }
    }
}
