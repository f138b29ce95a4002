//! The macros of `cyclane-hdl`, which re-exports and documents them.

mod derive;
mod function;
mod hdl_gen;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use quote::{format_ident, quote};
use syn::parse_macro_input;

/// Names each hardware value after the `let` that binds it.
#[proc_macro_attribute]
pub fn hardware(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    finish(Ok(function::hardware(parse_macro_input!(item))))
}

/// Makes a function a module, and each call an instance of it.
#[proc_macro_attribute]
pub fn module(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut name = None;
    let parser = syn::meta::parser(|meta| {
        if !meta.path.is_ident("name") {
            return Err(meta.error("expected `name = ...`"));
        }
        name = Some(meta.value()?.parse()?);
        Ok(())
    });
    parse_macro_input!(arguments with parser);
    finish(function::module(parse_macro_input!(item), name))
}

/// Implements `Bundle` for a struct of hardware values.
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(item: TokenStream) -> TokenStream {
    finish(derive::bundle(parse_macro_input!(item)))
}

/// Implements `State` for an enum without fields.
#[proc_macro_derive(State)]
pub fn derive_state(item: TokenStream) -> TokenStream {
    finish(derive::state(parse_macro_input!(item)))
}

/// Makes `update` the hardware of a rust-hdl block.
#[proc_macro_attribute]
pub fn hdl_gen(_: TokenStream, item: TokenStream) -> TokenStream {
    hdl_gen::expand(parse_macro_input!(item)).into()
}

/// Removes the copy of `update` that `hdl_gen` gives to rust-hdl's macro.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn discard(_: TokenStream, _: TokenStream) -> TokenStream {
    TokenStream::new()
}

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The path of `cyclane-hdl` as the calling crate sees it: directly, or through the facade.
fn hdl() -> proc_macro2::TokenStream {
    dependency("cyclane-hdl").unwrap_or_else(|| in_facade(quote!(hdl)))
}

/// The same for the `rust_hdl` module of `cyclane-import`.
fn rust_hdl() -> proc_macro2::TokenStream {
    match dependency("cyclane-import") {
        Some(import) => quote!(#import::rust_hdl),
        None => in_facade(quote!(rust_hdl)),
    }
}

fn in_facade(module: proc_macro2::TokenStream) -> proc_macro2::TokenStream {
    let facade = dependency("cyclane").unwrap_or_else(|| quote!(::cyclane));
    quote!(#facade::#module)
}

/// The path of `package`, if the calling crate is it or depends on it.
fn dependency(package: &str) -> Option<proc_macro2::TokenStream> {
    let name = match crate_name(package).ok()? {
        FoundCrate::Itself => format_ident!("{}", package.replace('-', "_")),
        FoundCrate::Name(name) => format_ident!("{name}"),
    };
    Some(quote!(::#name))
}
