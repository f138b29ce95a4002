//! `$display`, `$finish`, assertions and their kin.
//!
//! Yosys knows few of them, and few of their formats. So each becomes a plain `$write` of its values,
//! whose cell says when it is reached. All else about it goes with the origin of its line.

mod assertions;
mod message;
mod properties;
mod resets;
mod sites;

use std::sync::Arc;

use cyclane_hdl::netlist::{CheckKind, Piece, Style};

use self::assertions::SAMPLING;
use self::message::{FUNCTIONS, LONGEST_STRING, Message, Operand};
pub use self::sites::{Sites, blame, lines};
use super::rewriter::{GENERATED, Rewriter};
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Kind, Node, Token, Tokens, arguments, ends_the_run, joined, only_prints, words,
};
use crate::yosys::{Role, SystemTask};

/// The macro that is defined when slang keeps no hierarchy.
pub const FLATTENED: &str = "CYCLANE_FLATTENED";
/// The descriptors of standard output and standard error.
const CONSOLES: [&str; 4] = ["1", "32'd1", "32'h80000001", "32'h80000002"];

impl<'a> Rewriter<'a> {
    /// Writes a statement that prints or ends the simulation.
    pub fn system_task(&mut self, node: &Node<'a>) {
        let (first, mut arguments) = (&node.head[0], arguments(node));
        let name = format!("`{}`", first.text);
        if arguments.len() == 1 && arguments[0].is_empty() {
            arguments.clear();
        }
        if self.waits_for_reset_process(first) {
            return self.out.emit(first, ";");
        } else if !self.sites.get(first).can_act {
            return self.leave_out(node, &name);
        }
        self.findings.task_lines.extend(lines(node.head));
        let mut message = Message::new(first, self);
        let kind = match first.text {
            "$finish" => CheckKind::Finish,
            "$stop" => CheckKind::Fatal,
            "$info" | "$warning" | "$error" | "$fatal" => {
                // The first argument of `$fatal` asks for statistics.
                let has_level = first.text == "$fatal"
                    && arguments.first().is_some_and(|own| !message::is_text(own));
                message.report(&first.text[1..], |it| {
                    it.add_all(&arguments[has_level.into()..], Style::Decimal)
                });
                match first.text {
                    "$error" => CheckKind::Assert,
                    "$fatal" => CheckKind::Fatal,
                    _ => CheckKind::Print,
                }
            }
            _ => {
                let Some((shown, style, end)) = printed(first.text, &arguments) else {
                    return self.leave_out(node, &name);
                };
                message.add_all(shown, style);
                message.text(end);
                CheckKind::Print
            }
        };
        self.emit_task(first, kind, name, message.finish());
    }

    /// Declares the path of an instance that slang dissolves into its parent, for `%m`. In any other
    /// it is zero, so that equal instances stay equal.
    pub fn declare_path(&mut self, module: &Node<'a>) {
        if module.keyword() == "package" || !module.walk().any(is_task) {
            return;
        }
        let is_interface = |word| word == "interface" || self.sites.interfaces.contains(word);
        let path = format!("type(logic [{}:0])'($sformatf(\"%m\"))", 8 * LONGEST_STRING - 1);
        let value = match words(module.head).any(is_interface) {
            true => path,
            false => format!("`ifdef {FLATTENED} {path} `else 8'd0 `endif"),
        };
        self.out.emit(&module.head[0], &format!("localparam {GENERATED}path = {value};"));
    }

    fn emit_task(
        &mut self,
        first: &Token<'a>,
        kind: CheckKind,
        name: String,
        parts: message::Parts<'a>,
    ) {
        let message::Parts { text, mut operands, warnings } = parts;
        self.findings.warnings.extend(warnings.into_iter().map(|it| (self.module.to_owned(), it)));
        let (site, shown) = (self.sites.get(first), operands.len());
        operands.extend(site.sensitivity.iter().copied().map(Operand::Expression));
        let has_path =
            self.reader == Reader::Slang && site.is_in_module && text.contains(&Piece::Path);
        operands.extend(has_path.then(|| Operand::Generated(format!("{GENERATED}path"))));
        let clock = if site.is_in_reset { 0 } else { site.clock };
        let task = SystemTask { kind, name, text, shown, has_path, process: site.process, clock };
        let outer = std::mem::replace(&mut self.out.role, Role::Task(Arc::new(task)));
        // The number keeps Yosys from taking two tasks for one.
        let number = self.findings.fresh_name();
        self.out.emit(first, &format!("$write(\"{number}{}\"", "%d".repeat(operands.len())));
        for operand in operands {
            self.out.emit(first, ",");
            match operand {
                Operand::Expression(tokens) => self.expression(tokens),
                Operand::Generated(text) => self.out.emit(first, &text),
            }
        }
        self.out.emit(first, ");");
        self.out.role = outer;
    }
}

/// Whether `node` has a task or an assertion, and neither waits nor asks anything of a simulator.
pub fn only_reports(node: &Node<'_>) -> bool {
    const KNOWN: &str = "$display $write $finish $stop $fatal $error $warning $info $time $stime \
        $realtime $sformatf";
    let is_known =
        |token: &Token<'_>| [KNOWN, FUNCTIONS, SAMPLING].iter().any(|all| token.is_one_of(all));
    let waits = |inner: &Node<'_>| inner.kind == Kind::Timed && inner.keyword() != "@";
    node.walk().any(is_task)
        && node.keyword() != "final"
        && !node.walk().any(waits)
        && node.tokens.iter().all(|token| !token.text.starts_with('$') || is_known(token))
}

fn is_task(node: &Node<'_>) -> bool {
    only_prints(node) || ends_the_run(node) || node.is_assertion()
}

/// For `$display` and its kin: what it shows, the style of a value without a format, and the line's end.
fn printed<'l, 'a>(
    task: &str,
    arguments: &'l [Tokens<'a>],
) -> Option<(&'l [Tokens<'a>], Style, &'static str)> {
    let (task, shown) = match task.strip_prefix("$f") {
        Some(task) => {
            let (file, shown) = arguments.split_first()?;
            CONSOLES.contains(&&*joined(file).replace([' ', '_'], "")).then_some((task, shown))?
        }
        None => (&task[1..], arguments),
    };
    let line = task.strip_prefix("display").map(|radix| (radix, "\n"));
    let (radix, end) = line.or(task.strip_prefix("write").map(|radix| (radix, "")))?;
    let style = match radix {
        "" => Style::Decimal,
        "b" => Style::Binary,
        "o" => Style::Octal,
        "h" => Style::Hexadecimal,
        _ => return None,
    };
    Some((shown, style, end))
}
