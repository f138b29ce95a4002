//! Each generated block: its `update` against its linked netlist, and the checks on its ports.

use std::collections::BTreeSet;

use cyclane::designs::channel::rust_hdl::{Channel, ChannelKernel};
use cyclane::designs::channel::{Scenario, Size, kernel};
use cyclane::designs::matvec::rust_hdl::{Matvec, MatvecBlock};
use cyclane::designs::matvec::{self, BlockSettings};
use cyclane::designs::mlp::rust_hdl::{FixedMlp, Mlp};
use cyclane::designs::mlp::{self, Activation, Network, Parameters, Plan, Settings, Shape};
use cyclane::designs::sigmoid::{Unit, rust_hdl::SigmoidUnit};
use cyclane::hdl::{Bits as Value, Netlist, Reset};
use cyclane::ip::fixed::{Mac, Narrowing, Q};
use cyclane::ip::{Arbitration, BlockRam, Fifo, Sigmoid};
use cyclane::rust_hdl::blocks::*;
use cyclane::rust_hdl::import;
use cyclane::rust_hdl::prelude::*;

use crate::harness::agreement;

const Q8: Q = Q::signed(3, 4);

fn table() -> Vec<Value> {
    (0..16).map(|index| Value::new(8, [index * index])).collect()
}

fn small_block() -> BlockSettings {
    let shape = matvec::Shape { rows: 2, columns: 2, levels: 1 };
    BlockSettings { shape, cells: 2, ..BlockSettings::default() }
}

fn small_network() -> (Plan, Parameters) {
    let network = Network::seeded(&Shape::new(&[4, 4, 3], &[Activation::Relu]).unwrap(), 1);
    let settings = Settings { input_width: Some(1), output_width: Some(2), ..Settings::default() };
    let rows = mlp::seeded_rows(5, 4, 2).unwrap();
    let parameters = Parameters::new(&network, settings.format, rows.view()).unwrap();
    (Plan::new(network.shape(), &settings).unwrap(), parameters)
}

agreement! {
    1_000 cycles;

    fixed_add: FixedAdd::<8, 8, 8>::new(Q8, Q8, Q8, Narrowing::NEAREST).unwrap(),
        clocks [clock], random [enable, valid, a, b];
    fixed_subtract: FixedSubtract::<8, 8, 8>::new(Q8, Q8, Q8, Narrowing::TRUNCATE).unwrap(),
        clocks [clock], random [enable, valid, a, b];
    fixed_multiply: FixedMultiply::<8, 8, 8>::new(Q8, Q8, Q8, Narrowing::NEAREST).unwrap(),
        clocks [clock], random [enable, valid, a, b];
    fixed_convert: FixedConvert::<8, 4>::new(Q8, Q::signed(1, 2), Narrowing::NEAREST).unwrap(),
        clocks [clock], random [enable, valid, x];
    fixed_mac: FixedMac::<8, 8, 8>::new(Mac::new(Q8), Q8, Q8).unwrap(),
        clocks [clock], random [enable, valid, start, a, b, last];
    fixed_sigmoid: FixedSigmoid::<16, 16>::new(&Sigmoid::published()).unwrap(),
        clocks [clock], random [enable, valid, x];
    delay: VariableDelay::<70, 3>::new(7).unwrap(), clocks [clock], random [enable, valid, x, delay];

    single_port_ram: SinglePortRam::<4, 16, 2>::new(BlockRam::new(16)).unwrap(),
        clocks [clock], random [port];
    simple_dual_port_ram: SimpleDualPortRam::<4, 16, 2>::new(BlockRam::new(16)).unwrap(),
        clocks [clock], random [write, read];
    two_clock_simple_dual_port_ram: TwoClockSimpleDualPortRam::<4, 8, 1>::new(BlockRam::new(16)).unwrap(),
        clocks [write_clock, read_clock], random [write, read];
    dual_port_ram: DualPortRam::<4, 8, 1>::new(BlockRam::new(16)).unwrap(),
        clocks [clock], random [a, b],
        then |ram, _dice| ram.b.enable.next &= ram.a.address.next != ram.b.address.next;
    two_clock_dual_port_ram: TwoClockDualPortRam::<4, 8, 1>::new(BlockRam::new(16)).unwrap(),
        clocks [a_clock, b_clock], random [a, b];
    replicated_ram: ReplicatedRam::<4, 8, 1, 3>::new(BlockRam::new(16)).unwrap(),
        clocks [clock], random [write, read];
    banked_ram: BankedRam::<4, 8, 1, 2, 2>::new(BlockRam::new(16), 4).unwrap(),
        clocks [clock], random [write, read];
    rom: Rom::<4, 8, 3>::new(BlockRam::holding(&table())).unwrap(), clocks [clock], random [read];

    fifo: StreamFifo::<8, 3>::new(Fifo::new(4)).unwrap(), clocks [clock], random [x, y];
    register: StreamRegister::<8>::new().unwrap(), clocks [clock], random [x, y];
    skid: SkidBuffer::<8>::new().unwrap(), clocks [clock], random [x, y];
    slice: RegisterSlice::<8>::new().unwrap(), clocks [clock], random [x, y];
    fork: Fork::<8, 3>::new().unwrap(), clocks [clock], random [x, y];
    zip: Zip::<3, 5, 8>::new().unwrap(), clocks [], random [a, b, y];
    merge: Merge::<8, 3>::new(Arbitration::RoundRobin).unwrap(), clocks [clock], random [x, x_last, y];
    route: Route::<8, 3, 2>::new().unwrap(), clocks [clock], random [x, x_destination, x_last, y];
    width_converter: WidthConverter::<8, 1, 32, 4>::new().unwrap(), clocks [clock],
        random [x, x_keep, x_last, y];
    arbiter: Arbiter::<5, 3>::new(Arbitration::Priority).unwrap(), clocks [clock], random [requests, done];

    two_clock_fifo: TwoClockFifo::<8, 3>::new(Fifo::new(4)).unwrap(), clocks [x_clock, y_clock],
        random [x, y];
    handshake: Handshake::<8>::new().unwrap(), clocks [x_clock, y_clock], random [x, y];
    value_synchronizer: ValueSynchronizer::<8>::new().unwrap(), clocks [x_clock, y_clock], random [x];
    pulse_synchronizer: PulseSynchronizer::new(3).unwrap(), clocks [x_clock, y_clock], random [x];
    bits_synchronizer: BitsSynchronizer::<4>::new(2).unwrap(), clocks [clock], random [x];
    reset_synchronizer: ResetSynchronizer::new(Reset::SyncHigh).unwrap(), clocks [clock], random [],
        then |block, dice| block.request.next = dice.random_bool(0.1);

    sigmoid_unit: SigmoidUnit::<16, 16>::new(&Unit::Fixed(Sigmoid::published())).unwrap(),
        clocks [aclk], random [x, y], then |unit, dice| unit.aresetn.next = dice.random_bool(0.99);
    fixed_mlp: FixedMlp::<16, 32, 4, 2>::new(&small_network().0, &small_network().1).unwrap(),
        clocks [aclk], random [s_axi_control, s_axis_tvalid, s_axis_tdata, m_axis_tready], idle [irq],
        then |block, _dice| block.aresetn.next = true;
    matvec_block: MatvecBlock::<128, 64>::new(small_block()).unwrap(),
        clocks [clock], random [reuses_matrices, may_compute, operands, lhs];
    channel: Channel::<4, 3>::new(Size { taps: 2, longest_delay: 7, samples: 8 }).unwrap(),
        clocks [aclk],
        random [x_valid, x_data_re, x_data_im, h_valid, h_data_start_re, h_data_slope_im, h_data_delay, y_ready],
        then |channel, _dice| {
            (channel.aresetn.next, channel.job_antennas.next) = (true, bits(1));
            (channel.job_samples.next, channel.job_segment.next) = (bits(8), bits(4));
            channel.job_lead_in.next = bits(7);
        };
}

