//! The burst masters, alone and sharing a port.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{
    Axi4, Bursts, Command, Resp, Widths, WriteWord, read_master, share, write_master,
};
use cyclane_testbench::axi::{ChannelStalls, Direction, DramSettings};
use cyclane_testbench::{Stalls, Tb, Testbench};
use rand::Rng;

use crate::{build, random_bytes};

/// Copies words, by commands on `{name}_from` and `{name}_to`. `{name}_failed` has each read's error.
pub fn copier(name: &str, bursts: Bursts) -> Axi4 {
    let commands = |end| input(&format!("{name}_{end}"), Stream::of(Command::of(bursts.widths)));
    let (read, words) = read_master(bursts, commands("from"));
    let failed = Reg::with_reset(unsigned(8));
    when(words.fire() & words.data.resp.msb(), || failed.set(failed + 1));
    let words = words.map(|word| WriteWord::whole(word.data));
    let (write, done) = write_master(bursts, commands("to"), words);
    output(&format!("{name}_done"), done);
    output(&format!("{name}_failed"), failed);
    Axi4 { write, read }
}

/// Runs `jobs`, each a source, a destination and a count of words, and returns their responses.
async fn copy(tb: Tb, name: &str, jobs: &[(u64, u64, u64)]) -> Vec<u8> {
    tb.source(&format!("{name}_from")).queue(jobs.iter().map(|&(from, _, beats)| (from, beats)));
    tb.source(&format!("{name}_to")).queue(jobs.iter().map(|&(_, to, beats)| (to, beats)));
    tb.sink(&format!("{name}_done")).take(jobs.len()).await
}

fn single(bursts: Bursts) -> Netlist {
    build("copy", || output("m_axi", copier("a", bursts)))
}

#[test]
fn copies_are_exact_for_every_setting_under_stalls() {
    let settings =
        [(32, 256, 2, 256), (64, 1, 1, 0), (128, 16, 8, 0), (512, 32, 32, 128), (1024, 256, 4, 32)];
    for (seed, (data, longest, outstanding, buffer)) in (0..).zip(settings) {
        let netlist = single(Bursts { widths: Widths::new(data), longest, outstanding, buffer });
        Testbench::new(&netlist).seed(seed).run(async |tb| {
            tb.reset("aresetn", false, 2).await;
            let (mut rng, bytes) = (tb.rng("jobs"), data as u64 / 8);
            let address_waits_for_data = seed % 2 == 1;
            let settings =
                DramSettings { latency: 5, address_waits_for_data, ..Default::default() };
            let dram = tb.dram(&["m_axi"], settings).stalls(Stalls::bursts(4.0, 8.0));
            let mut expected = random_bytes(&mut rng, 1 << 20);
            dram.write(0, &expected);
            let mut jobs = Vec::new();
            for (index, beats) in (0..).zip([0, 1, 300, 2, 0, 0, 33, 64, 1, 1]) {
                let from = rng.random_range(0..200) * bytes;
                let to = (index + 2) * 0x10000 + rng.random_range(0..200) * bytes;
                expected.copy_within(from as usize..(from + beats * bytes) as usize, to as usize);
                jobs.push((from, to, beats));
            }
            assert_eq!(copy(tb, "a", &jobs).await, [0; 10]);
            assert!(dram.read(0, expected.len()) == expected, "{data} bits");
        });
    }
}

/// The DRAM model fails the test at a burst that crosses a page.
#[test]
fn bursts_end_at_pages_and_at_the_end_of_the_transfer() {
    let netlist = single(Bursts { longest: 256, buffer: 512, ..Bursts::new(Widths::new(128)) });
    for (address, bytes, bursts) in [(0x800, 8192, 3), (0x1000, 4096, 1)] {
        Testbench::new(&netlist).run(async |tb| {
            tb.reset("aresetn", false, 2).await;
            let dram = tb.axi_slave("m_axi");
            dram.write(0x10000, &[0xee; 0x4000]);
            copy(tb, "a", &[(address, 0x10000 + address, bytes / 16)]).await;
            tb.cycles(50).await;
            let traffic = dram.with(|dram| dram.traffic());
            assert_eq!((traffic.read_bursts, traffic.write_bursts), (bursts, bursts));
            let mut expected = [0xee; 0x4000];
            expected[address as usize..][..bytes as usize].fill(0);
            assert!(dram.read(0x10000, 0x4000) == expected);
        });
    }
}

