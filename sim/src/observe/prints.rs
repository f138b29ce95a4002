//! What a design prints, and where that goes.

use std::io::{self, Write};

use cyclane_hdl::Bits;
use cyclane_hdl::netlist::{Check, Piece};

use crate::engine::Prints;
use crate::lower::lanes::InstanceId;
use crate::observe::format;
use crate::runtime::machine::Machine;
use crate::runtime::paths;

#[derive(Default)]
pub(crate) struct Console {
    pub target: Prints,
    /// What `%m` calls the top.
    pub top: String,
    /// What has not gone to its target yet.
    pub text: Vec<u8>,
    /// Whether a stream has been left in the middle of a line.
    is_in_line: bool,
}

impl Console {
    /// Adds the text of `check`, which shows `values`, and returns it.
    pub fn print(
        &mut self,
        machine: &Machine,
        instance: InstanceId,
        check: &Check,
        values: &[Bits],
    ) -> &[u8] {
        let (start, out) = (self.text.len(), &mut self.text);
        for piece in &check.text {
            match *piece {
                Piece::Text(ref bytes) => out.extend(bytes),
                Piece::Path => {
                    let path = paths::of(&machine.plan, instance);
                    let dot = if path.is_empty() { "" } else { "." };
                    out.extend(format!("{}{dot}{path}", self.top).bytes());
                }
                Piece::Value(index, format) => {
                    let shape = machine.plan.module(instance)[check.shown[index].1].shape;
                    format::write(out, &values[index], shape.signed, format);
                }
                Piece::Time(power, format) => {
                    let unit = 10u128.pow(power.into());
                    let time = (machine.clocks.time + unit / 2) / unit;
                    format::write(out, &Bits::new(64, [time as u64]), false, format);
                }
            }
        }
        &self.text[start..]
    }

    /// Hands the text on. A reader that has gone does not disturb the simulation.
    pub fn flush(&mut self) {
        let mut stream: Box<dyn Write> = match self.target {
            _ if self.text.is_empty() => return,
            Prints::Stdout => Box::new(io::stdout()),
            Prints::Stderr => Box::new(io::stderr()),
            Prints::Kept => return,
            Prints::Dropped => return self.text.clear(),
        };
        let _ = stream.write_all(&self.text).and_then(|()| stream.flush());
        self.is_in_line = !self.text.ends_with(b"\n");
        self.text.clear();
    }

    /// Lets whatever the program prints next start on a line of its own.
    pub fn end_line(&mut self) {
        if self.is_in_line {
            self.text.push(b'\n');
            self.flush();
        }
    }
}
