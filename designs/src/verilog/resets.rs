//! Which inputs are resets, and at which level. The design decides that, and not the name alone.

use anyhow::{Result, bail};
use cyclane_accel::prelude::*;

use super::probe::{Effect, Probe};

/// The level at which the input `name` resets `netlist`.
pub fn level(netlist: &Netlist, name: &str) -> Result<bool> {
    let named = !Reset::is_named_low(name);
    let word = |level| if level { "high" } else { "low" };
    // The simulator says which inputs there are.
    let Some(effect) = Probe::new(netlist).effect_of(name) else { return Ok(named) };
    let [as_named, otherwise] = [named, !named].map(|level| effect[usize::from(level)]);
    if otherwise.at_once > 0 && as_named.at_once == 0 && otherwise.bits > as_named.bits {
        cyclane_accel::warn!("`{name}` is held {}, as it resets at that level", word(!named));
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
        cyclane_accel::warn!(
            "the design does not show at which level `{name}` resets, so by its name it \
             is held {}; `--reset {name}=0` or `=1` gives the level",
            word(named)
        );
    }
    Ok(named)
}

/// Warns of each reset that stays at 0 because it is not `driven`.
pub fn warn_of_undriven(netlist: &Netlist, is_driven: impl Fn(&str) -> bool) {
    let probe = Probe::new(netlist);
    for name in netlist.top().inputs.iter().map(|port| &port.name).filter(|name| !is_driven(name)) {
        let Some([low, high]) = probe.effect_of(name) else { continue };
        let resets = |own: Effect| own.at_once > 0 || 2 * own.bits > probe.register_bits;
        let consequence = if resets(low) || Reset::is_named(name) && low.bits > high.bits {
            "so the design never leaves its reset"
        } else if resets(high) || Reset::is_named(name) {
            "so the design is never reset"
        } else {
            continue;
        };
        cyclane_accel::warn!("`{name}` stays 0, {consequence}; name it in --reset or in --set");
    }
}
