//! The designs that the commands take.

mod aurora;
pub mod channel;
mod float;
mod hetero;
pub mod matvec;
mod maxwell;
mod mlp;
mod sigmoid;
mod verilog;

use anyhow::Result;

use crate::design::Design;
use crate::report::Report;

/// The flags of a command that works on any design.
pub trait Command: clap::Args {
    fn execute<D: Design>(&self, design: &D) -> Result<Report>;
}

macro_rules! designs {
    ($($variant:ident: $flags:ty,)*) => {
        /// A design with its own flags and the command's.
        #[derive(clap::Subcommand)]
        #[command(subcommand_value_name = "DESIGN", subcommand_help_heading = "Designs")]
        #[allow(clippy::large_enum_variant, reason = "there is one, for the whole run")]
        pub enum Choice<C: Command> {$(
            #[command(about = <$flags>::ABOUT, allow_negative_numbers = true)]
            $variant {
                #[command(flatten)]
                command: C,
                #[command(flatten)]
                design: $flags,
            },
        )*}

        impl<C: Command> Choice<C> {
            pub fn execute(&self) -> Result<Report> {
                match self {
                    $(Self::$variant { command, design } => command.execute(design),)*
                }
            }
        }

        /// Each design's name and description.
        pub const ALL: &[(&str, &str)] = &[$((<$flags>::NAME, <$flags>::ABOUT)),*];
    };
}

designs! {
    Channel: channel::Flags,
    Mlp: mlp::Flags,
    Matvec: matvec::Flags,
    Hetero: hetero::Flags,
    Maxwell: maxwell::Flags,
    Aurora: aurora::Flags,
    Sigmoid: sigmoid::Flags,
    Float: float::Flags,
    Verilog: verilog::Flags,
}
