//! What surrounds each system task and assertion: its scopes, its process and its unit of time.

use std::collections::HashMap;
use std::rc::Rc;

use crate::verilog::syntax::{
    Kind, Names, Node, TIMESCALE, Token, Tokens, group_at, inside, loop_variable, pieces, split,
    text_at, words,
};

/// A nanosecond, as a power of ten of femtoseconds.
const DEFAULT_UNIT: u8 = 6;
/// The failed runs of Yosys after which all tasks are left out.
const MOST_FAULTS: usize = 8;

#[derive(Clone)]
pub struct Site<'a> {
    /// The named blocks, outermost first.
    pub scope: Vec<ScopeName<'a>>,
    /// The unit of time, as a power of ten of femtoseconds.
    pub unit: u8,
    /// Whether it is in a module or an interface, and not in a package.
    pub is_in_module: bool,
    pub process: Option<usize>,
    /// Which of the process's edges is its clock.
    pub clock: usize,
    /// Whether it is in the branch of an asynchronous reset.
    pub is_in_reset: bool,
    /// What the process waits for, if that is listed and has no edges.
    pub sensitivity: Vec<Tokens<'a>>,
    /// The default clock and the default `disable iff` that are in scope.
    pub defaults: [Option<Tokens<'a>>; 2],
    /// The bodies of the named properties and sequences in scope. One with arguments has none.
    pub properties: Rc<HashMap<&'a str, Tokens<'a>>>,
    /// Both are true unless Yosys has failed at it.
    pub can_act: bool,
    pub shows_values: bool,
}

#[derive(Clone, Copy)]
pub struct ScopeName<'a> {
    pub label: &'a str,
    /// The variable of the loop that generates it.
    pub index: Option<&'a str>,
}

impl Default for Site<'_> {
    fn default() -> Self {
        let (scope, is_in_module, process, clock, is_in_reset, sensitivity, defaults, properties) =
            Default::default();
        let (can_act, shows_values) = (true, true);
        Self {
            scope,
            unit: DEFAULT_UNIT,
            is_in_module,
            process,
            clock,
            is_in_reset,
            sensitivity,
            defaults,
            properties,
            can_act,
            shows_values,
        }
    }
}

#[derive(Default)]
pub struct Sites<'a> {
    /// By the address of the first token.
    found: HashMap<*const Token<'a>, Site<'a>>,
    elsewhere: Site<'a>,
    /// The design's smallest precision of time, as a power of ten of femtoseconds.
    pub precision: u8,
    /// Whether the tasks of asynchronous resets are being written.
    pub writes_resets: bool,
    pub interfaces: Names<'a>,
    /// Why earlier attempts have failed.
    faults: Vec<String>,
    processes: usize,
    /// The branches of the present process's asynchronous resets.
    resets: Vec<*const Token<'a>>,
}

impl<'a> Sites<'a> {
    pub fn of<'n>(nodes: impl Iterator<Item = &'n Node<'a>>, faults: &[String]) -> Self
    where
        'a: 'n,
    {
        let mut sites = Self { precision: u8::MAX, faults: faults.to_vec(), ..Self::default() };
        let mut site = Site::default();
        for node in nodes {
            sites.set_time(node, &mut site);
            sites.visit(node, site.clone(), None);
        }
        sites
    }

