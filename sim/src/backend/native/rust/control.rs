//! The statements of the phases as Rust, for a CPU that the assembler does not know.

use std::fmt::{self, Display, Formatter, Write};

use super::compiler::{Compiler, Unit};
use super::integer;
use crate::Error;
use crate::backend::native::program::{Expression, Operand, Relation, Source, Statement, Test};
use crate::backend::native::{Code, EntryPoint};
use crate::ir::{Binary, Unary, mask};
use crate::schedule::graph::Phase;
use crate::schedule::kernel::Flags;
use crate::schedule::layout::{MemoryLayout, SCRATCH, Slot};

/// The bytes of source in one module, which is rustc's unit of parallel work.
const MODULE_SIZE: usize = 100_000;
/// An arm that runs more seldom than this is marked as cold.
const COLD: f32 = 0.1;

const HELPERS: &str = "\
use core::hint::select_unpredictable as select;
type Loop = unsafe extern \"C\" fn(*mut u8, *mut u8, *const usize) -> u32;
#[cold] #[inline(always)] fn cold() {}
#[inline(always)] fn shl(a: u64, by: u64) -> u64 { select(by < 64, a << by, 0) }
#[inline(always)] fn shr(a: u64, by: u64) -> u64 { select(by < 64, a >> by, 0) }
";

/// A library that exports each phase under its name.
pub(in crate::backend::native) struct Control<'a>(pub &'a [Vec<Statement>]);

impl Control<'_> {
    fn names(&self) -> impl Iterator<Item = String> {
        (0..self.0.len()).map(|index| Phase::name(index, self.0.len()))
    }

    pub fn build(&self, compiler: &Compiler) -> Result<Code, Error> {
        let library =
            compiler.build(&[Unit { source: self.to_string(), lanes_at_once: None }])?.remove(0);
        // SAFETY: the source gives these symbols that type.
        let entries = self.names().map(|name| unsafe { library.function::<EntryPoint>(&name) });
        Ok(Code { entries: entries.collect::<Result<_, _>>()?, _owner: Box::new(library) })
    }
}

impl Display for Control<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::default();
        write!(out, "{HELPERS}")?;
        for (name, body) in self.names().zip(self.0) {
            let body = printer.block(body)?;
            writeln!(
                out,
                "#[no_mangle] pub unsafe extern \"C\" fn {name}(s: *mut u8, t: *mut u8) {{\n{body}}}"
            )?;
        }
        let mut modules = printer.modules.iter().enumerate();
        modules.try_for_each(|(index, kernels)| {
            writeln!(out, "mod m{index} {{ use crate::*;\n{kernels}}}")
        })
    }
}

#[derive(Default)]
struct Printer {
    /// The functions of the kernels so far.
    modules: Vec<String>,
    kernels: usize,
}

impl Printer {
    fn block(&mut self, body: &[Statement]) -> Result<String, fmt::Error> {
        let mut out = String::new();
        for statement in body {
            match *statement {
                Statement::Assign { local, width, value } => {
                    writeln!(out, "v{local} = ({}) & {:#x};", expression(value), mask(width))?
                }
                Statement::Store { slot, value, ref wakes } => {
                    let (place, value) = (pointer(slot), operand(value));
                    let wake = wake_if(&format!("*{place} as u64 != {value}"), wakes);
                    writeln!(out, "{wake}*{place} = {value} as _;")?
                }
                Statement::Write { memory, enable, address, data, mask, ref wakes } => {
                    let (enable, address) = (enable.map_or("true".into(), test), operand(address));
                    let lands = format!("({enable}) & ({address} < {})", memory.depth);
                    let word = word(
                        memory,
                        &format!("select({lands}, {address}, {})", memory.spare_row()),
                    );
                    let [data, mask] =
                        [data, mask.unwrap_or(Operand::constant(u64::MAX))].map(operand);
                    let changes = format!(
                        "(({word} as u64 ^ {data}) & {mask}) as {}",
                        integer(memory.first.size)
                    );
                    writeln!(out, "{}{word} ^= {changes};", wake_if(&enable, wakes))?
                }
                Statement::If { test: own, odds, arms: [ref yes, ref no] } => {
                    let [if_cold, else_cold] =
                        [odds, 1.0 - odds].map(|odds| if odds < COLD { " cold();" } else { "" });
                    let [yes, no] = [self.block(yes)?, self.block(no)?];
                    writeln!(
                        out,
                        "if {} {{{if_cold}\n{yes}}} else {{{else_cold}\n{no}}}",
                        test(own)
                    )?
                }
                Statement::Set(Flags { word, bits }) => {
                    writeln!(out, "*{} |= {bits:#x};", pointer(word))?
                }
                Statement::Clear(Flags { word, bits }) => {
                    writeln!(out, "*{} &= !{bits:#x};", pointer(word))?
                }
                Statement::Kernel { locals, ref body } => out += &self.kernel(locals, body)?,
                Statement::Call { addresses, audit, result } => {
                    let [function, table, audit, result] =
                        [addresses, addresses.lane(1), audit, result].map(pointer);
                    let function = format!("(*{function}.cast::<Loop>())");
                    writeln!(out, "*{result} = {function}(s, *{audit} as _, *{table} as _);")?
                }
            }
        }
        Ok(out)
    }

