//! What the macros expand to. Not public API.
//!
//! The macros cannot see types, so they use autoref specialization:
//! `(&&Autoref(&value)).method()` finds the method on `&Autoref<T>` if `T` is hardware, and otherwise
//! the one on `Autoref<T>`, which does nothing.

use crate::builder::bundle::name_bundle;
use crate::builder::hierarchy::argument;
pub use crate::builder::hierarchy::instantiate;
pub use crate::builder::naming::{LetMark, mark};
use crate::builder::{Bundle, Fsm, Hardware, Memory};

pub struct Autoref<'a, T>(pub &'a T);

pub trait Named {
    fn name(&self, name: &str, mark: LetMark);
}

impl<H: Hardware> Named for &Autoref<'_, H> {
    fn name(&self, name: &str, mark: LetMark) {
        name_bundle(&self.0.value_of(), name, mark);
    }
}

impl<S> Named for &Autoref<'_, Fsm<S>> {
    fn name(&self, name: &str, mark: LetMark) {
        name_bundle(&*self.0.register, name, mark);
    }
}

impl<T: Bundle> Named for &Autoref<'_, Memory<T>> {
    fn name(&self, name: &str, _: LetMark) {
        let _ = self.0.clone().named(name);
    }
}

pub trait Unnamed {
    fn name(&self, _: &str, _: LetMark) {}
}

impl<T> Unnamed for Autoref<'_, T> {}

/// `port` gives the function that makes an argument a module's ports, or else leaves it a setting.
pub trait IsHardware<T: Bundle> {
    fn port(&self) -> fn(&str, T) -> T {
        argument
    }
}

impl<T: Bundle> IsHardware<T> for &Autoref<'_, T> {}

pub trait IsSoftware<T> {
    fn port(&self) -> fn(&str, T) -> T {
        |_, setting| setting
    }
}

impl<T> IsSoftware<T> for Autoref<'_, T> {}
