//! `#[hdl_gen]`, which is rust-hdl's with notes on what that one drops.
//!
//! rust-hdl's macro still writes `connect` and `hdl`. It is given the body with an empty loop in
//! front, since a loop's bounds are the one place where its `hdl` evaluates any Rust. That bound
//! hands the notes to an import.
//!
//! The types in the notes come from the compiler. A copy of the body that never runs passes each
//! expression through a `Slot<T>`, whose `T` is then inferred as it is in `update`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit::{self, Visit};
use syn::{Expr, ExprForLoop, ExprIf, ExprMatch, ItemFn, Lit, Pat, PatGuard, RangeLimits, Stmt};

pub fn expand(update: ItemFn) -> TokenStream {
    let rust_hdl = crate::rust_hdl();
    let (api, mut reader) = (quote!(#rust_hdl::notes), Reader::default());
    let Read { copy, note: notes } = reader.block(&update.block.stmts);
    let (slots, signature, body) = (reader.slots, &update.sig, &update.block.stmts);
    quote! {
        #[allow(unreachable_patterns)]
        #update

        #[#api::rust_hdl_gen]
        #[#api::discard]
        #signature {
            for _notes in #api::offer(|| {
                use #api as __notes;
                #(let #slots = __notes::Slot::default();)*
                #[allow(warnings, unused, overflowing_literals, clippy::all, clippy::pedantic)]
                let notes = {
                    if false { #copy }
                    #notes
                };
                notes
            })..0_usize {}
            #(#body)*
        }
    }
}

/// What it writes is for a place where `__notes` is the module that has `Note`.
#[derive(Default)]
struct Reader {
    slots: Vec<Ident>,
}

/// A piece of the body: its copy for type inference, and the expression that describes it.
struct Read {
    copy: TokenStream,
    note: TokenStream,
}

