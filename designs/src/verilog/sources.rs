//! `--source` and `--filelist`, whose order among each other counts.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use cyclane_import::VerilogImport;

type Add = fn(VerilogImport, PathBuf) -> VerilogImport;

/// Each file, with the call that adds it to an import.
#[derive(Clone)]
pub struct Sources(Vec<(PathBuf, Add)>);

impl Sources {
    pub fn add_to(&self, import: VerilogImport) -> VerilogImport {
        self.0.iter().fold(import, |import, (path, add)| add(import, path.clone()))
    }
}

impl clap::Args for Sources {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str, help: &'static str| {
            let flag = Arg::new(name).long(name).value_name("FILE").help(help);
            flag.value_parser(value_parser!(PathBuf)).action(ArgAction::Append)
        };
        let source = flag("source", "A Verilog or SystemVerilog file; repeatable");
        let list =
            flag("filelist", "A list of sources and options, as for Verilator's -f; repeatable");
        command.arg(source.required_unless_present("filelist")).arg(list)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Sources {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flags: [(_, Add); 2] =
            [("source", VerilogImport::source), ("filelist", VerilogImport::filelist)];
        let mut all = Vec::new();
        for (name, add) in flags {
            let files = matches.get_many::<PathBuf>(name).into_iter().flatten();
            let places = matches.indices_of(name).into_iter().flatten();
            all.extend(places.zip(files.map(|path| (path.clone(), add))));
        }
        all.sort_by_key(|&(place, _)| place);
        Ok(Self(all.into_iter().map(|(_, file)| file).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
