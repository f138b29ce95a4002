//! The macros of `cyclane-hdl` and `cyclane-testbench`, which re-export and document them.

mod derive;
mod function;
mod hdl_gen;
mod regression;

use proc_macro::TokenStream;
use quote::quote;
use syn::parse::Parser;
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

/// Makes one test for each seed of a range.
#[proc_macro]
pub fn regression(input: TokenStream) -> TokenStream {
    finish(regression::expand.parse(input))
}

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The path of `cyclane-hdl` as the calling crate sees it.
fn hdl() -> proc_macro2::TokenStream {
    if is_own_package() { quote!(::cyclane_hdl) } else { quote!(::cyclane::hdl) }
}

/// The same for the `rust_hdl` module of `cyclane-import`.
fn rust_hdl() -> proc_macro2::TokenStream {
    if is_own_package() { quote!(::cyclane_import::rust_hdl) } else { quote!(::cyclane::rust_hdl) }
}

/// Whether the caller is one of Cyclane's packages, which depend on each other directly. All others
/// go through the facade.
fn is_own_package() -> bool {
    const PARTS: &str = "hdl import export sim testbench ip softfloat-tests accel designs";
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    package == "cyclane" || PARTS.split(' ').any(|part| package == format!("cyclane-{part}"))
}
