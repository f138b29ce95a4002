//! Follows bits through slices and concatenations, which cost hardware nothing and software much.
//!
//! Each value is kept as its [`Wiring`], and becomes a word only for a user that needs one. So a field
//! that is packed into a struct and taken out again is never moved, a multiplexer of structs becomes
//! multiplexers of the fields that differ, and bits that nothing reads are not computed.

mod demand;
mod wiring;

use self::demand::Demand;
use self::wiring::{Field, Wiring, possible_bits};
use crate::ir::{Before, Binary, Ir, Op, Unary, Value, mask, width_of};

/// Wiring with several users is built once if it takes this many operations, and else for each user.
const WORTH_SHARING: u32 = 4;

pub(super) fn run(ir: &mut Ir, outputs: &[usize]) -> bool {
    let demands = demand::of_values(ir, outputs);
    let mut pass = BitFields { demands, forms: Vec::new(), possible: Vec::new() };
    ir.rebuild(|ir, old, value, _| {
        let Demand { bits, words, .. } = pass.demands[value.index()];
        let form = if bits == 0 { Form::default() } else { pass.form(ir, old, value) };
        let is_word = words > 0 || form.word.is_some();
        pass.forms.push(form);
        // A signal must be right in all its bits, so one with others keeps its own logic.
        (is_word && bits == mask(old[value].width)).then(|| pass.word(ir, value))
    })
}

/// The demanded bits of an old value, in terms of new ones.
#[derive(Default)]
struct Form {
    /// Back to the operations that compute those bits.
    deep: Wiring,
    /// The cheapest way to them, which may start from words that are built anyway.
    best: Wiring,
    /// Its word, once that is built.
    word: Option<Value>,
}

struct BitFields {
    /// For each old value.
    demands: Vec<Demand>,
    forms: Vec<Form>,
    /// For each new value, the bits that can be set.
    possible: Vec<u64>,
}

impl BitFields {
    fn form(&mut self, ir: &mut Ir, old: &Before, value: Value) -> Form {
        let demand = self.demands[value.index()];
        let op = old[value].op.clone();
        if demand.is_wiring {
            let deep = wire(old, &op, demand.bits, |own| self.forms[own.index()].deep.clone());
            let near = wire(old, &op, demand.bits, |own| self.nearest(ir, own));
            let is_deep = deep.cost(demand.bits) <= near.cost(demand.bits);
            return Form { best: if is_deep { deep.clone() } else { near }, deep, word: None };
        }
        if let Some(split) = self.split_select(ir, &op, demand) {
            return Form { best: split.clone(), deep: split, word: None };
        }
        let word = self.split_comparison(ir, old, &op).unwrap_or_else(|| {
            op.operands().for_each(|own| _ = self.word(ir, own));
            let word = |own: Value| self.forms[own.index()].word.expect("it has been built");
            let truncates = matches!(op, Op::Unary(..) | Op::Binary(..));
            ir.build(op.clone().map(word), if truncates { width_of(demand.bits) } else { 64 })
        });
        let deep = self.whole(ir, word).moved(0, demand.bits & demand.possible);
        Form { best: deep.clone(), deep, word: Some(word) }
    }

    /// A new value as a single field.
    fn whole(&mut self, ir: &Ir, source: Value) -> Wiring {
        for index in self.possible.len()..=source.index() {
            self.possible.push(possible_bits(ir, Value(index as u32), &self.possible));
        }
        let bits = self.possible[source.index()];
        match ir.as_constant(source) {
            Some(constant) => Wiring { constant, fields: Vec::new() },
            None => {
                let fields = vec![Field { source, source_bits: bits, shift: 0, bits }];
                Wiring { constant: 0, fields }
            }
        }
    }

    fn word(&mut self, ir: &mut Ir, value: Value) -> Value {
        let (form, bits) = (&mut self.forms[value.index()], self.demands[value.index()].bits);
        *form.word.get_or_insert_with(|| form.best.build(ir, bits))
    }

    /// An operand of wiring: its word if that is built anyway, and else what it is made of.
    fn nearest(&mut self, ir: &mut Ir, value: Value) -> Wiring {
        let (Form { best, .. }, demand) = (&self.forms[value.index()], self.demands[value.index()]);
        if demand.words == 0 && !(demand.is_shared && best.cost(demand.bits) >= WORTH_SHARING) {
            return best.clone();
        }
        let (bits, word) = (best.bits(), self.word(ir, value));
        self.whole(ir, word).moved(0, bits)
    }

