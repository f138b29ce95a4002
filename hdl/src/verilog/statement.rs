//! Procedural statements, and their layout.

pub(super) enum Stmt {
    Line(String),
    If(String, Vec<Stmt>, Vec<Stmt>),
}

impl Stmt {
    pub fn assign(target: &str, value: &str) -> Self {
        Self::Line(format!("{target} <= {value};"))
    }

    pub fn when(condition: String, body: Vec<Self>) -> Self {
        Self::If(condition, body, Vec::new())
    }
}

/// `head`, such as `always @(posedge clk)`, with its body, as an item of a module.
pub(super) fn process(head: &str, body: &[Stmt]) -> String {
    let mut out = format!("    {head} begin\n");
    write(&mut out, body, 2);
    out + "    end\n"
}

fn write(out: &mut String, body: &[Stmt], depth: usize) {
    let indent = "    ".repeat(depth);
    for mut code in body {
        *out += &indent;
        loop {
            match code {
                Stmt::Line(line) => *out += &format!("{line}\n"),
                Stmt::If(condition, yes, no) => {
                    if let ([Stmt::Line(line)], []) = (&yes[..], &no[..]) {
                        *out += &format!("if ({condition}) {line}\n");
                        break;
                    }
                    let (head, first, second) = match yes[..] {
                        [] => (format!("!({condition})"), no, &[][..]),
                        _ => (condition.clone(), yes, &no[..]),
                    };
                    *out += &format!("if ({head}) begin\n");
                    write(out, first, depth + 1);
                    if let [next @ Stmt::If(..)] = second {
                        *out += &format!("{indent}end else ");
                        code = next;
                        continue;
                    } else if !second.is_empty() {
                        *out += &format!("{indent}end else begin\n");
                        write(out, second, depth + 1);
                    }
                    *out += &format!("{indent}end\n");
                }
            }
            break;
        }
    }
}
