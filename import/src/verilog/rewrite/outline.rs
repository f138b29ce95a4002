//! The sources without their behaviour: what slang needs to work out the types of their signals.

use super::rewriter::GENERATED;
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Declared, Kind, Node, Token, Tokens, declared_by, declared_in_head, position,
};

/// The outline of `sources`, unless Yosys's netlist tells all there is to know of their types.
pub fn outline(sources: &[Vec<Node<'_>>], reader: Reader) -> Option<String> {
    // `read_verilog` keeps the indices of an array with one range, unless that starts below zero.
    let has_more = |it: &Declared<'_>| match it.unpacked[..] {
        [] => it.packed().len() > 1,
        [range] if reader == Reader::Verilog => {
            range.windows(2).any(|two| two[0].is_one_of("[ :") && two[1].text == "-")
        }
        _ => true,
    };
    let has_types = |node: &Node<'_>| {
        node.head.iter().any(|token| token.is_one_of("struct union enum typedef type"))
            || declared_by(node).iter().chain(&declared_in_head(node)).any(has_more)
    };
    sources.iter().flatten().flat_map(Node::walk).any(has_types).then(|| {
        let mut outline = Outline::default();
        sources.iter().flatten().for_each(|node| outline.item(node));
        outline.text
    })
}

#[derive(Default)]
struct Outline {
    text: String,
    enums: usize,
}

impl Outline {
    fn item(&mut self, node: &Node<'_>) {
        match node.kind {
            _ if node.keyword().starts_with('`') => {}
            Kind::Routine => self.tokens(node.tokens),
            Kind::Process => {
                self.text += " initial begin";
                self.variables(node);
                self.text += " end";
            }
            Kind::Simple if !matches!(node.keyword(), "assign" | "bind" | "alias") => {
                self.declaration(node)
            }
            Kind::Module | Kind::Block | Kind::If | Kind::Case | Kind::Arm | Kind::Loop
                if !node.is_assertion() =>
            {
                self.tokens(node.head);
                node.children.iter().for_each(|child| self.item(child));
                self.tokens(node.tail);
            }
            _ => self.text += " ;",
        }
        self.text.push('\n');
    }

    /// Writes the blocks of a process that declare something, with no statement in them.
    fn variables(&mut self, node: &Node<'_>) {
        let declares = |node: &Node<'_>| !declared_by(node).is_empty();
        if declares(node) {
            self.declaration(node);
        } else if node.kind == Kind::Block && node.walk().any(declares) {
            self.tokens(node.head);
            node.children.iter().for_each(|child| self.variables(child));
            self.tokens(node.tail);
        } else if node.kind != Kind::Block {
            node.children.iter().for_each(|child| self.variables(child));
        }
    }

    /// Writes an instance, or a declaration without the values of its signals.
    fn declaration(&mut self, node: &Node<'_>) {
        let declared = declared_by(node);
        let values = declared.iter().filter(|it| it.is_signal() && !it.has("const"));
        let mut values = values.map(|it| it.value).filter(|value| !value.is_empty()).peekable();
        let (mut typedefs, mut text) = (String::new(), String::new());
        let (tokens, mut at, mut is_in_struct) = (node.head, 0, false);
        while let Some(token) = tokens.get(at) {
            let is_next = |value: &Tokens<'_>| {
                tokens.get(at + 1).is_some_and(|next| std::ptr::eq(next, &value[0]))
            };
            is_in_struct |= token.is_one_of("struct union");
            if let Some(value) = values.next_if(is_next) {
                at += 1 + value.len();
            } else if is_in_struct
                && token.text == "enum"
                && let Some(brace) = position(&tokens[at..], "{")
            {
                // slang crashes while it writes out an enum that has no name inside a struct.
                let length = brace + tokens[at + brace].length;
                self.enums += 1;
                let name = format!(" {GENERATED}enum_{} ", self.enums);
                typedefs += " typedef ";
                tokens[at..at + length].iter().for_each(|token| write(&mut typedefs, token));
                typedefs += &format!("{name};");
                text += &name;
                at += length;
            } else {
                write(&mut text, token);
                at += 1;
            }
        }
        self.text += &format!("{typedefs} {text}");
    }

    fn tokens(&mut self, tokens: Tokens<'_>) {
        self.text.push(' ');
        tokens.iter().for_each(|token| write(&mut self.text, token));
    }
}

fn write(text: &mut String, token: &Token<'_>) {
    let end = if token.text.starts_with('\\') { " " } else { "" };
    text.extend([if token.is_spaced { " " } else { "" }, token.text, end]);
}
