//! How Vivado's constraints name clocks. It derives those of PLLs itself.

use crate::project::Project;
use crate::timing::{Dialect, Object};

pub struct Xdc<'a>(pub &'a Project<'a>);

impl Dialect for Xdc<'_> {
    const EXCLUSIVE: &'static str = "-physically_exclusive";
    const UNCHANGED: &'static str = "-combinational";
    // A name would be the same in each instance of the component.
    const NAMES_ALL: bool = false;

    fn object(&self, object: &Object) -> String {
        match object {
            Object::Port(name) => format!("[get_ports {{{name}}}]"),
            Object::Register(path, bit) => format!("[get_pins {{{}_reg{bit}/Q}}]", path.join("/")),
            Object::Wire(path) => format!(
                "[get_pins -leaf -filter {{DIRECTION == OUT}} -of_objects [get_nets {{{}}}]]",
                path.join("/")
            ),
            Object::Primitive(path, pin) | Object::Pll(path, _, pin) => {
                format!("[get_pins {{{}/{pin}}}]", path.join("/"))
            }
        }
    }

    fn clock_at(&self, object: &Object) -> String {
        format!("[get_clocks -of_objects {}]", self.object(object))
    }

    fn periods(&self, pin: usize, count: f64) -> String {
        let clock = self.clock_at(&self.0.clocks.objects[pin]);
        format!("[expr {count:.6} * [get_property -min PERIOD {clock}]]")
    }
}
