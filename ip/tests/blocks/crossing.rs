use cyclane_hdl::prelude::*;
use cyclane_ip::{Fifo, Storage, StreamExt, handshake, two_clock_fifo};
use cyclane_sim::Clock;
use cyclane_testbench::{Tb, join};
use rand::Rng;

use crate::common::{
    Against, Log, PERIOD, Passed, assorted_clocks, build, drain, either_edge, far, is_steady, now,
    refusal,
};

fn clocks(near: u64, far: u64, phase: u64) -> [Clock; 2] {
    [Clock { period: near, phase: 0 }, Clock { period: far, phase }]
}

/// Every ratio of 1..=7 to 1..=7, with edges that coincide and with an odd phase.
fn ratios() -> impl Iterator<Item = [Clock; 2]> {
    let pairs = (1..=7).flat_map(|near| (1..=7).map(move |far| (near * PERIOD, far * PERIOD)));
    pairs.flat_map(|(near, far)| [0, far / 1000 * 377 + 1].map(|phase| clocks(near, far, phase)))
}

#[derive(Clone, Copy, Debug)]
enum Block {
    Fifo(Fifo),
    Handshake,
}

impl Block {
    fn netlist(self, kind: Reset) -> Netlist {
        build(|| {
            let (near, far) = (Domain::current().reset_pin("near_rst", kind), far(kind));
            let x = input("x", Stream::of(unsigned(24)));
            let y = near.run(|| match self {
                Self::Handshake => handshake(x, far),
                Self::Fifo(settings) => {
                    let (y, status) = two_clock_fifo(settings, x, far);
                    output("status", status);
                    y
                }
            });
            far.run(|| output("y", y));
        })
    }
}

/// Sends `count` words, and checks the levels, and that all arrive in order. Returns what passed on
/// each side.
fn transfer(block: Block, clocks: [Clock; 2], stalls: (f64, f64), count: u64) -> [Vec<Passed>; 2] {
    Against::Model.two_clocks(&block.netlist(Reset::SyncHigh), clocks).run(async |tb| {
        let far = tb.clock("far_clk");
        let (sent, received) = (Log::of(tb, *tb, "x"), Log::of(tb, far, "y"));
        tb.source("x").stalls(stalls.0).queue(0..count);
        let y = far.sink("y").stalls(stalls.1).scoreboard();
        y.expect(0..count);
        if let Block::Fifo(settings) = block {
            let [write, read, valid] = ["status_write_level", "status_read_level", "y_valid"]
                .map(|pin| tb.output::<u64>(pin));
            let ready = tb.output("x_ready");
            for _ in 0..500 {
                either_edge([*tb, far]).await;
                tb.settle().await;
                let held = sent.count() - received.count();
                assert!((read.get()..=write.get() + valid.get()).contains(&held));
                ready.expect(write.get() < settings.depth as u64);
            }
        }
        drain(y).await;
        [sent.take(), received.take()]
    })
}

#[test]
#[ignore = "takes some seconds"]
fn nothing_is_lost_at_ratios_from_one_to_seven() {
    let blocks = [2, 4, 16].map(|depth| Block::Fifo(Fifo::new(depth)));
    for clocks in ratios() {
        for block in blocks.into_iter().chain([Block::Handshake]) {
            for stalls in [(0.0, 0.6), (0.5, 0.1)] {
                transfer(block, clocks, stalls, 100);
            }
        }
    }
}

#[test]
fn clocks_100_ppm_apart_lose_no_item_and_no_cycle() {
    // In 25,000 cycles the edges pass one another twice.
    for far in [PERIOD - PERIOD / 10_000, PERIOD + PERIOD / 10_000] {
        let (block, clocks) = (Block::Fifo(Fifo::new(8)), clocks(PERIOD, far, 1_234_567));
        transfer(block, clocks, (0.2, 0.2), 25_000);
        check_full_rate(clocks, 25_000);
    }
}

