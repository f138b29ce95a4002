//! The two kernels that ship.

use cyclane_designs::hetero::black_scholes::{self, Portfolio};
use cyclane_designs::hetero::{
    self, Access, Error, Execution, Method, Program, Range, Runtime, Settings, Workload, gaussian,
    registers,
};
use cyclane_hdl::registers::Registers;
use cyclane_sim::Engine;
use cyclane_testbench::axi::Board;
use ndarray::Array3;

use crate::{METHODS, SMALL, published, runtime};

/// Runs each method, and checks that they agree and that each work-item is run once.
fn compare(runtime: &mut Runtime<Board>, workload: &Workload) -> [Execution; 3] {
    let executions = METHODS.map(|method| workload.run(runtime, method).unwrap());
    for Execution { outputs, profile, .. } in &executions {
        assert!(*outputs == executions[0].outputs, "{:?} differs", profile.method);
        assert_eq!(
            profile.cores.iter().map(|core| core.items as usize).sum::<usize>(),
            workload.range.items()
        );
        assert_eq!(profile.moving() == 0.0, profile.method == Method::Host);
    }
    executions
}

#[test]
fn the_reference_gives_hulls_prices() {
    // The worked example in Hull's "Options, Futures, and Other Derivatives".
    let portfolio = Portfolio { options: vec![[42.0, 40.0, 0.5]], rate: 0.1, volatility: 0.2 };
    assert!(portfolio.error(&[[4.76, 0.81]]) < 0.005);
    assert_eq!(portfolio.error(&[[f32::NAN, 0.81]]), f64::INFINITY);
}

#[test]
fn an_option_is_priced() {
    let portfolio = Portfolio::random(1, 1);
    let mut runtime = runtime(Settings { hosts: 0, ..SMALL }, Engine::Interpreted);
    let execution = portfolio.workload().run(&mut runtime, Method::Device).unwrap();
    assert!(portfolio.error(&black_scholes::prices(&execution)) < 1e-3);
}

#[test]
fn cores_that_write_neighbouring_bytes_lose_none_even_after_a_reset() {
    let image =
        Array3::from_shape_fn((2, 2, 2), |(channel, y, x)| (200 * channel + 25 * y + 9 * x) as u8);
    let mut workload = gaussian::workload(image.view());
    workload.range = workload.range.in_groups_of(1, 1);
    let mut runtime = runtime(SMALL, Engine::Interpreted);
    // The reset comes while the cores fetch their first lines.
    let mut file = Registers::new(registers::MAP, runtime.bus());
    file.write(registers::CORES, 3).and_then(|()| file.trigger(registers::START)).unwrap();
    runtime.bus().run(55).unwrap();
    runtime.bus().reset().unwrap();
    let Execution { outputs, profile, .. } = workload.run(&mut runtime, Method::Both).unwrap();
    assert_eq!(outputs[0], gaussian::reference(image.view()).as_slice().unwrap());
    assert!(profile.cores.iter().all(|core| core.items > 0));
}

#[test]
fn unsuitable_runs_are_refused_before_they_start() {
    let mut runtime = runtime(Settings { hosts: 0, ..SMALL }, Engine::Interpreted);
    let kernel = Program::load(gaussian::IMAGE).unwrap().kernel("gaussian").unwrap();
    let image = runtime.buffer(Access::ReadWrite, &[0u8; 6]).unwrap().into();
    let (good, grid) = ([image, image, 2.into()], Range::grid(3, 2));
    let cases = [
        (&good[..2], grid, Method::Device, "takes 3 arguments, not 2"),
        (
            &[image, image, 2f32.into()],
            grid,
            Method::Device,
            "`height` of `gaussian` takes `int`, not `float`",
        ),
        (&good, Range::line(0), Method::Device, "work-items must be from 1 to"),
        (
            &good,
            grid.in_groups_of(2, 1),
            Method::Device,
            "a divisor of the range of 3 × 2, not 2 × 1",
        ),
        (&good, grid.in_groups_of(0, 1), Method::Device, "work-group must be from 1 to"),
        (&good, grid, Method::Both, "no host cores"),
    ];
    for (arguments, range, method, words) in cases {
        let error = runtime.run(&kernel, arguments, range, method).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(matches!(hetero::system("top", Settings { units: 9, ..SMALL }), Err(Error::Range(_))));
    for length in (0..gaussian::IMAGE.len()).step_by(97) {
        assert!(matches!(Program::load(&gaussian::IMAGE[..length]), Err(Error::Image(_))));
    }
}

#[test]
#[cfg(feature = "rust-hdl")]
fn the_rust_hdl_form_matches_its_netlist() {
    hetero::rust_hdl::HeteroDevice::<1, 4>::new(SMALL).unwrap();
}

#[test]
#[ignore = "needs clang and lld"]
fn the_images_are_current() {
    let kernels = [
        ("black_scholes.cl", black_scholes::SOURCE, black_scholes::IMAGE),
        ("gaussian.cl", gaussian::SOURCE, gaussian::IMAGE),
        ("gaussian_16.cl", gaussian::SOURCE_16, gaussian::IMAGE_16),
    ];
    for (name, source, image) in kernels {
        let is_current = Program::build(name, source).unwrap().image() == image;
        assert!(is_current, "{name}: run `cargo run -p cyclane-designs --example hetero_images`");
    }
}

fn check_pace(executions: &[Execution; 3]) {
    for core in executions.iter().flat_map(|execution| &execution.profile.cores) {
        assert!(core.cycles_per_instruction() <= 2.5, "{core:?}");
    }
}

fn price(options: usize) {
    let portfolio = Portfolio::random(options, 0);
    let executions = compare(&mut published(), &portfolio.workload());
    assert!(portfolio.error(&black_scholes::prices(&executions[0])) < 1e-3);
    assert!(executions.is_sorted_by(|a, b| a.profile.seconds() < b.profile.seconds()));
    check_pace(&executions);
}

fn filter(width: usize, height: usize) {
    let image = gaussian::picture(width, height, 0);
    let executions = compare(&mut published(), &gaussian::workload(image.view()));
    assert!(executions[0].outputs[0] == gaussian::reference(image.view()).as_slice().unwrap());
    check_pace(&executions);
}

#[test]
#[ignore = "builds the whole system with rustc"]
fn on_black_scholes_both_is_fastest_and_device_slowest() {
    price(1024);
}

#[test]
#[ignore = "builds the whole system with rustc"]
fn a_small_picture_is_filtered() {
    filter(32, 16);
}

#[test]
#[ignore = "takes minutes"]
fn long_run_of_the_default_workloads() {
    price(4096);
    filter(256, 256);
}

#[test]
#[ignore = "builds the whole system with rustc"]
fn a_resting_host_changes_no_report() {
    let workload = gaussian::workload(gaussian::picture(8, 8, 0).view());
    let executions = [false, true].map(|rests| {
        let mut runtime = published();
        if rests {
            hetero::rest_host(runtime.bus().sim()).unwrap();
        }
        workload.run(&mut runtime, Method::Device).unwrap()
    });
    assert_eq!(executions[0], executions[1]);
}
