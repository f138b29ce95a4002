//! Jobs that are aborted, refused or fail, and the runs after them.

use std::ops::ControlFlow;

use cyclane_accel::job::{Failure, JobDriver};
use cyclane_designs::hetero::black_scholes::{self, Portfolio};
use cyclane_designs::hetero::{
    Error, KernelFault, Method, Runtime, Settings, gaussian, registers as reg,
};
use cyclane_hdl::axi::Resp;
use cyclane_ip::job::Outcome;
use cyclane_sim::Engine;
use cyclane_testbench::axi::{Board, Direction};

use crate::{SMALL, runtime};

const HOST_MEMORY: u64 = 0x8200_0000;
const DEVICE_MEMORY: u64 = 0x9000_0000;

fn job(runtime: &mut Runtime<Board>) -> JobDriver<&mut Board> {
    JobDriver::new(reg::MAP, runtime.bus(), &[])
}

#[track_caller]
fn check_a_clean_run(runtime: &mut Runtime<Board>, method: Method) {
    let image = gaussian::picture(2, 1, 3);
    let mut workload = gaussian::workload(image.view());
    workload.range = workload.range.in_groups_of(1, 1);
    let outputs = workload.run(runtime, method).unwrap().outputs;
    assert_eq!(outputs[0], gaussian::reference(image.view()).as_slice().unwrap());
}

#[test]
fn an_aborted_kernel_leaves_the_next_unharmed() {
    let mut runtime = runtime(SMALL, Engine::Interpreted);
    runtime.watch = Box::new(|_| ControlFlow::Break(()));
    let failure = Portfolio::random(64, 1).workload().run(&mut runtime, Method::Both).unwrap_err();
    assert!(matches!(failure, Failure::Aborted), "{failure}");
    assert_eq!(job(&mut runtime).outcome().unwrap(), Outcome::Aborted);
    runtime.watch = Box::new(|_| ControlFlow::Continue(()));
    check_a_clean_run(&mut runtime, Method::Both);
}

#[test]
fn the_watchdog_finds_the_line_of_a_slow_kernel() {
    let mut runtime = runtime(Settings { hosts: 0, ..SMALL }, Engine::Interpreted);
    let mut workload = Portfolio::random(64, 1).workload();
    (runtime.patience, workload.range) = (1_000, workload.range.in_groups_of(64, 1));
    let failure = workload.run(&mut runtime, Method::Device).unwrap_err();
    let Some(Error::Kernel { fault: KernelFault::NeverEnds(1_000), place }) = failure.cause_as()
    else {
        panic!("{failure}");
    };
    assert!(place.core == "unit 0" && place.item[0] < 64, "{place}");
}

#[test]
fn a_move_is_refused_or_aborted_and_a_busy_device_is_left_alone() {
    let mut runtime = runtime(Settings { hosts: 0, ..SMALL }, Engine::Interpreted);
    let good =
        [(reg::FROM, HOST_MEMORY), (reg::TO, DEVICE_MEMORY), (reg::WORDS, 9_000), (reg::CORES, 0)];
    for bad @ (field, _) in [(reg::FROM, HOST_MEMORY + 4), (reg::TO, 1), (reg::CORES, 2)] {
        let failure = job(&mut runtime).run(good.into_iter().chain([bad])).unwrap_err();
        assert!(
            matches!(&failure, Failure::OutOfRange(error) if error.setting == field.to_string())
        );
    }
    job(&mut runtime).configure(good).unwrap();
    job(&mut runtime).start().unwrap();
    let busy = Portfolio::random(1, 1).workload().run(&mut runtime, Method::Device);
    assert!(matches!(busy, Err(Failure::Busy)));

    let mut job = job(&mut runtime);
    assert!(!job.wait(100).unwrap() && job.progress() > 0);
    job.abort().unwrap();
    assert!(matches!(job.wait(500), Err(Failure::Aborted)));
    drop(job);
    check_a_clean_run(&mut runtime, Method::Device);
}

#[test]
fn a_bus_error_stops_a_move_or_a_kernel() {
    let (mut runtime, portfolio) = (runtime(SMALL, Engine::Interpreted), Portfolio::random(1, 1));
    let mut fails = |direction, method| {
        runtime.bus().dram().inject(direction, HOST_MEMORY..DEVICE_MEMORY, Resp::SlvErr);
        let failure = portfolio.workload().run(&mut runtime, method).unwrap_err();
        runtime.bus().dram().heal();
        failure
    };
    assert!(matches!(fails(Direction::Read, Method::Device), Failure::Read(Resp::SlvErr)));
    assert!(matches!(fails(Direction::Read, Method::Host), Failure::Read(Resp::SlvErr)));
    assert!(matches!(fails(Direction::Write, Method::Host), Failure::Write(Resp::SlvErr)));
    let execution = portfolio.workload().run(&mut runtime, Method::Host).unwrap();
    assert!(portfolio.error(&black_scholes::prices(&execution)) < 1e-3);
}