/// The copies, and an expression for a vector of the notes.
fn unzip(reads: impl IntoIterator<Item = Read>) -> (Vec<TokenStream>, TokenStream) {
    let (copies, notes): (_, Vec<_>) = reads.into_iter().map(|read| (read.copy, read.note)).unzip();
    // Nested `vec!`s would count towards the compiler's recursion limit.
    (copies, quote!(::std::vec::Vec::from([#(#notes),*])))
}

impl Reader {
    fn slot(&mut self) -> Ident {
        self.slots.push(format_ident!("__slot_{}", self.slots.len()));
        self.slots[self.slots.len() - 1].clone()
    }

    fn refused(&self, fault: &str) -> Read {
        Read { copy: TokenStream::new(), note: quote!(__notes::Note::refused(#fault)) }
    }

    fn plain(&self, copy: TokenStream) -> Read {
        Read { copy, note: quote!(__notes::Note::default()) }
    }

    fn block(&mut self, statements: &[Stmt]) -> Read {
        let (copies, notes) = unzip(statements.iter().map(|statement| match statement {
            _ if is_conditional(statement) => self.refused(CONDITIONAL),
            Stmt::Expr(expr, _) => self.statement(expr),
            Stmt::Macro(call) => self.call_of_macro(&call.mac),
            // rust-hdl's macro rejects these.
            Stmt::Local(_) | Stmt::Item(_) => self.plain(statement.to_token_stream()),
        }));
        Read { copy: quote!(#(#copies;)*), note: notes }
    }

    /// The body of an arm, or what follows an `else`.
    fn branch(&mut self, body: &Expr) -> Read {
        match body {
            Expr::Block(body) => self.block(&body.block.stmts),
            single => self.block(&[Stmt::Expr(single.clone(), None)]),
        }
    }

    fn statement(&mut self, expr: &Expr) -> Read {
        match expr {
            Expr::Assign(assignment) => {
                let (target, Read { copy, note }) =
                    (&assignment.left, self.term(&assignment.right));
                let note = quote!(__notes::Note::assignment(#note));
                Read { copy: quote!(__notes::assign(&#target, #copy)), note }
            }
            Expr::If(conditional) => self.conditional(conditional),
            Expr::Match(cases) => self.cases(cases),
            Expr::ForLoop(repeated) => self.repeated(repeated),
            Expr::Macro(call) => self.call_of_macro(&call.mac),
            Expr::Call(call)
                if ["::link", "::join"].iter().any(|end| text(&call.func).ends_with(end)) =>
            {
                // An index among the arguments may be all that gives a loop counter its type.
                let places = call.args.iter().filter_map(|argument| match argument {
                    Expr::Reference(reference) => Some(&reference.expr),
                    _ => None,
                });
                self.plain(quote!(#(let _ = &#places);*))
            }
            other => self.refused(&format!(
                "calls `{}`, which is no function of rust-hdl's; write its body in `update`",
                text(other)
            )),
        }
    }

    fn call_of_macro(&self, call: &syn::Macro) -> Read {
        let only_reads = call.path.is_ident("assert") || call.path.is_ident("println");
        self.plain(if only_reads { call.to_token_stream() } else { TokenStream::new() })
    }

    fn conditional(&mut self, conditional: &ExprIf) -> Read {
        let (test, then) =
            (self.term(&conditional.cond), self.block(&conditional.then_branch.stmts));
        let otherwise = match &conditional.else_branch {
            Some((_, body)) => self.branch(body),
            None => self.block(&[]),
        };
        let [test_copy, then_copy, else_copy] = [&test.copy, &then.copy, &otherwise.copy];
        let notes = [&test.note, &then.note, &otherwise.note];
        Read {
            copy: quote!(if #test_copy { #then_copy } else { #else_copy }),
            note: quote!(__notes::Note::conditional(#(#notes),*)),
        }
    }

    fn cases(&mut self, cases: &ExprMatch) -> Read {
        if cases.arms.iter().any(is_conditional) {
            return self.refused(CONDITIONAL);
        }
        let Read { copy: subject, note } = self.term(&cases.expr);
        let (copies, notes) = unzip(cases.arms.iter().map(|arm| {
            let Read { copy: body, note: notes } = self.branch(&arm.body);
            let Pat::Guard(PatGuard { pat, guard, .. }) = &arm.pat else {
                let (pat, note) = (&arm.pat, quote!((::std::option::Option::None, #notes)));
                return Read { copy: quote!(#pat => { #body }), note };
            };
            let Read { copy, note } = self.term(guard);
            let note = quote!((::std::option::Option::Some(#note), #notes));
            Read { copy: quote!(#pat if #copy => { #body }), note }
        }));
        Read {
            copy: quote!(match #subject { #(#copies)* }),
            note: quote!(__notes::Note::cases(#note, #notes)),
        }
    }

    fn repeated(&mut self, repeated: &ExprForLoop) -> Read {
        let Expr::Range(range @ syn::ExprRange { start: Some(start), end: Some(end), .. }) =
            &*repeated.expr
        else {
            return self.refused("has a loop over something that is no range");
        };
        let mut fields = SelfFields::default();
        fields.visit_expr_range(range);
        let is_inclusive = matches!(range.limits, RangeLimits::Closed(_));
        let (slot, Read { copy, note }) = (self.slot(), self.block(&repeated.body.stmts));
        let (counter, fields) = (&repeated.pat, fields.0);
        Read {
            copy: quote!(for #counter in #slot.pass(#start)..#end { #copy }),
            note: quote!(__notes::Note::repeated(
                #slot.rounds(#start, #end, #is_inclusive),
                &[#(::std::any::type_name_of_val(&#fields)),*],
                #note,
            )),
        }
    }

    fn term(&mut self, expr: &Expr) -> Read {
        match expr {
            Expr::Paren(inner) => self.term(&inner.expr),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => self.leaf("Literal", number.base10_digits(), expr),
                Lit::Bool(truth) => self.leaf("Literal", &u8::from(truth.value).to_string(), expr),
                _ => self.unknown(expr),
            },
            Expr::Path(_) => self.leaf("Path", &text(expr).replace("::", "$"), expr),
            Expr::MethodCall(call) if call.method == "val" && is_place(&call.receiver) => {
                self.leaf("Signal", &signal_name(&call.receiver), expr)
            }
            Expr::Field(field) if !is_place(expr) => {
                let member = &field.member;
                self.node("Member", &text(member), [&*field.base], |of| quote!(#(#of)*.#member))
            }
            Expr::Unary(syn::ExprUnary { op, expr: operand, .. }) => {
                self.node("Operator", &text(op), [&**operand], |of| quote!(#op #(#of)*))
            }
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) => {
                self.node("Operator", &text(op), [&**left, right], |of| {
                    let (left, right) = (&of[0], &of[1]);
                    quote!(#left #op #right)
                })
            }
            Expr::MethodCall(syn::ExprMethodCall { receiver, method, turbofish, args, .. }) => self
                .node("Method", &text(method), [&**receiver].into_iter().chain(args), |of| {
                    let (receiver, arguments) = (&of[0], &of[1..]);
                    quote!(#receiver.#method #turbofish(#(#arguments),*))
                }),
            Expr::Call(syn::ExprCall { func, args, .. }) => {
                self.node("Call", &text(func), [&**func].into_iter().chain(args), |of| {
                    let (function, arguments) = (&of[0], &of[1..]);
                    quote!(#function(#(#arguments),*))
                })
            }
            _ => self.unknown(expr),
        }
    }

    fn leaf(&mut self, form: &str, text: &str, expr: &Expr) -> Read {
        self.node(form, text, [], |_| expr.to_token_stream())
    }

    /// A term whose copy `compose` makes from those of its `operands`.
    fn node<'a>(
        &mut self,
        form: &str,
        text: &str,
        operands: impl IntoIterator<Item = &'a Expr>,
        compose: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Read {
        let (copies, notes) = unzip(operands.into_iter().map(|operand| self.term(operand)));
        let (slot, copy, form) = (self.slot(), compose(&copies), format_ident!("{form}"));
        Read {
            copy: quote!(#slot.pass(#copy)),
            note: quote!(#slot.term(__notes::Form::#form, #text, #notes)),
        }
    }

    /// It goes through no slot, as it may be a place that cannot be moved from.
    fn unknown(&self, expr: &Expr) -> Read {
        let text = text(expr);
        Read { copy: quote!((#expr)), note: quote!(__notes::Term::unknown(#text)) }
    }
}

const CONDITIONAL: &str = "has `#[cfg]` inside `update`; choose by a `Constant<Bit>` field";

/// Whether a statement or an arm has a `#[cfg]` or a `#[cfg_attr]`.
fn is_conditional(item: &impl ToTokens) -> bool {
    let attributes = |input: syn::parse::ParseStream| {
        let attributes = input.call(syn::Attribute::parse_outer)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let attributes = syn::parse::Parser::parse2(attributes, item.to_token_stream());
    attributes.iter().flatten().any(|attribute| text(attribute.path()).starts_with("cfg"))
}

fn text(item: &impl ToTokens) -> String {
    item.to_token_stream().to_string().split_whitespace().collect()
}

/// Whether it is `self`, or a field or an element of that.
fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(path) => path.path.is_ident("self"),
        Expr::Field(field) => is_place(&field.base),
        Expr::Index(index) => is_place(&index.expr),
        Expr::Paren(inner) => is_place(&inner.expr),
        _ => false,
    }
}

/// `self.line[i].q` as `line[i]$q`, which is how rust-hdl's macro spells it.
fn signal_name(place: &Expr) -> String {
    match place {
        Expr::Field(field) if text(&field.base) == "self" => text(&field.member),
        Expr::Field(field) => format!("{}${}", signal_name(&field.base), text(&field.member)),
        Expr::Index(index) => format!("{}[{}]", signal_name(&index.expr), text(&index.index)),
        Expr::Paren(inner) => signal_name(&inner.expr),
        other => text(other),
    }
}

/// The parts of `self` in a loop's bounds that might hold signals. A field whose name starts with
/// `_` is no part of the hardware, and the length of an array is fixed.
#[derive(Default)]
struct SelfFields<'a>(Vec<&'a Expr>);

impl<'a> Visit<'a> for SelfFields<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::MethodCall(call) if call.method == "len" && is_place(&call.receiver) => {}
            _ if !is_place(expr) => visit::visit_expr(self, expr),
            _ if signal_name(expr).split('$').any(|field| field.starts_with('_')) => {}
            _ => self.0.push(expr),
        }
    }
}
