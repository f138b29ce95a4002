//! `#[hardware]` and `#[module]`.
//!
//! A macro sees no types, so it treats every binding alike, and method resolution then picks the
//! hardware behaviour or a no-op (`cyclane_hdl::macro_support`).

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, FnArg, Ident, ItemFn, Pat, PatIdent, Result, Stmt, parse_quote};

pub fn hardware(mut function: ItemFn) -> TokenStream {
    let hdl = crate::hdl();
    let mut namer = Namer { support: quote!(#hdl::macro_support) };
    namer.visit_block_mut(&mut function.block);
    quote!(#function)
}

pub fn module(mut function: ItemFn, name: Option<Expr>) -> Result<TokenStream> {
    let hdl = crate::hdl();
    let support = quote!(#hdl::macro_support);
    Namer { support: support.clone() }.visit_block_mut(&mut function.block);

    let mut ports = Vec::new();
    for argument in &mut function.sig.inputs {
        let FnArg::Typed(argument) = argument else { continue };
        let Pat::Ident(PatIdent { ident, mutability, .. }) = &mut *argument.pat else {
            return Err(Error::new_spanned(&argument.pat, "a module's port needs a plain name"));
        };
        let (label, mutability) = (ident.unraw().to_string(), mutability.take());
        ports.push(quote! {
            let #mutability #ident = (&&#support::Autoref(&#ident)).port()(#label, #ident);
        });
    }
    let own_name = function.sig.ident.unraw().to_string();
    let name = name.unwrap_or_else(|| parse_quote!(#own_name));
    let body = &function.block.stmts;
    function.attrs.push(parse_quote!(#[track_caller]));
    function.block = parse_quote!({
        #support::instantiate(::std::string::String::from(#name), ::std::module_path!(), || {
            use #support::{IsHardware as _, IsSoftware as _};
            #(#ports)*
            #(#body)*
        })
    });
    Ok(quote!(#function))
}

/// Follows each `let` with calls that name what it bound.
struct Namer {
    support: TokenStream,
}

impl VisitMut for Namer {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        let support = &self.support;
        let mark = Ident::new("mark", Span::mixed_site());
        for statement in std::mem::take(&mut block.stmts) {
            let mut bindings = Bindings(Vec::new());
            if let Stmt::Local(local) = &statement
                && local.init.is_some()
                && !local.attrs.iter().any(|attribute| attribute.path().is_ident("cfg"))
            {
                bindings.visit_pat(&local.pat);
            }
            let Bindings(idents) = bindings;
            if idents.is_empty() {
                block.stmts.push(statement);
                continue;
            }
            let labels = idents.iter().map(|ident| ident.unraw().to_string());
            block.stmts.push(parse_quote!(let #mark = #support::mark();));
            block.stmts.push(statement);
            block.stmts.push(parse_quote!({
                use #support::{Named as _, Unnamed as _};
                #((&&#support::Autoref(&#idents)).name(#labels, #mark);)*
            };));
        }
    }
}

/// The names that a pattern binds. `mut` bindings are left out: they do not stand for one value,
/// and their type is often still unknown at the `let`.
struct Bindings(Vec<Ident>);

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        let is_variable = !pattern.ident.to_string().starts_with(char::is_uppercase);
        if is_variable && pattern.mutability.is_none() {
            self.0.push(pattern.ident.clone());
        }
    }
}
