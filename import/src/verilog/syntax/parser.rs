//! The nesting of modules, processes and statements. Expressions stay tokens.
//!
//! Generate constructs have the shapes of statements, so one grammar serves both. It refuses nothing
//! but depth: what it does not know it passes on whole, and Yosys finds the syntax errors.

use cyclane_hdl::limits;

use super::tokens::{Token, Tokens, pieces, position, text_at};

/// A construct: its head, its children and its tail, which together are all of its tokens.
pub struct Node<'a> {
    pub kind: Kind,
    pub tokens: Tokens<'a>,
    pub head: Tokens<'a>,
    pub children: Vec<Node<'a>>,
    pub tail: Tokens<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// A module, an interface or a package.
    Module,
    /// A function or a task.
    Routine,
    /// From `begin` to `end`, or from `generate` to `endgenerate`.
    Block,
    /// An `always` or an `initial`, with one child.
    Process,
    /// An `if` or an assertion, whose children are arms.
    If,
    /// A `case`, whose children are arms.
    Case,
    /// A condition, an `else` or the labels of a case, with one child.
    Arm,
    /// A loop, with one child.
    Loop,
    /// An event control or a delay, with one child.
    Timed,
    /// Up to a semicolon: a declaration, an assignment, a call or an instance.
    Simple,
    /// Up to its own end keyword, such as a `specify` block.
    Opaque,
    /// What is left out.
    Dropped,
}

const ENDS: &str = "end endcase endgenerate endfunction endtask endmodule";
const SYSTEM_VERILOG_ENDS: &str = "endinterface endpackage";

impl<'a> Node<'a> {
    /// The text of its first token.
    pub fn keyword(&self) -> &'a str {
        text_at(self.tokens, 0)
    }

    /// The name of a module, a function or a task.
    pub fn name(&self) -> &'a str {
        let end = position(self.head, "( ; # import").unwrap_or(self.head.len());
        text_at(self.head, end.saturating_sub(1))
    }

    pub fn is_assertion(&self) -> bool {
        self.kind == Kind::If && position(self.children[0].head, "if").is_none()
    }

    pub fn is_instance(&self) -> bool {
        let last = pieces(self.head).filter(|piece| piece[0].text != ";").last();
        self.head[0].is_word()
            && last.is_some_and(|piece| piece[0].text == "(")
            && position(self.head, "=").is_none()
    }

    /// This node and all below it in pre-order, apart from what is dropped.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        let all = std::iter::from_fn(move || {
            pending.pop().inspect(|node| pending.extend(node.children.iter().rev()))
        });
        all.filter(|node| node.kind != Kind::Dropped)
    }

    pub fn leave_out(&mut self) {
        (self.kind, self.head, self.children, self.tail) = (Kind::Dropped, &[], Vec::new(), &[]);
    }
}

