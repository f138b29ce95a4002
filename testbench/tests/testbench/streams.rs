//! Sources, sinks, monitors and scoreboards.

use cyclane_testbench::rand::Rng;
use cyclane_testbench::{Stalls, Testbench, join, regression, seeded};

use crate::{failure_of, two_stages};

fn items_pass_in_order(seed: u64) {
    Testbench::new(&two_stages(true)).seed(seed).run(async |tb| {
        let mut rng = tb.rng("items");
        tb.source::<u16>("x").stalls(0.3).queue((0..300).map(|_| rng.random()));
        let board = tb.sink::<u16>("y").stalls(Stalls::bursts(5.0, 8.0)).scoreboard();
        let inner = tb.monitor::<u16>("u_second.source");
        for _ in 0..300 {
            board.expect([inner.recv().await]);
        }
        board.drained().await;
    });
}

regression!(items_pass_in_order, 0..8);

#[test]
fn without_stalls_an_item_passes_in_every_cycle() {
    Testbench::new(&two_stages(true)).run(async |tb| {
        let (x, y) = (tb.source::<u16>("x"), tb.sink::<u16>("y"));
        let send = async {
            for item in 0..50 {
                x.send(item).await;
            }
            tb.cycle()
        };
        assert_eq!(join(send, y.take(50)).await, (50, Vec::from_iter(1..=50)));
        assert_eq!(tb.cycle(), 52);
    });
}

#[test]
fn a_reset_suspends_the_models_and_their_checks() {
    Testbench::new(&two_stages(true)).run(async |tb| {
        let y = tb.sink::<u16>("y").stalls(1.0);
        tb.source::<u16>("x").queue(0..5);
        tb.cycles(10).await;
        tb.reset("rst", true, 2).await;
        assert_eq!(
            y.stalls(Stalls::NONE).take(3).await,
            [3, 4, 5],
            "the two items inside are lost"
        );
    });
}

#[test]
fn a_sink_notices_an_offer_that_does_not_stand() {
    for (items, fault) in [(1, "`y_valid` falls"), (2, "`y_data` changes")] {
        let failure = failure_of(Testbench::new(&two_stages(false)), async |tb| {
            tb.source::<u16>("x").queue(0..items);
            tb.sink::<u16>("y").stalls(1.0).recv().await;
        });
        assert_eq!(failure.message(), format!("{fault} before item 1 was taken"));
        assert_eq!(failure.cycle(), Some(4));
    }
}

#[test]
fn a_scoreboard_notices_wrong_missing_and_surplus_items() {
    let complaint = |expected: &[u16]| {
        let failure = failure_of(Testbench::new(&two_stages(true)), async |tb| {
            tb.source::<u16>("x").queue([10, 20]);
            tb.sink::<u16>("y").scoreboard().expect(expected.to_vec());
            tb.cycles(20).await;
        });
        (failure.message().to_owned(), failure.cycle().unwrap())
    };
    assert_eq!(complaint(&[11, 22]), ("item 2 of `y` is 21, but 22 was expected".to_owned(), 4));
    assert_eq!(complaint(&[11]).0, "item 2 of `y`, 21 in cycle 4, was not expected");
    assert_eq!(
        complaint(&[11, 21, 31, 41]).0,
        "the test ends while `y` still owes 2 items, from 31 on"
    );
}

#[test]
fn stalls_have_their_share_and_their_length() {
    for (stalls, share, length) in
        [(Stalls::rate(0.25), 0.25, 4.0 / 3.0), (Stalls::bursts(10.0, 30.0), 0.25, 10.0)]
    {
        let mut pattern = stalls.pattern(seeded(0, "test"));
        let cycles: Vec<bool> = (0..200_000).map(|_| pattern.stalls()).collect();
        let stalled = cycles.iter().filter(|&&stalls| stalls).count() as f64;
        let runs = cycles.windows(2).filter(|pair| pair == &[false, true]).count() as f64;
        assert!((stalled / 200_000.0 / share - 1.0).abs() < 0.05);
        assert!((stalled / runs / length - 1.0).abs() < 0.05);
    }
}

#[test]
fn a_stream_has_one_model_however_often_it_is_asked_for() {
    Testbench::new(&two_stages(true)).limit(100).run(async |tb| {
        tb.source::<u16>("x").queue([10, 20]);
        tb.source::<u16>("x").queue([30]);
        assert_eq!(tb.sink::<u16>("y").recv().await, 11);
        tb.cycles(5).await;
        assert_eq!(tb.sink::<u16>("y").take(2).await, [21, 31]);
    });
    let failure = failure_of(Testbench::new(&two_stages(true)), async |tb| {
        tb.source::<u16>("x");
        tb.source::<u32>("x");
    });
    assert_eq!(failure.message(), "`x` has a model already, of another type or clock");
}

#[test]
fn a_sink_has_the_last_word_on_its_ready() {
    Testbench::new(&two_stages(true)).limit(100).run(async |tb| {
        tb.source::<u16>("x").queue([10, 20]);
        let (y, ready) = (tb.sink::<u16>("y").stalls(1.0), tb.input::<bool>("y_ready"));
        for _ in 0..10 {
            tb.cycles(1).await;
            assert!(!ready.get());
            ready.set(true);
        }
        assert_eq!(y.with(|sink| sink.pop()), None);
    });
}