#[test]
fn a_writer_stalls_while_responses_are_withheld() {
    let netlist = single(Bursts { outstanding: 16, ..Bursts::new(Widths::new(32)) });
    Testbench::new(&netlist).run(async |tb| {
        tb.reset("aresetn", false, 2).await;
        let stalls = ChannelStalls { b: Stalls::rate(1.0), ..Default::default() };
        let dram =
            tb.dram(&["m_axi"], DramSettings { outstanding: 10_000, stalls, ..Default::default() });
        let bytes = random_bytes(&mut tb.rng("bytes"), 2400);
        dram.write(0, &bytes);
        let jobs: Vec<_> = (0..600).map(|word| (4 * word, 0x10000 + 4 * word, 1)).collect();
        let copied = tb.spawn("copy", async move { copy(tb, "a", &jobs).await });
        tb.cycles(2000).await;
        assert_eq!(dram.with(|dram| dram.traffic().write_bursts), 16);
        dram.stalls(0.0);
        assert_eq!(copied.await, [0; 600]);
        assert_eq!(dram.read(0x10000, 2400), bytes);
    });
}

#[test]
fn single_words_pass_in_every_cycle() {
    let netlist = single(Bursts { outstanding: 80, ..Bursts::new(Widths::new(64)) });
    Testbench::new(&netlist).run(async |tb| {
        tb.reset("aresetn", false, 2).await;
        tb.dram(&["m_axi"], DramSettings::default());
        let jobs: Vec<_> = (0..1000).map(|word| (72 * word, 0x100000 + 40 * word, 1)).collect();
        copy(tb, "a", &jobs).await;
        assert!(tb.cycle() < 1000 + 150, "{} cycles", tb.cycle());
    });
}

#[test]
fn errors_reach_the_word_and_the_command_that_met_them() {
    Testbench::new(&single(Bursts::new(Widths::new(64)))).run(async |tb| {
        tb.reset("aresetn", false, 2).await;
        let dram = tb.dram(&["m_axi"], DramSettings { last_address: 0xffff, ..Default::default() });
        dram.with(|dram| {
            dram.inject(Direction::Read, 0x107..0x111, Resp::SlvErr);
            dram.inject(Direction::Write, 0x2008..0x2009, Resp::SlvErr);
        });
        let jobs = [(0, 0x1000, 100), (0x400, 0x2000, 100), (0x400, 0x3000, 9), (0x400, 0xfff8, 2)];
        assert_eq!(copy(tb, "a", &jobs).await, [0, Resp::SlvErr as u8, 0, Resp::DecErr as u8]);
        assert_eq!(tb.output::<u8>("a_failed").get(), 3);
    });
}

#[test]
fn masters_share_a_port_that_reorders_and_one_that_stands_still_blocks_nobody() {
    let bursts = Bursts { longest: 8, buffer: 32, ..Bursts::new(Widths::new(64)) };
    let netlist =
        build("shared", || output("m_axi", share(["a", "b", "c"].map(|n| copier(n, bursts)))));
    Testbench::new(&netlist).run(async |tb| {
        tb.reset("aresetn", false, 2).await;
        let settings = DramSettings { latency: 4, reorder: 30, ..Default::default() };
        let dram = tb.dram(&["m_axi"], settings).stalls(0.2);
        let bytes = random_bytes(&mut tb.rng("bytes"), 8000);
        dram.write(0, &bytes);
        tb.source("c_from").queue([(0u64, 1000u64)]);
        let second =
            tb.spawn("b", async move { copy(tb, "b", &[(4000, 0x10000 + 4000, 500)]).await });
        copy(tb, "a", &[(0, 0x10000, 500)]).await;
        second.await;
        assert_eq!(dram.read(0x10000, 8000), bytes);
    });
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let usual = Bursts::new(Widths::new(64));
    for (bursts, cause) in [
        (Bursts { longest: 48, ..usual }, "a power of two from 1 to 256, not 48"),
        (Bursts { outstanding: 0, ..usual }, "outstanding is 1 to 65536, not 0"),
        (Bursts { buffer: 8, ..usual }, "unless it is 0, is 32 to 65536, not 8"),
    ] {
        let error = Netlist::build("top", || output("m_axi", copier("a", bursts))).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