fn check_full_rate(clocks: [Clock; 2], count: u64) {
    let [sent, received] = transfer(Block::Fifo(Fifo::new(8)), clocks, (0.0, 0.0), count);
    let [near, far] = clocks.map(|clock| clock.period);
    assert!(is_steady(if near >= far { &sent } else { &received }, near.max(far)), "{clocks:?}");
}

#[test]
fn from_a_depth_of_eight_the_slower_side_never_waits() {
    ratios().for_each(|clocks| check_full_rate(clocks, 100));
}

#[test]
fn latencies_are_as_documented() {
    for clocks in ratios() {
        let [near, far] = clocks.map(|clock| clock.period);
        for block in [Block::Fifo(Fifo::new(4)), Block::Handshake] {
            let [sent, received] = transfer(block, clocks, (0.0, 0.0), 10);
            // Offered after the third edge, so taken at the fourth.
            assert_eq!((received[0].time - sent[0].time).div_ceil(far), 4);
            assert!(sent.windows(2).all(|pair| pair[1].time - pair[0].time <= 3 * (near + far)));
        }
    }
}

/// Resets one side at random, for a cycle or many, during the first of each three spells and until the
/// spell `end`. Returns the times of its edges in reset.
async fn storm(tb: Tb, side: usize, kind: Reset, spell: u64, end: u64) -> Vec<u64> {
    let (clock, name) = [("clk", "near_rst"), ("far_clk", "far_rst")][side];
    let (clock, pin, mut rng) = (tb.clock(clock), tb.input(name), tb.rng(name));
    let (ready, mut times) = (tb.output("x_ready"), Vec::new());
    while now(tb) < end * spell {
        pin.set(kind.is_active_low());
        clock.edge().await;
        while (now(tb) / spell).is_multiple_of(3) && rng.random_bool(0.02) {
            tb.settle().await;
            pin.set(!kind.is_active_low());
            for _ in 0..[1, 1, 1, 2, 3, 20][rng.random_range(0..6)] {
                clock.edge().await;
                times.push(now(tb));
                tb.settle().await;
                if side == 0 {
                    ready.expect(false);
                }
            }
        }
    }
    pin.set(kind.is_active_low());
    times
}

/// Takes words, by turns eagerly and seldom, until `last` has come. Only a reset withdraws an offer.
async fn read(tb: Tb, kind: Reset, spell: u64, last: u64) -> Vec<Passed> {
    let [ready, reset] = ["y_ready", "far_rst"].map(|pin| tb.input::<bool>(pin));
    let (valid, data) = (tb.output::<bool>("y_valid"), tb.output::<u64>("y_data"));
    let (clock, mut rng) = (tb.clock("far_clk"), tb.rng("reader"));
    let (mut standing, mut received) = (None, Vec::<Passed>::new());
    while received.last().is_none_or(|passed| passed.word != last) {
        ready.set(!rng.random_bool([0.1, 0.8][(now(tb) / spell / 2 % 2) as usize]));
        clock.edge().await;
        let (offer, in_reset) =
            (valid.get().then(|| data.get()), reset.get() != kind.is_active_low());
        assert!(standing.is_none() || in_reset || standing == offer, "an offer changed");
        received.extend(offer.filter(|_| ready.get()).map(|word| Passed { word, time: now(tb) }));
        standing = offer.filter(|_| !ready.get() && !in_reset);
    }
    received
}

