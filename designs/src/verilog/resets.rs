//! Which inputs are resets, and at which level. The design decides that, and not the name alone.

use cyclane_accel::prelude::*;
use cyclane_accel::warn;

use super::flags::Flags;
use super::inouts;
use super::probe::{Effect, Probe};

/// Each reset that `flags` name, with its active level. It warns of those that they leave out.
pub fn find(netlist: &Netlist, Flags { reset, set, .. }: &Flags) -> Result<Vec<(String, bool)>> {
    let probe = Probe::new(netlist);
    let with_level = |(name, given): &(String, Option<bool>)| {
        Ok((name.clone(), given.map_or_else(|| level(&probe, name), Ok)?))
    };
    let levels = reset.iter().map(with_level).collect::<Result<_>>()?;
    for name in netlist
        .top()
        .inputs
        .iter()
        .filter(|port| !inouts::has(netlist.top(), port))
        .map(|port| &port.name)
    {
        if !reset.iter().any(|own| own.0 == *name) && !set.iter().any(|own| own.0 == *name) {
            warn_if_reset(&probe, name);
        }
    }
    Ok(levels)
}

/// The level at which the input `name` resets the design.
fn level(probe: &Probe, name: &str) -> Result<bool> {
    let named = !Reset::is_named_low(name);
    let word = |level| if level { "high" } else { "low" };
    // The simulator says which inputs there are.
    let Some(effect) = probe.effect_of(name) else { return Ok(named) };
    let [as_named, otherwise] = [named, !named].map(|level| effect[usize::from(level)]);
    if otherwise.at_once > 0 && as_named.at_once == 0 && otherwise.bits > as_named.bits {
        warn!("`{name}` is held {}, as it resets at that level", word(!named));
        return Ok(!named);
    } else if otherwise.bits > as_named.bits {
        bail!(
            "--reset: by its name `{name}` is active {}, but it clears more registers while it is \
             {}; give the level, as `--reset {name}={}` or `--reset {name}={}`",
            word(named),
            word(!named),
            u8::from(!named),
            u8::from(named)
        );
    } else if as_named.bits == otherwise.bits {
        warn!(
            "the design does not show at which level `{name}` resets, so by its name it \
             is held {}; `--reset {name}=0` or `=1` gives the level",
            word(named)
        );
    }
    Ok(named)
}

/// Warns if the input `name`, which stays at 0, is a reset.
fn warn_if_reset(probe: &Probe, name: &str) {
    let Some([low, high]) = probe.effect_of(name) else { return };
    let resets = |own: Effect| own.at_once > 0 || 2 * own.bits > probe.register_bits;
    let consequence = if resets(low) || Reset::is_named(name) && low.bits > high.bits {
        "so the design never leaves its reset"
    } else if resets(high) || Reset::is_named(name) {
        "so the design is never reset"
    } else {
        return;
    };
    warn!("`{name}` stays 0, {consequence}; name it in --reset or in --set");
}
