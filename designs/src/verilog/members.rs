//! The fields and the elements of the top's inputs, which a simulation drives whole.

use cyclane_accel::prelude::*;
use cyclane_hdl::netlist::{DataType, Member, Module};

/// The input of `top` and its member, if `path` names one, as `request.kind` or `terms[1]` do.
pub fn find<'a>(top: &'a Module, path: &str) -> Option<(&'a String, Member)> {
    let inputs = top.inputs.iter().map(|port| (&port.name, top[port.node].shape));
    let found = top.lookup(path, inputs, |name, shape, selectors| {
        let declared = top.declarations.get(name).and_then(|own| own.data_type.clone());
        Some((name, declared.unwrap_or_else(|| DataType::plain(shape).into()).select(selectors)?))
    });
    found.filter(|(_, member)| !member.selector.is_empty())
}

/// Gives the `member` of the input `port` this `value`, and leaves its other bits.
pub fn set(sim: &mut Simulator, port: &str, member: &Member, value: i128) -> Result<()> {
    let (shape, input) = (member.data_type.shape, sim.input::<Bits>(port)?);
    let is_negative = value < 0;
    let needed = 128 - if is_negative { value.leading_ones() - 1 } else { value.leading_zeros() };
    ensure!(
        needed as usize <= shape.width && (shape.signed || !is_negative),
        "{value} does not fit `{port}{}`, which is {shape}",
        member.selector
    );
    let before = sim.driven(input);
    let bit = |at: usize| match (member.low..member.end()).contains(&at) {
        true => value >> (at - member.low).min(127) & 1 == 1,
        false => before.bit(at),
    };
    sim.set(input, Bits::from_fn(before.width(), bit));
    Ok(())
}