    /// One multiplexer for each part in which the arms have other sources, if that is cheaper.
    fn split_select(&mut self, ir: &mut Ir, op: &Op, demand: Demand) -> Option<Wiring> {
        let &Op::Select(condition, yes, no) = op else { return None };
        let arms = [yes, no].map(|arm| self.forms[arm.index()].best.moved(0, demand.bits));
        let variable = arms.each_ref().map(|arm| arm.bits() & !arm.constant);
        let constant = arms[0].constant & arms[1].constant;
        let open = (arms[0].bits() | arms[1].bits()) & !constant;
        let parts = |arm: usize| {
            let fields = arms[arm].fields.iter().map(|field| (Some(*field), field.bits));
            fields.chain([(None, open & !variable[arm])])
        };
        let (mut same, mut choices) = (Wiring { constant, fields: Vec::new() }, Vec::new());
        for ((a, bits), (b, others)) in parts(0).flat_map(|a| parts(1).map(move |b| (a, b))) {
            let (bits, low) = (bits & others, (bits & others).trailing_zeros() as i32);
            match a.zip(b) {
                _ if bits == 0 => {}
                Some((a, b)) if a.is_like(&b) => same.fields.push(Field { bits, ..a }),
                _ => choices.push((low, arms.each_ref().map(|arm| arm.moved(-low, bits >> low)))),
            }
        }

        let share = |(arm, wiring): (Value, &Wiring)| {
            wiring.cost(demand.bits) as f32 / self.demands[arm.index()].words.max(1) as f32
        };
        let as_word = [yes, no].into_iter().zip(&arms).map(share).sum::<f32>() + 1.0;
        let mut as_fields = 0;
        for (low, [a, b]) in &choices {
            let to_pack = if demand.words > 0 { 1 + u32::from(*low > 0) } else { 0 };
            as_fields += 1 + a.cost(u64::MAX) + b.cost(u64::MAX) + to_pack;
        }
        if demand.words > 0 {
            as_fields += same.cost(demand.bits) + u32::from(same.bits() != 0);
            as_fields = as_fields.saturating_sub(1);
        }
        let is_whole = same.bits() == 0 && matches!(choices[..], [(0, _)]);
        if is_whole || as_fields as f32 >= as_word + demand.wires as f32 {
            return None;
        }
        let condition = self.word(ir, condition);
        Some(choices.into_iter().fold(same, |all, (low, arms)| {
            let bits = (arms[0].bits() | arms[1].bits()) << low;
            let [yes, no] = arms.map(|arm| arm.build(ir, u64::MAX));
            let chosen = ir.select(condition, yes, no);
            all.joined(&self.whole(ir, chosen).moved(low, bits))
        }))
    }

    /// Compares each field where it lies, if a word is packed only to be compared with a constant.
    fn split_comparison(&mut self, ir: &mut Ir, old: &Before, op: &Op) -> Option<Value> {
        let &Op::Binary(Binary::Eq, packed, other) = op else { return None };
        let Op::Constant(expected) = old[other].op else { return None };
        let demand = self.demands[packed.index()];
        let wiring = &self.forms[packed.index()].best;
        let variable = wiring.bits() & !wiring.constant;
        if expected & !variable != wiring.constant {
            return Some(Value::ZERO);
        } else if demand.words > 1 || wiring.fields.is_empty() {
            return None;
        }
        let (mut any, mut all) = (Value::ZERO, Value::ONE);
        for field in &wiring.fields {
            let is_bit = field.bits.is_power_of_two();
            let shift = if is_bit { -(field.bits.trailing_zeros() as i32) } else { -field.shift };
            let own = Wiring { constant: 0, fields: vec![*field] };
            let own = own.moved(shift, u64::MAX).build(ir, u64::MAX);
            match wiring::shifted(expected & field.bits, shift) {
                0 => any = ir.or(any, own),
                expected => {
                    let equal = ir.binary_imm(Binary::Eq, own, expected, 1);
                    all = ir.and(all, equal);
                }
            }
        }
        let none = ir.binary(Binary::Eq, any, Value::ZERO, 1);
        Some(ir.and(all, none))
    }
}

/// The `bits` of `op`, which is wiring, from that of its operands.
fn wire(old: &Before, op: &Op, bits: u64, mut of: impl FnMut(Value) -> Wiring) -> Wiring {
    match *op {
        Op::Unary(Unary::Copy, a) => of(a).moved(0, bits),
        Op::Binary(op, a, b) => match (op, &old[b].op) {
            (Binary::Shl, &Op::Constant(by)) => of(a).moved(by.min(64) as i32, bits),
            (Binary::Shr, &Op::Constant(by)) => of(a).moved(-(by.min(64) as i32), bits),
            (Binary::And, &Op::Constant(kept)) => of(a).moved(0, bits & kept),
            _ => of(a).moved(0, bits).joined(&of(b).moved(0, bits)),
        },
        _ => unreachable!("it is wiring"),
    }
}