    pub fn get(&self, first: &Token<'a>) -> &Site<'a> {
        self.found.get(&std::ptr::from_ref(first)).unwrap_or(&self.elsewhere)
    }

    /// Follows a `` `timescale ``, a `timeunit` or a `timeprecision`.
    fn set_time(&mut self, node: &Node<'a>, site: &mut Site<'a>) {
        let times = match node.keyword().strip_prefix(TIMESCALE) {
            Some(both) => Vec::from_iter(both.split('_').filter_map(power)),
            None if matches!(node.keyword(), "timeunit" | "timeprecision") => {
                node.head.iter().filter_map(|token| power(token.text)).collect()
            }
            None => return,
        };
        self.precision = times.iter().copied().fold(self.precision, u8::min);
        if node.keyword() != "timeprecision" {
            site.unit = times.first().copied().unwrap_or(site.unit);
        }
    }

    /// `counter` is the variable of the generate loop whose body `node` is.
    fn visit(&mut self, node: &Node<'a>, mut site: Site<'a>, counter: Option<&'a str>) {
        let mut enter = |label| site.scope.push(ScopeName { label, index: counter });
        match (node.kind, text_at(node.tokens, 1)) {
            (Kind::Routine, _) => enter(node.name()),
            (Kind::Block, ":") if node.keyword() == "begin" => enter(text_at(node.tokens, 2)),
            (Kind::Block | Kind::If, ":") => enter(node.keyword()),
            _ => {}
        }
        match node.kind {
            Kind::Module => {
                node.children.iter().for_each(|child| self.set_time(child, &mut site));
                self.precision = self.precision.min(site.unit);
                site.is_in_module = node.keyword() != "package";
                self.interfaces.extend((node.keyword() == "interface").then(|| node.name()));
                declare_properties(node, &mut site);
            }
            Kind::Block if site.process.is_none() => declare_properties(node, &mut site),
            Kind::Process => {
                self.processes += 1;
                site.process = Some(self.processes);
                node.children.iter().for_each(|body| set_events(body, &mut site));
                let arms = node.children.iter().flat_map(reset_arms);
                self.resets = arms.map(|arm| arm.tokens.as_ptr()).collect();
            }
            Kind::Arm => site.is_in_reset |= self.resets.contains(&node.tokens.as_ptr()),
            _ => {}
        }
        if node.is_assertion() || node.kind == Kind::Simple && node.keyword().starts_with('$') {
            let tokens = node.children.first().map_or(node.head, |arm| arm.head);
            let blame = blame(tokens, &self.faults);
            let shows_values = blame == 0;
            let can_act = shows_values || blame == 1 && !node.is_assertion();
            self.found.insert(node.tokens.as_ptr(), Site { can_act, shows_values, ..site.clone() });
        }
        let counter = loop_variable(node).filter(|_| site.process.is_none());
        let is_of_interest =
            |child: &&Node<'a>| child.kind != Kind::Simple || child.keyword().starts_with('$');
        for child in node.children.iter().filter(is_of_interest) {
            self.visit(child, site.clone(), counter);
        }
    }
}

/// The lines of `tokens`, as messages name them.
pub fn lines(tokens: Tokens<'_>) -> impl Iterator<Item = String> {
    tokens.chunk_by(|a, b| a.place == b.place).map(|line| line[0].place.to_string())
}

/// How many of the `faults` are on the lines of `tokens`. Once there are too many, all count.
pub fn blame(tokens: Tokens<'_>, faults: &[String]) -> usize {
    let is_here = |fault: &&String| lines(tokens).any(|line| fault.contains(&line));
    faults.iter().filter(|fault| faults.len() > MOST_FAULTS || is_here(fault)).count()
}

/// A time such as `10ns`, as a power of ten of femtoseconds.
fn power(time: &str) -> Option<u8> {
    let unit = time.strip_prefix('1')?.trim_start_matches('0');
    let thousands = ["fs", "ps", "ns", "us", "ms", "s"].iter().position(|&own| own == unit)?;
    let zeros = time.len() - unit.len() - 1;
    (zeros <= 2).then_some((3 * thousands + zeros) as u8)
}

/// Adds the properties and the defaults of a module or a generate block to those around it.
fn declare_properties<'a>(scope: &Node<'a>, site: &mut Site<'a>) {
    let regions = scope.children.iter().filter(|child| child.keyword() == "generate");
    let items = Vec::from_iter(regions.flat_map(|region| &region.children).chain(&scope.children));
    for (outer, own) in site.defaults.iter_mut().zip(defaults(&items)) {
        *outer = own.or(*outer);
    }
    for (name, body) in items.into_iter().filter_map(named_property) {
        Rc::make_mut(&mut site.properties).insert(name, body);
    }
}

/// The event of `default clocking @(event);`, and the condition of `default disable iff condition;`.
fn defaults<'a>(items: &[&Node<'a>]) -> [Option<Tokens<'a>>; 2] {
    let statement = |second: &str| {
        let is_it =
            |node: &&Node<'a>| node.keyword() == "default" && text_at(node.head, 1) == second;
        items.iter().copied().find(is_it).map(|node| &node.head[2..node.head.len().max(3) - 1])
    };
    let event = |clocking: Tokens<'a>| pieces(clocking).find(|piece| piece[0].text == "(");
    [statement("clocking").and_then(event), statement("disable").and_then(|rest| rest.get(1..))]
}

/// The name and the body of `property name; body; endproperty`, or of a sequence.
fn named_property<'a>(node: &Node<'a>) -> Option<(&'a str, Tokens<'a>)> {
    let is_one = node.kind == Kind::Opaque && matches!(node.keyword(), "property" | "sequence");
    let parts = Vec::from_iter(split(is_one.then_some(node.tokens)?, ";"));
    let body = if let [[_, _], body, _] = parts[..] { body } else { &[] };
    Some((text_at(node.tokens, 1), body))
}

/// What the process whose `body` this is waits for.
pub fn events<'a>(body: &Node<'a>) -> Vec<Tokens<'a>> {
    let list = group_at(body.head, 1, "(").filter(|_| body.keyword() == "@").unwrap_or_default();
    let events = split(inside(list), "or").flat_map(|part| split(part, ","));
    events.filter(|event| !matches!(text_at(event, 0), "" | "*")).collect()
}

fn is_edge(event: Tokens<'_>) -> bool {
    event[0].is_one_of("posedge negedge")
}

/// The first arms of the first `if` of a process, as long as they test the signals of its edges.
pub fn reset_arms<'n, 'a>(body: &'n Node<'a>) -> &'n [Node<'a>] {
    let edges = Vec::from_iter(events(body).into_iter().filter(|event| is_edge(event)));
    let names = Vec::from_iter(edges.iter().flat_map(|edge| words(&edge[1..])));
    let tests = |arm: &&Node<'a>| words(arm.head).any(|name| names.contains(&name));
    let conditional = body.walk().find(|node| node.kind == Kind::If && !node.is_assertion());
    let arms = conditional.map_or(&[][..], |node| &node.children);
    &arms[..arms.iter().take(edges.len().saturating_sub(1)).take_while(tests).count()]
}

/// Notes the clock, or the sensitivity list, of the process whose `body` this is.
fn set_events<'a>(body: &Node<'a>, site: &mut Site<'a>) {
    let events = events(body);
    let tested = Vec::from_iter(reset_arms(body).iter().flat_map(|arm| words(arm.head)));
    let is_clock = |event: &Tokens<'a>| words(&event[1..]).any(|name| !tested.contains(&name));
    if events.iter().any(|event| is_edge(event)) {
        site.clock = events.iter().position(is_clock).unwrap_or(0);
    } else {
        site.sensitivity = events;
    }
}
