//! The heterogeneous multicore and its runtime.

mod builtins;
mod faults;
mod jobs;
mod language;
mod outside;
mod shipped;

use cyclane_designs::hetero::{self, Kernel, Method, Program, Runtime, Settings};
use cyclane_ip::cpu::Cache;
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::axi::Board;

const METHODS: [Method; 3] = [Method::Both, Method::Host, Method::Device];

/// Caches that are quick to empty, and evict often.
const SMALL: Settings = Settings {
    units: 1,
    hosts: 1,
    instruction_cache: Cache::new(2048, 1),
    data_cache: Cache::new(512, 2),
    second_level: Cache::new(2048, 2),
    has_one_clock: true,
};

fn runtime(settings: Settings, engine: Engine) -> Runtime<Board> {
    let netlist = hetero::system("hetero_top", settings).unwrap_or_else(|error| panic!("{error}"));
    Runtime::new(hetero::board(Simulator::new(&netlist, engine).unwrap()).unwrap()).unwrap()
}

fn published() -> Runtime<Board> {
    runtime(Settings::default(), Engine::Compiled)
}

/// Builds `source`, and gives its kernels by name.
fn build(source: &str) -> impl Fn(&str) -> Kernel + use<> {
    let program = Program::build("test.cl", source).unwrap_or_else(|error| panic!("{error}"));
    move |name| program.kernel(name).unwrap()
}