/// Resets either side or both in mid-traffic, and checks each promise about resets.
fn check_resets(against: Against, block: Block, clocks: [Clock; 2], kind: Reset, spells: u64) {
    const LAST: u64 = 0xff_ffff;
    let [near, far] = clocks.map(|clock| clock.period);
    // Some 200 edges of the two clocks together.
    let spell = 200 * near * far / (near + far);
    let netlist = block.netlist(kind);
    let (resets, sent, received) = against.two_clocks(&netlist, clocks).run(async |tb| {
        let (x, sent) = (tb.source("x").stalls(0.2), Log::of(tb, *tb, "x"));
        let reader = tb.spawn("reader", read(tb, kind, spell, LAST));
        let write = async {
            for word in (0..).take_while(|_| now(tb) < (spells + 2) * spell) {
                x.send(word).await;
            }
            x.send(LAST).await;
        };
        let [near, far] = [0, 1].map(|side| storm(tb, side, kind, spell, spells));
        let (resets, ()) = join(join(near, far), write).await;
        let received = reader.await;
        (<[_; 2]>::from(resets), sent.take(), received)
    });

    let time_sent = |word: u64| sent[sent.partition_point(|item| item.word < word)].time;
    assert!(received.windows(2).all(|pair| pair[0].word < pair[1].word), "repeated or reordered");
    let any_in = |side: usize, from: u64, to: u64| {
        resets[side].iter().any(|time| (from..=to).contains(time))
    };
    for item in &received {
        let written = time_sent(item.word);
        assert!(written < item.time, "{item:?} was made up");
        assert!(!any_in(1, written, item.time - 1), "{item:?} outlived a reset of the reader");
    }
    for heard in resets[1].iter().map(|time| time + far + 2 * near) {
        let is_late = |item: &Passed| (heard + 1..=heard + far).contains(&item.time);
        assert!(!sent.iter().any(is_late), "the writer ignored the reader's reset");
    }
    let mut lost = 0;
    for item in
        sent.iter().filter(|item| received.binary_search_by_key(&item.word, |r| r.word).is_err())
    {
        // The reset that is to blame came before the next item that arrived was written.
        let next = received.iter().find(|later| later.word > item.word).expect("it recovers");
        let until = time_sent(next.word);
        let by_writer = any_in(0, item.time, until);
        let by_reader = any_in(1, item.time.saturating_sub(far + 2 * near), next.time);
        assert!(by_writer || by_reader, "{item:?} was lost without a reset: {block:?} {clocks:?}");
        lost += 1;
    }
    assert!(resets.iter().all(|times| !times.is_empty()) && lost > 0 && received.len() > 10);
}

#[test]
#[ignore = "takes some seconds"]
fn resets_in_mid_traffic_only_flush() {
    let deep = Fifo { storage: Storage::Block, ..Fifo::new(16) };
    for clocks in assorted_clocks() {
        for block in [Block::Fifo(Fifo::new(2)), Block::Fifo(deep), Block::Handshake] {
            for kind in [Reset::SyncHigh, Reset::AsyncLow] {
                check_resets(Against::Model, block, clocks, kind, 72);
            }
        }
    }
}

#[test]
fn longer_synchronizers_lose_nothing() {
    let block = Block::Fifo(Fifo { synchronizer_stages: 4, ..Fifo::new(128) });
    for clocks in assorted_clocks() {
        transfer(block, clocks, (0.1, 0.5), 600);
    }
}

#[test]
fn unsound_settings_are_refused() {
    let x = || input("x", Stream::of(bit()));
    let message = refusal(|| output("y", x().cross_to(far(Reset::SyncHigh), 12)));
    assert!(message.contains("a power of two from 2 to 67108864, not 12"), "{message}");
    let settings = Fifo { synchronizer_stages: 1, ..Fifo::new(4) };
    let message = refusal(|| output("y", two_clock_fifo(settings, x(), far(Reset::SyncHigh))));
    assert!(message.contains("stages is 2 to 16, not 1"), "{message}");
}

#[test]
#[ignore = "needs Icarus Verilog and Verilator"]
fn the_export_agrees() {
    let blocks = [Block::Fifo(Fifo::new(2)), Block::Handshake, Block::Fifo(Fifo::new(128))];
    let kinds = [Reset::SyncHigh, Reset::AsyncLow];
    for (index, clocks) in assorted_clocks().into_iter().enumerate() {
        check_resets(Against::Export, blocks[index % 3], clocks, kinds[index % 2], 18);
    }
}
