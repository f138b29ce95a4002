//! The names that a construct changes, and those that it reads.

use std::collections::{HashMap, HashSet};

use super::declarations::{declared_by, declared_within};
use super::parser::{Kind, Node};
use super::tokens::{TIMESCALE, Token, Tokens, group_at, inside, pieces, position, split, text_at};

pub type Names<'a> = HashSet<&'a str>;

const ASSIGNING: &str = "= <= += -= *= /= %= &= |= ^= <<= >>= <<<= >>>= ++ --";
/// Functions of a signal's type, and not of its value.
const QUERIES: &str = "$bits $size $low $high $left $right $increment $dimensions";

/// Whether `node` is a system task that only writes text or traces.
pub fn only_prints(node: &Node<'_>) -> bool {
    const STARTS: &str = "display write strobe monitor fdisplay fwrite fstrobe fmonitor fflush \
        fclose dump timeformat printtimescale info warning error";
    let name = node.keyword().strip_prefix('$').filter(|_| node.kind == Kind::Simple);
    name.is_some_and(|name| STARTS.split(' ').any(|start| name.starts_with(start)))
}

pub fn ends_the_run(node: &Node<'_>) -> bool {
    node.kind == Kind::Simple && matches!(node.keyword(), "$finish" | "$stop" | "$fatal")
}

/// Whether `node` sets the unit of time, or the default clock or `disable` of assertions.
pub fn only_sets_context(node: &Node<'_>) -> bool {
    let is_default =
        node.keyword() == "default" && matches!(text_at(node.head, 1), "disable" | "clocking");
    is_default
        || node.keyword().starts_with(TIMESCALE)
        || matches!(node.keyword(), "timeunit" | "timeprecision")
}

pub fn reads_a_file(node: &Node<'_>) -> bool {
    node.kind == Kind::Simple && matches!(node.keyword(), "$readmemh" | "$readmemb")
}

/// The arguments of a call that is a statement.
pub fn arguments<'a>(node: &Node<'a>) -> Vec<Tokens<'a>> {
    pieces(node.head).nth(1).map(|group| split(inside(group), ",").collect()).unwrap_or_default()
}

/// The array that a `$readmemh` or a `$readmemb` fills.
pub fn loaded_array<'a>(node: &Node<'a>) -> Option<&'a str> {
    reads_a_file(node).then(|| arguments(node).get(1).map(|array| text_at(array, 0)))?
}

/// What stands before the operator of an assignment.
fn target(statement: Tokens<'_>) -> Option<Tokens<'_>> {
    let end = position(statement, ASSIGNING)?;
    Some(if end == 0 { &statement[1..] } else { &statement[..end] })
}

pub fn is_nonblocking(statement: Tokens<'_>) -> bool {
    position(statement, ASSIGNING).is_some_and(|at| statement[at].text == "<=")
}

/// Where the value of a plain assignment starts, after the operator and any delay.
pub fn value_start(statement: Tokens<'_>) -> Option<usize> {
    let start = position(statement, "= <=")? + 1;
    let delay =
        if text_at(statement, start) == "#" { 1 + statement.get(start + 1)?.length } else { 0 };
    Some(start + delay).filter(|start| start + 1 < statement.len())
}

/// The signals in the target of an assignment, each with all that follows it there.
fn assigned<'a>(target: Tokens<'a>, found: &mut Vec<Tokens<'a>>) {
    let mut index = 0;
    for piece in pieces(target) {
        let is_member = index > 0 && matches!(target[index - 1].text, "." | "#");
        if piece[0].text == "{" {
            assigned(inside(piece), found);
        } else if piece[0].is_word() && !is_member && !piece[0].is_one_of("assign force") {
            found.push(&target[index..]);
        }
        index += piece.len();
    }
}

/// The signals that the assignments of a simple statement change.
pub fn targets<'a>(node: &Node<'a>) -> Vec<Tokens<'a>> {
    let mut found = Vec::new();
    if node.kind == Kind::Simple && declared_by(node).is_empty() {
        split(node.head, ",").filter_map(target).for_each(|target| assigned(target, &mut found));
    }
    found
}

pub fn target_names<'a>(node: &Node<'a>) -> Vec<&'a str> {
    targets(node).iter().map(|target| target[0].text).collect()
}

/// The signals that `node` assigns to at any depth: with `=`, and with `<=`.
pub fn assigned_names<'a>(node: &Node<'a>) -> [Names<'a>; 2] {
    let mut names = [Names::new(), Names::new()];
    for inner in node.walk() {
        names[usize::from(is_nonblocking(inner.head))].extend(target_names(inner));
    }
    names
}

