use std::io::Write;

use super::{Program, Report};
use crate::prelude::*;

/// Steps its simulator for so many cycles, with or without a word to its host's checkpoints.
#[derive(clap::Args, Clone)]
struct Idle {
    #[arg(long)]
    length: u64,
    #[arg(long)]
    is_saved: bool,
}

impl Accelerator for Idle {
    const NAME: &str = "idle";
    const ABOUT: &str = "Does nothing";
    type Flags = Self;
    type Output = ();

    fn new(flags: &Self) -> Result<Self> {
        Ok(flags.clone())
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(Netlist::build(top, || {
            let count = Reg::new(unsigned(16));
            count.set(count + 1);
            output("count", *count);
        })?)
    }

    fn simulate(&self, mut host: Host<'_>) -> Result<()> {
        while host.sim.cycles() < self.length {
            if self.is_saved {
                host.checkpoint(&self.length, &mut ())?;
            }
            (host.step)(host.sim, 0.0)?;
        }
        Ok(())
    }

    fn judge(&self, (): &(), _: u64) -> Verdict {
        Verdict::new(true)
    }

    fn write(&self, (): &(), _: &mut dyn Write) -> Result<()> {
        Ok(())
    }
}

fn run(flags: &str, file: &str) -> Result<Report> {
    let program = Program::new("test", "").accelerator::<Idle>();
    let words = ["test", "run", "idle", "--engine=interpreted"].into_iter();
    let words = words.chain(flags.split(' ')).map(|word| word.replace("FILE", file));
    let given = program.command_line().try_get_matches_from(words)?;
    let given = given.subcommand().and_then(|(_, run)| run.subcommand()).unwrap().1;
    (program.entries[0].execute)(given)
}

#[test]
fn only_a_design_that_asks_for_checkpoints_takes_their_flags() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("idle.checkpoint").to_string_lossy().into_owned();
    let stop = "--checkpoint FILE --stop-at 300";
    let stopped = run(&format!("--length 1000 --is-saved {stop}"), &file).unwrap();
    assert_eq!(stopped.json["cycles"], 512);
    assert!(run("--length 1000", &file).unwrap().passed);

    // The longer run would never end, so it must be refused early.
    for length in [1_000, u64::MAX] {
        for flags in [stop, "--checkpoint FILE --resume FILE", "--checkpoint FILE"] {
            let error = run(&format!("--length {length} {flags}"), &file).err().unwrap();
            assert!(error.to_string().contains("cannot be saved or resumed"), "{flags}: {error}");
        }
    }
}

#[test]
#[should_panic(expected = "--device is taken")]
fn a_flag_that_a_command_has_too_is_named() {
    #[derive(clap::Args)]
    struct Clash {
        #[arg(long = "device")]
        own: bool,
    }
    impl crate::Block for Clash {
        const NAME: &str = "clash";
        const ABOUT: &str = "";
        fn describe(&self) {}
    }
    Program::new("test", "").block::<Clash>().command_line();
}
