//! `regression!`.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::parse::ParseStream;
use syn::{Attribute, Ident, LitInt, Result, Token};

/// Reads `#[attributes] test, first..end`.
pub fn expand(input: ParseStream) -> Result<TokenStream> {
    let attributes = input.call(Attribute::parse_outer)?;
    let test: Ident = input.parse()?;
    input.parse::<Token![,]>()?;
    let first: u64 = input.parse::<LitInt>()?.base10_parse()?;
    input.parse::<Token![..]>()?;
    let end: u64 = input.parse::<LitInt>()?.base10_parse()?;
    let tests = (first..end).map(|seed| {
        let (name, seed) = (format_ident!("seed_{seed}"), Literal::u64_unsuffixed(seed));
        quote!(#[test] #(#attributes)* fn #name() { super::#test(#seed); })
    });
    Ok(quote!(mod #test { #(#tests)* }))
}