    /// Adds a function, and returns its call.
    fn kernel(&mut self, locals: usize, body: &[Statement]) -> Result<String, fmt::Error> {
        let locals = String::from_iter((0..locals).map(|local| format!("let v{local}: u64; ")));
        let (body, name) = (self.block(body)?, format!("k{}", self.kernels));
        if self.modules.last().is_none_or(|last| last.len() > MODULE_SIZE) {
            self.modules.push(String::new());
        }
        let module = self.modules.len() - 1;
        writeln!(
            self.modules[module],
            "#[inline(never)] pub unsafe fn {name}(s: *mut u8, t: *mut u8) {{\n{locals}\n{body}}}"
        )?;
        self.kernels += 1;
        Ok(format!("m{module}::{name}(s, t);\n"))
    }
}

/// The state is `s`, and the scratch `t`.
fn pointer(slot: Slot) -> String {
    let (base, offset) =
        slot.offset.checked_sub(SCRATCH).map_or(("s", slot.offset), |own| ("t", own));
    format!("({base}.add({offset}) as *mut {})", integer(slot.size))
}

fn wake_if(condition: &str, wakes: &[Flags]) -> String {
    let wake =
        |&Flags { word, bits }| format!("*{} |= ({condition}) as u32 * {bits:#x}; ", pointer(word));
    wakes.iter().map(wake).collect()
}

/// As a `u64`.
fn operand(Operand { source, .. }: Operand) -> String {
    match source {
        Source::Constant(constant) => format!("{constant:#x}u64"),
        Source::Slot(slot) => format!("(*{} as u64)", pointer(slot)),
        Source::Local(local) => format!("v{local}"),
    }
}

fn test(Test { relation, operands, is_inverted }: Test) -> String {
    let [a, b] = operands.map(operand);
    let test = match relation {
        Relation::Equal => format!("{a} == {b}"),
        Relation::Less => format!("{a} < {b}"),
        Relation::Overlap => format!("{a} & {b} != 0"),
    };
    if is_inverted { format!("!({test})") } else { test }
}

fn word(memory: MemoryLayout, row: &str) -> String {
    format!("*{}.add({row} as usize)", pointer(memory.first))
}

fn expression(value: Expression) -> String {
    match value {
        Expression::Unary(Unary::Copy, a) => operand(a),
        Expression::Unary(Unary::LeadingZeros, a) => operand(a) + ".leading_zeros() as u64",
        Expression::Unary(Unary::CountOnes, a) => operand(a) + ".count_ones() as u64",
        Expression::Binary(Binary::Shl, a, by) => format!("shl({}, {})", operand(a), operand(by)),
        Expression::Binary(Binary::Shr, a, by) => format!("shr({}, {})", operand(a), operand(by)),
        Expression::Binary(op, a, b) => {
            format!("{} {} {}", operand(a), super::loops::symbol(op), operand(b))
        }
        Expression::Test(own) => format!("({}) as u64", test(own)),
        Expression::Select(own, yes, no) => {
            format!("select({}, {}, {})", test(own), operand(yes), operand(no))
        }
        Expression::Read(memory, address) => {
            format!(
                "{} as u64",
                word(memory, &format!("{}.min({})", operand(address), memory.zero_row()))
            )
        }
    }
}
