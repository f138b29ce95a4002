use std::collections::VecDeque;

use cyclane_hdl::prelude::*;
use cyclane_ip::{Fifo, Storage, StreamExt, fifo};
use rand::Rng;

use crate::common::{Against, PERIOD, between_streams, build, is_steady, refusal};

const STORAGES: [Storage; 3] = [Storage::Registers, Storage::Distributed, Storage::Block];

fn latency(settings: Fifo) -> u64 {
    if settings.storage == Storage::Block && settings.depth > 2 { 2 } else { 1 }
}

/// Compares every pin with a queue in every cycle, while filling, draining and being reset.
fn check_against_a_queue(against: Against, settings: Fifo) {
    let netlist = build(|| {
        let (y, status) = fifo(settings, input("x", Stream::of(unsigned(16))));
        output("y", y);
        output("status", status);
    });
    against.testbench(&netlist).run(async |tb| {
        let (x, written) = (tb.source::<u16>("x"), tb.output::<bool>("x_ready"));
        let (offered, word) = (tb.input::<bool>("x_valid"), tb.input::<u16>("x_data"));
        let (valid, data) = (tb.output::<bool>("y_valid"), tb.output::<u16>("y_data"));
        let [ready, reset] = ["y_ready", "rst"].map(|pin| tb.input::<bool>(pin));
        let [almost_full, almost_empty] =
            ["status_almost_full", "status_almost_empty"].map(|pin| tb.output::<bool>(pin));
        let level = tb.output::<usize>("status_level");
        x.queue(0..1500);

        // Each word, with the first cycle in which it can be offered.
        let mut queue: VecDeque<(u16, u64)> = VecDeque::new();
        let (mut rng, depth, mut was_full) = (tb.rng("reader"), settings.depth, false);
        for cycle in 0..1500 {
            let stalls = [(0.1, 0.9), (0.9, 0.1), (0.4, 0.4), (0.0, 0.0)][cycle as usize / 150 % 4];
            x.stalls(stalls.0);
            ready.set(!rng.random_bool(stalls.1));
            reset.set(cycle > 600 && rng.random_bool(0.02));
            tb.edge().await;

            let head = queue.front().filter(|(_, due)| *due <= cycle).map(|&(word, _)| word);
            valid.expect(head.is_some());
            head.into_iter().for_each(|word| data.expect(word));
            level.expect(queue.len());
            written.expect(queue.len() < depth);
            almost_full.expect(depth - queue.len() <= settings.almost_full);
            almost_empty.expect(queue.len() <= settings.almost_empty);
            was_full |= queue.len() == depth;

            if valid.get() && ready.get() {
                queue.pop_front();
            }
            if offered.get() && written.get() {
                queue.push_back((word.get(), cycle + latency(settings)));
            }
            if reset.get() {
                queue.clear();
            }
        }
        assert!(was_full, "{settings:?}");
    });
}

#[test]
fn a_fifo_is_a_queue_in_every_cycle() {
    for storage in STORAGES {
        for depth in [1, 2, 3, 4, 5, 7, 8, 9, 33] {
            let (almost_full, almost_empty) = (depth / 3, depth / 2);
            let settings = Fifo { storage, almost_full, almost_empty, ..Fifo::new(depth) };
            check_against_a_queue(Against::Model, settings);
        }
        let widest = Fifo { storage, almost_full: 3, almost_empty: 3, ..Fifo::new(3) };
        check_against_a_queue(Against::Model, widest);
    }
}

#[test]
fn from_a_depth_of_two_an_item_passes_in_every_cycle() {
    for storage in STORAGES {
        for depth in [2, 3, 4, 5, 100] {
            let settings = Fifo { storage, ..Fifo::new(depth) };
            let netlist = between_streams(unsigned(16), |x| fifo(settings, x).0);
            let [x, y] = Against::Model.pass(&netlist, 0.0, 0..300, 0..300);
            assert!(is_steady(&y, PERIOD), "{settings:?}");
            assert_eq!(y[0].time - x[0].time, latency(settings) * PERIOD, "{settings:?}");
        }
    }
}

#[test]
fn no_combinational_path_crosses_a_fifo_or_a_slice() {
    let blocks: [fn(Stream<Signal>) -> Stream<Signal>; 3] =
        [|x| x.fifo(1), |x| x.fifo(100), |x| x.register_slice()];
    for block in blocks {
        let ring = || {
            let back = Wire::new((bit(), unsigned(8)));
            let x = Stream::new(back.0, back.1);
            let y = block(x);
            back.set((y.valid, y.data));
            y.ready.set(x.ready);
        };
        Netlist::build("ring", ring).unwrap();
    }
}

#[test]
fn unsound_settings_are_refused() {
    let refused = |settings| refusal(|| output("y", fifo(settings, input("x", Stream::of(bit())))));
    assert!(refused(Fifo::new(0)).contains("`depth` is 1 to 67108864, not 0"));
    assert!(refused(Fifo::new(usize::MAX)).contains("`depth` is 1 to"));
    assert!(
        refused(Fifo { almost_full: 9, ..Fifo::new(8) }).contains("`almost_full` is 0 to 8, not 9")
    );
}

#[test]
#[ignore = "needs Icarus Verilog and Verilator"]
fn the_export_agrees() {
    for (storage, depth) in [STORAGES, STORAGES].concat().into_iter().zip([1, 5, 3, 3, 8, 33]) {
        check_against_a_queue(Against::Export, Fifo { storage, ..Fifo::new(depth) });
    }
}
