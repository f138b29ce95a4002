//! Register maps. One declaration gives the AXI4-Lite slave (`cyclane_ip::axi::register_file`), the
//! [driver](Registers), a [C header](RegisterMap::c_header) and a [table](RegisterMap::markdown).

mod driver;
mod field;
mod text;

pub use driver::Registers;
pub use field::{Access, Field};

/// Declares a module with a [`Field`] constant for each field, and their [`RegisterMap`] as `MAP`.
///
/// Doc comments become the descriptions. Fields that overlap do not compile.
///
/// ```
/// cyclane_hdl::register_map! {
///     /// A block that sums an array.
///     pub mod summer {
///         /// Starts a job.
///         START = command(0x00);
///         /// A job is running.
///         BUSY = status(0x04, 1);
///         /// A job has ended.
///         DONE = event(0x08);
///         /// A read has failed.
///         FAILED = event(0x08).bit(1);
///         /// The address of the array.
///         SOURCE = setting(0x10, 64);
///         /// The weight of each lane.
///         WEIGHT = setting(0x20, 16).initial(1).array(4);
///     }
/// }
///
/// assert_eq!(summer::WEIGHT.at(2).offset, 0x28);
/// assert!(summer::MAP.c_header().contains("#define SUMMER_SOURCE_OFFSET 0x10u"));
/// ```
///
/// ```compile_fail,E0080
/// cyclane_hdl::register_map! {
///     mod clash {
///         SOURCE = setting(0x10, 64);
///         LENGTH = setting(0x14, 32);
///     }
/// }
/// ```
#[macro_export]
macro_rules! register_map {
    (
        $(#[doc = $about:literal])*
        $visibility:vis mod $map:ident {
            $(
                $(#[doc = $doc:literal])*
                $name:ident = $access:ident $place:tt $(.$method:ident $arguments:tt)*;
            )*
        }
    ) => {
        $(#[doc = $about])*
        $visibility mod $map {
            #[allow(unused_imports)]
            use super::*;

            $(
                $(#[doc = $doc])*
                pub const $name: $crate::registers::Field = $crate::registers::Field::$access $place
                    $(.$method $arguments)*
                    .described(stringify!($name), concat!($($doc, " "),*));
            )*

            /// All the fields.
            pub const MAP: $crate::registers::RegisterMap = $crate::registers::RegisterMap {
                name: stringify!($map),
                about: concat!($($about, " "),*),
                fields: &[$($name),*],
            };

            $(
                const _: () = assert!(
                    !MAP.overlaps($name),
                    concat!("`", stringify!($name), "` overlaps another field")
                );
            )*
        }
    };
}

/// The 32-bit registers of a block, as [`register_map!`](crate::register_map) declares them.
#[derive(Clone, Copy, Debug)]
pub struct RegisterMap {
    /// The block's name.
    pub name: &'static str,
    /// What the block is.
    pub about: &'static str,
    /// The fields, as declared.
    pub fields: &'static [Field],
}

impl RegisterMap {
    /// Every single field: each element of an array, and each event's enable too.
    pub fn elements(self) -> impl Iterator<Item = Field> {
        self.declared().flat_map(Field::elements)
    }

    /// The address bits that reach every field.
    pub fn address_width(self) -> usize {
        crate::netlist::width_for(self.declared().map(Field::end).max().unwrap_or(8).max(8) - 1)
    }

    /// Whether `field`, which is one of the map's, shares a bit with another.
    #[doc(hidden)]
    pub const fn overlaps(self, field: Field) -> bool {
        let (mut index, mut overlaps) = (0, 0);
        while index < self.fields.len() {
            overlaps += field.overlaps(self.fields[index]) as usize;
            index += 1;
        }
        overlaps > 1
    }

    /// The fields, each event followed by its enable.
    fn declared(self) -> impl Iterator<Item = Field> {
        let with_enable =
            |&field: &Field| [Some(field), (field.access == Access::Event).then(|| field.enable())];
        self.fields.iter().flat_map(with_enable).flatten()
    }
}
