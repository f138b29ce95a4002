//! Splits, sizes and limits.

use cyclane_designs::mlp::Activation::{Relu, Sigmoid, Tanh};
use cyclane_designs::mlp::{self, Format, Lanes, Plan, Settings, Shape, Split};

use crate::{Case, assert_says};

fn plan(settings: Settings) -> Result<Plan, mlp::Error> {
    Plan::new(&Shape::published(), &settings)
}

fn split(boards: usize, split: Split) -> Result<Vec<usize>, mlp::Error> {
    plan(Settings { boards, split, ..Settings::default() }).map(|plan| plan.shares())
}

#[test]
fn the_output_layer_is_split_as_asked() {
    assert_eq!(split(4, Split::Even).unwrap(), [300; 4]);
    assert_eq!(split(3, Split::Given(vec![200, 500, 500])).unwrap(), [200, 500, 500]);
    assert_says(split(3, Split::Given(vec![600, 600])), "split must be 3 numbers");
    assert_says(split(2, Split::Given(vec![600, 500])), "add up to 1200");
    assert_says(split(2, Split::Given(vec![1200, 0])), "no 0 after the first");
    assert_says(split(2, Split::Given(vec![usize::MAX, 1201])), "add up to 1200");
}

#[test]
fn the_fastest_split_keeps_more_at_home_as_the_links_slow_down() {
    let at_home = |link_lanes, cable| {
        plan(Settings { boards: 3, link_lanes, cable, ..Settings::default() }).unwrap().shares()[0]
    };
    assert!(
        400 < at_home(4, 20) && at_home(4, 20) < at_home(1, 20) && at_home(1, 20) < at_home(1, 200)
    );
    assert!(at_home(4, 4_000) > 1_180);
}

#[test]
fn the_default_lanes_leave_room_for_any_activations() {
    let case = Case::seeded(&[3, 200, 200, 200], &[Sigmoid, Tanh, Tanh], 1, &Settings::default());
    assert_eq!((case.plan.lanes(), mlp::multipliers(&case.netlist())), (vec![124], 132));
}

#[test]
fn a_network_that_is_too_large_is_refused_at_once() {
    let memory = 300 << 10;
    assert!(plan(Settings { memory, ..Settings::default() }).is_ok());
    let in_float = Settings { memory, format: Format::F32, ..Settings::default() };
    assert_says(
        plan(in_float.clone()),
        "board 0 needs 0.35 MiB of memory for its weights, and has 0.29 MiB",
    );
    assert!(plan(Settings { boards: 2, ..in_float }).is_ok());

    let largest = Shape::new(&[mlp::MAX_WIDTH; mlp::MAX_LAYERS + 1], &[Relu]).unwrap();
    assert_says(Plan::new(&largest, &Settings { boards: 4, ..Settings::default() }), "too large");
    assert_says(Shape::new(&[1, mlp::MAX_WIDTH + 1], &[Relu]), "from 1 to 65536, not 65537");
    assert_says(Shape::new(&[1], &[Relu]), "layers must be from 1 to 256, not 0");
}

#[test]
fn bad_settings_are_named() {
    let usual = Settings::default;
    assert_says(plan(Settings { boards: 5, ..usual() }), "boards must be from 1 to 4, not 5");
    assert_says(plan(Settings { lanes: Lanes::Shared(0), ..usual() }), "lanes must be from 1");
    assert_says(plan(Settings { lanes: Lanes::PerLayer(vec![1, 2]), ..usual() }), "for 4 layers");
    assert_says(plan(Settings { output_width: Some(3), ..usual() }), "a power of two");
    let narrow = Shape::new(&[2, 3], &[Relu]).unwrap();
    assert_says(Plan::new(&narrow, &Settings { boards: 4, ..usual() }), "at most the 3 outputs");
    let other = Case::seeded(&[2, 3], &[Relu], 1, &usual());
    assert_says(other.parameters.image(&plan(usual()).unwrap()), "another shape or format");
}