/// The variable that a `for` loop counts with.
pub fn loop_variable<'a>(node: &Node<'a>) -> Option<&'a str> {
    let header = inside(node.head.get(1..).filter(|_| node.keyword() == "for")?);
    Some(text_at(header, position(header, "=")?.checked_sub(1)?))
}

pub fn words<'a>(tokens: Tokens<'a>) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter(|token| token.is_word()).map(|token| token.text)
}

/// The names whose values `tokens` take.
pub fn operands<'a>(tokens: Tokens<'a>) -> Vec<&'a Token<'a>> {
    let (mut found, mut keys, mut index) = (Vec::new(), HashSet::new(), 0);
    while let Some(token) = tokens.get(index) {
        if let Some(pattern) = group_at(tokens, index + 1, "{").filter(|_| token.text == "'") {
            let named = split(inside(pattern), ",").filter(|part| text_at(part, 1) == ":");
            keys.extend(named.map(<[_]>::as_ptr));
        } else if token.text == "." || token.text.starts_with('$') && token.is_one_of(QUERIES) {
            index += tokens.get(index + 1).map_or(0, |next| next.length);
        } else if token.is_word() && !keys.contains(&std::ptr::from_ref(token)) {
            found.push(token);
        }
        index += 1;
    }
    found
}

/// The names that `node` reads, in order. A loop's own variable is not among them.
pub fn reads<'a>(node: &Node<'a>) -> Vec<&'a Token<'a>> {
    let declared = declared_by(node);
    if only_prints(node) || ends_the_run(node) {
        return Vec::new();
    } else if reads_a_file(node) {
        return arguments(node).first().map(|name| operands(name)).unwrap_or_default();
    } else if !declared.is_empty() {
        return declared.iter().flat_map(|declared| operands(declared.value)).collect();
    }
    // The target of `+=` and its kin is read too.
    let is_plain = position(node.head, ASSIGNING) == position(node.head, "= <=");
    let written: HashSet<_> =
        targets(node).iter().filter(|_| is_plain).map(|target| target.as_ptr()).collect();
    let is_header = matches!(node.kind, Kind::Module | Kind::Routine | Kind::Block);
    let mut found = if is_header { Vec::new() } else { operands(node.head) };
    found.retain(|&token| !written.contains(&std::ptr::from_ref(token)));
    found.extend(node.children.iter().flat_map(reads));
    if let Some(own) = loop_variable(node) {
        found.retain(|token| token.text != own);
    }
    found
}

/// What the functions and tasks of a module change outside themselves.
#[derive(Default)]
pub struct Routines<'a>(HashMap<&'a str, Names<'a>>);

impl<'a> Routines<'a> {
    pub fn of(module: &Node<'a>) -> Self {
        let routines = Vec::from_iter(module.walk().filter(|node| node.kind == Kind::Routine));
        let mut known = Self::default();
        // A fixed point, as one routine may call another that comes after it.
        loop {
            let changes = routines.iter().map(|routine| {
                let own = declared_within(routine).map(|own| own.name.text).chain([routine.name()]);
                (routine.name(), &known.changes(routine) - &own.collect())
            });
            let next = Self(changes.collect());
            if next.0 == known.0 {
                return known;
            }
            known = next;
        }
    }

    /// The names that `node` may change, apart from the variables of loops.
    pub fn changes(&self, node: &Node<'a>) -> Names<'a> {
        let mut changed = Names::new();
        for node in node.walk() {
            if node.kind != Kind::Simple || only_prints(node) || ends_the_run(node) {
                continue;
            }
            let (declared, targets) = (declared_by(node), target_names(node));
            let valued = declared.iter().filter(|declared| !declared.value.is_empty());
            changed.extend(valued.map(|declared| declared.name.text));
            changed.extend(&targets);
            changed.extend(words(node.head).filter_map(|word| self.0.get(word)).flatten());
            let is_call = declared.is_empty() && targets.is_empty();
            let scans = |token: &Token<'_>| token.is_one_of("$fscanf $sscanf $fread $fgets");
            if reads_a_file(node) {
                changed.extend(loaded_array(node));
            } else if is_call || node.head.iter().any(scans) {
                // Any argument may be an output.
                changed.extend(operands(&node.head[1..]).iter().map(|token| token.text));
            }
        }
        changed
    }
}