/// The import of `block` has the pins of `netlist`, so none lacks a port.
#[track_caller]
fn assert_same_pins(block: &dyn Block, netlist: Netlist) {
    let [imported, own] = [import("top", block).unwrap(), netlist].map(|netlist| {
        let pins = netlist.top().inputs.iter().chain(&netlist.top().outputs);
        BTreeSet::from_iter(pins.map(|pin| pin.name.clone()))
    });
    assert_eq!(imported, own);
}

#[test]
fn the_accelerators_with_a_master_have_a_port_for_each_pin() {
    let (plan, _) = small_network();
    let netlist = mlp::netlist("top", &plan, None).unwrap();
    assert_same_pins(&Mlp::<16, 32, 4, 2>::new(&plan).unwrap(), netlist);

    let workload = Scenario { tx: 1, samples: 64, ..Scenario::default() }.workload().unwrap();
    let settings = kernel::Settings { lanes: 2, ..kernel::Settings::of(&workload) };
    let netlist = kernel::netlist("top", settings).unwrap();
    assert_same_pins(&ChannelKernel::new(settings).unwrap(), netlist);

    let form = matvec::Form::Mapped;
    let settings = matvec::Settings { block: small_block(), blocks: 2, ports: 2, form };
    let netlist = matvec::netlist("top", settings).unwrap();
    assert_same_pins(&Matvec::<2, 3>::new(settings).unwrap(), netlist);
}

#[test]
fn a_port_of_the_wrong_width_is_named() {
    let error = StreamFifo::<8, 3>::new(Fifo::new(16)).err().unwrap().to_string();
    assert!(
        error.contains("the port `level` has 3 bits, but its pin in `stream_fifo` has 5"),
        "{error}"
    );
    assert!(error.contains(file!()), "{error}");
}

#[test]
fn a_generators_refusal_is_passed_on() {
    let error = StreamFifo::<8, 1>::new(Fifo::new(0)).err().unwrap();
    assert!(error.message().starts_with("a FIFO's `depth` is 1 to"), "{error}");
}

#[test]
fn ports_and_pins_must_match_by_name() {
    use cyclane::hdl::{bit, input, output};

    cyclane::rust_hdl::rust_hdl_block! {
        struct Gate { a: Signal<In, Bit>, y: Signal<Out, Bit> }
        fn new(inputs: &[&str]) = Netlist::build("gate", || {
            output("y", inputs.iter().fold(bit(), |any, name| any | input(name, bit())));
        });
    }
    let refusal = |inputs| Gate::new(inputs).err().unwrap().message().to_owned();
    assert_eq!(refusal(&["b"]), "the port `a` has no pin `a`; the inputs of `gate` are `b`");
    assert_eq!(refusal(&["a", "b"]), "the pin `b` of `gate` needs one port, but has 0");
}
