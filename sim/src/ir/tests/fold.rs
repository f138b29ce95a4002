use insta::assert_snapshot;

use super::parse;

/// `text`, built again by the constructors.
fn rebuilt(text: &str, folds: bool) -> String {
    let mut ir = parse(text);
    ir.folds = folds;
    ir.rewrite(|_, _, _| None);
    assert_eq!(ir.verify(), Ok(()));
    ir.to_string()
}

const IDENTITIES: &str = "
    r0: i8 = input
    v0: i8 = add 3, 4
    v1: i8 = mul r0, 1
    v2: i8 = and v1, 255
    v3: i1 = lt r0, 256
    v4: i8 = select v3, v2, v0
    signals v0, v4";

#[test]
fn constants_and_identities_fold() {
    assert_snapshot!(rebuilt(IDENTITIES, true), @r"
    r0: i8 = input
    signals 7, r0
    ");
}

#[test]
fn without_folding_only_the_types_narrow() {
    assert_snapshot!(rebuilt(IDENTITIES, false), @r"
    r0: i8 = input
    v0: i4 = add 3, 4
    v1: i8 = mul r0, 1
    v2: i8 = and v1, 255
    v3: i1 = lt r0, 256
    v4: i8 = select v3, v2, v0
    signals v0, v4
    ");
}

#[test]
fn a_result_is_as_wide_as_it_can_be() {
    let text = "
        r0: i8 = input
        r1: i2x4 = input
        v0: i64x4 = add r0, r1
        v1: i64x4 = mul r0, r1
        v2: i64x4 = shl r0, r1
        v3: i64x4 = sub r0, r1
        v4: i8 = shl r0, 8
        v5: i8 = shr r0, 8
        signals v4, v5";
    assert_snapshot!(rebuilt(text, false), @r"
    r0: i8 = input
    r1: i2x4 = input
    v0: i9x4 = add r0, r1
    v1: i10x4 = mul r0, r1
    v2: i11x4 = shl r0, r1
    v3: i64x4 = sub r0, r1
    signals 0, 0
    ");
}

#[test]
fn a_packed_field_comes_back_but_one_across_two_parts_does_not() {
    let text = "
        r0: i8 = input
        r1: i8 = input
        v0: i16 = shl r1, 8
        v1: i16 = or r0, v0
        v2: i8 = shr v1, 8
        v3: i8 = copy v1
        v4: i8 = shr v1, 4
        signals v2, v3, v4";
    assert_snapshot!(rebuilt(text, true), @r"
    r0: i8 = input
    r1: i8 = input
    v0: i16 = shl r1, 8
    v1: i16 = or v0, r0
    v2: i8 = shr v1, 4
    signals r1, r0, v2
    ");
}

#[test]
fn inversions_cancel_only_at_one_width() {
    let text = "
        r0: i1 = input
        r1: i8 = input
        v0: i1 = xor r0, 1
        v1: i8 = select v0, r1, 5
        v2: i1 = xor v0, 1
        v3: i4 = xor r1, 15
        v4: i4 = xor v3, 15
        signals v1, v2, v4";
    assert_snapshot!(rebuilt(text, true), @r"
    r0: i1 = input
    r1: i8 = input
    v0: i1 = xor r0, 1
    v1: i8 = select r0, 5, r1
    v2: i4 = xor r1, 15
    v3: i4 = xor v2, 15
    signals v1, r0, v3
    ");
}

#[test]
fn gathers_compose_and_vanish_where_they_move_nothing() {
    let text = "
        r0: i8x2 = input
        v0: i8x2 = gather r0[1], r0[0]
        v1: i8x2 = gather v0[1], v0[0]
        v2: i8x2 = gather v0[0], r0[1]
        signals v0, v1, v2";
    assert_snapshot!(rebuilt(text, true), @r"
    r0: i8x2 = input
    v0: i8x2 = gather r0[1], r0[0]
    v1: i8 = gather r0[1]
    signals v0, r0, v1
    ");
}

#[test]
fn the_uniform_factors_of_a_bit_are_combined_first() {
    let text = "
        r0: i1 = input
        r1: i1 = input
        r2: i1x4 = input
        v0: i1x4 = and r0, r2
        v1: i1x4 = and v0, r1
        signals v1";
    assert_snapshot!(rebuilt(text, true), @r"
    r0: i1 = input
    r1: i1 = input
    r2: i1x4 = input
    v0: i1x4 = and r0, r2
    v1: i1 = and r0, r1
    v2: i1x4 = and r2, v1
    signals v2
    ");
}
