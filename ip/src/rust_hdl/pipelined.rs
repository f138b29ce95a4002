//! What the arithmetic blocks share: a pipeline with a valid bit and an enable.

use cyclane_hdl::Error;
use cyclane_hdl::prelude::*;

/// The pins of a pipeline's operands.
pub(super) struct Operands(Pipeline);

impl Operands {
    pub fn input<T: Bundle>(&self, name: &str, like: T) -> T {
        self.0.enter(input(name, like))
    }
}

#[track_caller]
pub(super) fn pipeline<T: Bundle>(
    name: &str,
    body: impl FnOnce(Operands) -> T,
) -> Result<Netlist, Error> {
    Netlist::build(name, || {
        let pipeline = Pipeline::new(input("valid", bit()), input("enable", bit()));
        let (valid, result) = pipeline.leave(body(Operands(pipeline)));
        output("result_valid", valid);
        output("result", result);
    })
}

/// As `rust_hdl_block!`, with the ports that [`pipeline`] adds. The body gives `result`. For a result
/// of `R` bits, `flagged R` adds the ports of a float with its flags, and `narrowed R` those of a `Narrowed`.
macro_rules! pipelined_blocks {
    ($(
        $(#[$meta:meta])*
        $name:ident<$($size:ident),+> { $($fields:tt)* } $(flagged $float:ident)? $(narrowed $fixed:ident)?
        fn new($($settings:tt)*) = $module:literal, $body:expr;
    )*) => {$(
        $crate::rust_hdl_block! {
            $(#[$meta])*
            pub struct $name<$(const $size: usize),+> {
                clock: Signal<In, Clock>,
                enable: Signal<In, Bit>,
                valid: Signal<In, Bit>,
                result_valid: Signal<Out, Bit>,
                $($fields)*
                $(result_value: Signal<Out, Bits<$float>>, result_flags: Signal<Out, Bits<5>>,)?
                $(result_value: Signal<Out, Bits<$fixed>>, result_overflowed: Signal<Out, Bit>,)?
            }
            fn new($($settings)*) = $crate::rust_hdl::pipelined::pipeline($module, $body);
        }
    )*};
}

pub(super) use pipelined_blocks;
