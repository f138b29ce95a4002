//! Tests of the IR, and the parser of its text form, in which all tests of passes are written.

mod fold;
mod parse;
mod verify;

pub(crate) use parse::parse;

use crate::ir::{Binary, Ir, Op, Value};

const EVERY_CONSTRUCT: &str = "\
r0: i1 = input
r1: i64 = input
r2: i8x2 = register next=v5 edge=r0 enable=v3 load=v2 value=v0 init=v0
r3: i64 = register next=0xffffffffffffffff init=5
m0: i8x2 = memory depth=4 loaded init=[[1, 2], []]
  write address=r1 data=r2 mask=255
  write address=0 data=v1 mask=15 edge=r0 enable=v3
m1: i1 = memory depth=2
v0: i2x2 = gather 3, 0
v1: i8x2 = read m0, r1
v2: i1 = eq r1, 0x400
v3: i1x2 = lt v1, r2
v4: i8x2 = gather r2[1], v2
v5: i8x2 = select v3, v4, v1
v6: i7 = leadingzeros r3
v7: i1 = countones r3
v8: i3 = copy r3
signals r2, v6, v7, v8, 7
alarms 0
";

#[test]
fn text_survives_parsing_and_printing() {
    let ir = parse(EVERY_CONSTRUCT);
    assert_eq!(ir.verify(), Ok(()));
    assert_eq!(ir.to_string(), EVERY_CONSTRUCT);
}

#[test]
fn the_example_in_the_manual_is_in_the_text_form() {
    let page = include_str!("../../../../docs/simulator-internals.md");
    let (example, _) = page.split_once("```text\n").unwrap().1.split_once("```").unwrap();
    let ir = parse(example);
    assert_eq!(ir.verify(), Ok(()));
    assert_eq!(ir.to_string(), example);
}

#[test]
fn common_subexpressions_are_one_node_in_either_order() {
    let mut ir = parse("r0: i8 = input \n r1: i8 = input \n signals r0, r1");
    let [a, b] = ir.signals[..] else { panic!("two signals") };
    assert_eq!(ir.binary(Binary::Add, a, b, 8), ir.binary(Binary::Add, b, a, 8));
    assert_ne!(ir.binary(Binary::Sub, a, b, 8), ir.binary(Binary::Sub, b, a, 8));
    assert_ne!(ir.binary(Binary::Add, a, b, 8), ir.binary(Binary::Add, a, b, 9));
}

/// `value`, if each register `r` holds `inputs[r]`.
fn evaluate(ir: &Ir, value: Value, inputs: [u64; 2]) -> u64 {
    let of = |operand| evaluate(ir, operand, inputs);
    let word = match ir[value].op {
        Op::Constant(constant) => constant,
        Op::Register(id) => inputs[id.0],
        Op::Unary(op, a) => op.apply(of(a)),
        Op::Binary(op, a, b) => op.apply(of(a), of(b)),
        Op::Select(condition, yes, no) => of(if of(condition) == 1 { yes } else { no }),
        Op::Read(..) | Op::Gather(_) => unreachable!("these tests have none"),
    };
    word & super::mask(ir[value].width)
}

#[test]
fn inference_and_folding_keep_the_value_of_every_small_expression() {
    use Binary::{Add, And, Eq, Lt, Mul, Or, Shl, Shr, Sub, Xor};
    let mut ir = parse(
        "r0: i3 = input
         r1: i1 = input
         v0: i3 = xor r0, 7
         v1: i4 = shl r1, 3
         v2: i4 = or r0, v1
         v3: i1 = xor r1, 1
         v4: i2 = shr r0, 1
         signals r0, r1, v0, v1, v2, v3, v4, 0, 1, 2, 3, 7, 8, 64, 0x100000001",
    );
    let operands = ir.signals.clone();
    let pairs =
        Vec::from_iter(operands.iter().flat_map(|&a| operands.iter().map(move |&b| (a, b))));
    for op in [And, Or, Xor, Add, Sub, Mul, Shl, Shr, Eq, Lt] {
        for (&(a, b), width) in pairs.iter().flat_map(|pair| [1, 2, 3, 4, 64].map(|w| (pair, w))) {
            for folds in [true, false] {
                ir.folds = folds;
                let built = ir.binary(op, a, b, width);
                for inputs in (0..16).map(|both| [both % 8, both / 8]) {
                    let exact = op.apply(evaluate(&ir, a, inputs), evaluate(&ir, b, inputs));
                    assert_eq!(
                        evaluate(&ir, built, inputs),
                        exact & super::mask(width),
                        "{op:?} of {:?} and {:?} in {width} bits, for {inputs:?}",
                        ir[a],
                        ir[b]
                    );
                }
            }
        }
    }
    assert_eq!(ir.verify(), Ok(()));
}
