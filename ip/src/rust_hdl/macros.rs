//! The macro that puts a generator behind rust-hdl ports.

/// Declares one or more rust-hdl blocks, each of whose hardware is a [`Netlist`](cyclane_hdl::Netlist).
///
/// The block runs in rust-hdl's `Simulation`, on the interpreted engine; `generate_verilog` exports
/// it as Cyclane's Verilog; and an import links its netlist.
///
/// Each port is the pin of its name, where `x.data` is `x_data` and `a[0]` is `a_0`. A block's only
/// clock is the netlist's only clock, whatever their names. Outputs need no port, and neither does
/// `rst`, which then stays 0. A field is a `Signal` of `Bit`, `Bits`, `Signed` or `Clock`, an
/// interface such as [`StreamIn`](crate::rust_hdl::StreamIn), or an array of those.
///
/// `new` returns an error if building fails, or if the ports and the pins differ in names or widths.
/// That is the builder's error, unless `fn new(..) -> E = ..` names a type that it converts to.
///
/// ```
/// use cyclane_hdl::prelude::*;
/// use cyclane_ip::rust_hdl::types::{Bits, Clock, In, Out, Signal};
///
/// cyclane_ip::rust_hdl_block! {
///     /// Adds `step` in every cycle.
///     pub struct Ramp<const W: usize> { clock: Signal<In, Clock>, level: Signal<Out, Bits<W>> }
///     fn new(step: u64) = Netlist::build("ramp", || {
///         let level = Reg::new(unsigned(W));
///         level.set(level + step);
///         output("level", level);
///     });
/// }
///
/// assert!(Ramp::<8>::new(3).is_ok());
/// assert!(Ramp::<8>::new(256).is_err());
/// ```
#[macro_export]
macro_rules! rust_hdl_block {
    (@error) => { $crate::rust_hdl::support::Error };
    (@error $error:ty) => { $error };
    ($(
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident $(<$(const $size:ident: usize),+ $(,)?>)? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)?
        }
        fn new($($setting:ident: $setting_type:ty),* $(,)?) $(-> $error:ty)? = $netlist:expr;
    )+) => {$(
        $(#[$meta])*
        $visibility struct $name $(<$(const $size: usize),+>)? {
            $($(#[$field_meta])* #[allow(missing_docs)] pub $field: $type,)*
            _core: $crate::rust_hdl::support::Embedded,
        }

        impl $(<$(const $size: usize),+>)? $name $(<$($size),+>)? {
            /// The block with these settings, at power-up.
            ///
            /// # Errors
            ///
            /// Settings that the generator refuses, or that do not give the ports' widths.
            #[track_caller]
            pub fn new(
                $($setting: $setting_type),*
            ) -> ::std::result::Result<Self, $crate::rust_hdl_block!(@error $($error)?)> {
                let netlist: ::std::result::Result<$crate::rust_hdl::support::Netlist, _> = $netlist;
                $(let $field: $type = $crate::rust_hdl::support::Ports::idle();)*
                let _core = $crate::rust_hdl::support::Embedded::new(
                    netlist?,
                    &[$((stringify!($field), &$field)),*],
                )?;
                Ok(Self { $($field,)* _core })
            }
        }

        impl $(<$(const $size: usize),+>)? $crate::rust_hdl::support::Logic for $name $(<$($size),+>)? {
            fn update(&mut self) {
                self._core.update(|visit| {
                    $($crate::rust_hdl::support::Ports::visit(&mut self.$field, visit);)*
                });
            }

            fn connect(&mut self) {
                $($crate::rust_hdl::support::connect_outputs(&mut self.$field);)*
            }

            fn hdl(&self) -> $crate::rust_hdl::support::Verilog {
                self._core.hdl()
            }
        }

        impl $(<$(const $size: usize),+>)? $crate::rust_hdl::support::Block for $name $(<$($size),+>)? {
            fn connect_all(&mut self) {
                $crate::rust_hdl::support::Logic::connect(self);
            }

            fn update_all(&mut self) {
                $crate::rust_hdl::support::Logic::update(self);
                $($crate::rust_hdl::support::Block::update_all(&mut self.$field);)*
            }

            fn has_changed(&self) -> bool {
                false $(|| $crate::rust_hdl::support::Block::has_changed(&self.$field))*
            }

            fn accept(&self, name: &str, probe: &mut dyn $crate::rust_hdl::support::Probe) {
                probe.visit_start_scope(name, self);
                $($crate::rust_hdl::support::Block::accept(&self.$field, stringify!($field), probe);)*
                probe.visit_end_scope(name, self);
            }
        }
    )+};
}