pub fn parse(tokens: Tokens<'_>, is_system_verilog: bool) -> Result<Vec<Node<'_>>, String> {
    let mut parser = Parser { tokens, at: 0, depth: 0, is_system_verilog };
    let mut nodes = Vec::new();
    loop {
        nodes.extend(parser.list(Parser::node)?);
        if parser.at == tokens.len() {
            return Ok(nodes);
        }
        parser.at += 1;
        nodes.push(parser.finish(Kind::Opaque, parser.at - 1, parser.at, Vec::new()));
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    at: usize,
    depth: usize,
    is_system_verilog: bool,
}

type Parsed<'a> = Result<Node<'a>, String>;

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        text_at(self.tokens, self.at + ahead)
    }

    fn is_at_end(&self) -> bool {
        self.tokens.get(self.at).is_none_or(|token| {
            token.text.starts_with("end")
                && (token.is_one_of(ENDS)
                    || self.is_system_verilog && token.is_one_of(SYSTEM_VERILOG_ENDS))
        })
    }

    /// Passes `count` tokens or groups.
    fn pass(&mut self, count: usize) {
        for _ in 0..count {
            self.at += self.tokens.get(self.at).map_or(0, |token| token.length);
        }
    }

    fn pass_through(&mut self, last: &str) {
        while !self.is_at_end() && self.peek(0) != last {
            self.pass(1);
        }
        self.pass(usize::from(self.peek(0) == last));
    }

    /// Passes a keyword, and the label after it.
    fn pass_labelled(&mut self) {
        self.pass(if self.peek(1) == ":" { 3 } else { 1 });
    }

    /// The node from `start` to here, whose head ends at `middle`.
    fn finish(&self, kind: Kind, start: usize, middle: usize, children: Vec<Node<'a>>) -> Node<'a> {
        let end = middle + children.iter().map(|child| child.tokens.len()).sum::<usize>();
        let [tokens, head, tail] =
            [start..self.at, start..middle, end..self.at].map(|range| &self.tokens[range]);
        Node { kind, tokens, head, children, tail }
    }

    fn list(&mut self, item: fn(&mut Self) -> Parsed<'a>) -> Result<Vec<Node<'a>>, String> {
        let mut nodes = Vec::new();
        while !self.is_at_end() {
            nodes.push(item(self)?);
        }
        Ok(nodes)
    }

    /// After a head: children up to the keyword `end`.
    fn until(&mut self, kind: Kind, start: usize, end: &str) -> Parsed<'a> {
        let middle = self.at;
        let children = self.list(if kind == Kind::Case { Self::case_arm } else { Self::node })?;
        if self.peek(0) == end {
            self.pass_labelled();
        }
        Ok(self.finish(kind, start, middle, children))
    }

    /// After a head: one child.
    fn around_one(&mut self, kind: Kind, start: usize) -> Parsed<'a> {
        let middle = self.at;
        // An assertion may go straight on to its `else`.
        let is_empty = self.is_at_end() || self.peek(0) == "else";
        let children = if is_empty { Vec::new() } else { vec![self.node()?] };
        Ok(self.finish(kind, start, middle, children))
    }

    fn node(&mut self) -> Parsed<'a> {
        if self.depth == limits::VERILOG_DEPTH {
            let place = self.tokens[self.at].place;
            return Err(format!("statements nest over {} deep{place}", self.depth));
        }
        self.depth += 1;
        let node = self.construct();
        self.depth -= 1;
        node
    }

    fn construct(&mut self) -> Parsed<'a> {
        let (start, first) = (self.at, self.tokens[self.at]);
        if first.is_word() && self.peek(1) == ":" && first.text != "begin" {
            self.pass(2);
        }
        // Outside SystemVerilog, and to Yosys even there, some of its keywords are plain names.
        let is_keyword = self.is_system_verilog
            && self.tokens.get(self.at + 1).is_some_and(|next| next.is_word() || next.text == "@");
        let keyword = self.peek(0);
        let (kind, head) = match keyword {
            "module" => return self.module(start, "endmodule"),
            "interface" | "package" if is_keyword => {
                return self.module(start, &format!("end{keyword}"));
            }
            "function" | "task" => {
                self.pass_through(";");
                return self.until(Kind::Routine, start, &format!("end{keyword}"));
            }
            "begin" | "generate" => {
                self.pass_labelled();
                let end = if keyword == "begin" { "end" } else { "endgenerate" };
                return self.until(Kind::Block, start, end);
            }
            "case" | "casex" | "casez" => {
                self.pass(2);
                self.pass(usize::from(self.is_system_verilog && self.peek(0) == "inside"));
                return self.until(Kind::Case, start, "endcase");
            }
            "if" => return self.conditional(start),
            "assert" | "assume" | "cover"
                if matches!(self.peek(1), "(" | "#" | "property" | "sequence" | "final") =>
            {
                return self.conditional(start);
            }
            "default"
                if self.peek(1) == "clocking" && [self.peek(2), self.peek(3)].contains(&"@") =>
            {
                self.pass(1);
                return Ok(self.opaque(start));
            }
            "specify" | "primitive" => return Ok(self.opaque(start)),
            "property" | "sequence" | "class" | "covergroup" | "clocking" | "program"
                if is_keyword =>
            {
                return Ok(self.opaque(start));
            }
            "initial" | "always" | "always_comb" | "always_ff" | "always_latch" => {
                (Kind::Process, 1)
            }
            "final" if is_keyword || self.peek(1).starts_with('$') => (Kind::Process, 1),
            "do" if is_keyword => return self.do_while(start),
            "forever" => (Kind::Loop, 1),
            "for" | "while" | "repeat" => (Kind::Loop, 2),
            "foreach" if self.is_system_verilog => (Kind::Loop, 2),
            "@" | "#" | "wait" => (Kind::Timed, 2),
            _ => {
                if keyword.starts_with('`') {
                    self.pass(1)
                } else {
                    self.pass_through(";")
                }
                return Ok(self.finish(Kind::Simple, start, self.at, Vec::new()));
            }
        };
        self.pass(head);
        self.around_one(kind, start)
    }

    fn module(&mut self, start: usize, end: &str) -> Parsed<'a> {
        self.pass_through(";");
        // Imports stand between the name and the ports, with semicolons of their own.
        while position(&self.tokens[start..self.at], "import").is_some()
            && position(&self.tokens[start..self.at], "(").is_none()
            && matches!(self.peek(0), "import" | "#" | "(")
        {
            self.pass_through(";");
        }
        self.until(Kind::Module, start, end)
    }

    /// The `while` and its condition are the tail.
    fn do_while(&mut self, start: usize) -> Parsed<'a> {
        self.pass(1);
        let middle = self.at;
        let body = self.around_one(Kind::Loop, start)?.children;
        self.pass(if self.peek(0) == "while" { 3 } else { 0 });
        Ok(self.finish(Kind::Loop, start, middle, body))
    }

    fn opaque(&mut self, start: usize) -> Node<'a> {
        let end = if self.peek(0) == "covergroup" { "group" } else { self.peek(0) };
        let rest = &self.tokens[self.at..];
        self.at += position(rest, &format!("end{end}")).unwrap_or(rest.len());
        self.pass_labelled();
        self.finish(Kind::Opaque, start, self.at, Vec::new())
    }

    /// A chain of `else if` is one node, so that its length is no depth.
    fn conditional(&mut self, start: usize) -> Parsed<'a> {
        let (mut arms, mut arm_start) = (Vec::new(), start);
        loop {
            self.pass(match self.peek(1) {
                "(" => 2,
                "#" => 4,
                _ => 3,
            });
            arms.push(self.around_one(Kind::Arm, arm_start)?);
            arm_start = self.at;
            if self.peek(0) != "else" {
                break;
            }
            self.pass(1);
            if self.peek(0) != "if" {
                arms.push(self.around_one(Kind::Arm, arm_start)?);
                break;
            }
        }
        Ok(self.finish(Kind::If, start, start, arms))
    }

    fn case_arm(&mut self) -> Parsed<'a> {
        let start = self.at;
        if self.peek(0) == "default" {
            self.pass(if self.peek(1) == ":" { 2 } else { 1 });
            return self.around_one(Kind::Arm, start);
        }
        let mut colons = 1;
        while colons > 0 && !self.is_at_end() {
            let Token { text, .. } = self.tokens[self.at];
            colons += i32::from(text == "?") - i32::from(text == ":");
            self.pass(1);
        }
        self.around_one(Kind::Arm, start)
    }
}
