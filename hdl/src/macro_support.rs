//! What the macros expand to. Not public API.
//!
//! The macros cannot see types, so they use autoref specialization:
//! `(&&Autoref(&value)).method()` finds the method on `&Autoref<T>` if `T` is hardware, and otherwise
//! the one on `Autoref<T>`, which does nothing.

use crate::builder::bundle::name_bundle;
pub use crate::builder::hierarchy::instantiate;
pub use crate::builder::naming::{LetMark, mark};
use crate::builder::{Bundle, Fsm, Hardware, Memory};

pub struct Autoref<'a, T>(pub &'a T);

pub trait Nameable {
    fn give_name(&self, name: &str, mark: LetMark);
}

impl<H: Hardware> Nameable for H {
    fn give_name(&self, name: &str, mark: LetMark) {
        name_bundle(&self.value_of(), name, mark);
    }
}

impl<S> Nameable for Fsm<S> {
    fn give_name(&self, name: &str, mark: LetMark) {
        self.register.give_name(name, mark);
    }
}

impl<T: Bundle> Nameable for Memory<T> {
    fn give_name(&self, name: &str, _: LetMark) {
        let _ = self.clone().named(name);
    }
}

pub trait Named {
    fn name(&self, name: &str, mark: LetMark);
}

impl<T: Nameable> Named for &Autoref<'_, T> {
    fn name(&self, name: &str, mark: LetMark) {
        self.0.give_name(name, mark);
    }
}

pub trait Unnamed {
    fn name(&self, _: &str, _: LetMark) {}
}

impl<T> Unnamed for Autoref<'_, T> {}

pub struct PortKind;

impl PortKind {
    pub fn port<T: Bundle>(self, name: &str, value: T) -> T {
        crate::builder::hierarchy::argument(name, &value)
    }
}

pub struct SettingKind;

impl SettingKind {
    pub fn port<T>(self, _: &str, value: T) -> T {
        value
    }
}

pub trait IsHardware {
    fn kind(&self) -> PortKind {
        PortKind
    }
}

impl<T: Bundle> IsHardware for &Autoref<'_, T> {}

pub trait IsSoftware {
    fn kind(&self) -> SettingKind {
        SettingKind
    }
}

impl<T> IsSoftware for Autoref<'_, T> {}
