//! Synthesis attributes, in the forms that each vendor reads.

use super::literal::quoted;

/// Quartus's one attribute, whose value holds assignments with semicolons between them.
pub const QUARTUS_ATTRIBUTE: &str = "altera_attribute";

/// Whether `attributes` give Quartus a value for the assignment `name`.
pub fn assigns(attributes: &[(String, String)], name: &str) -> bool {
    attributes.iter().any(|(key, value)| {
        key.eq_ignore_ascii_case(QUARTUS_ATTRIBUTE) && value.to_ascii_uppercase().contains(name)
    })
}

/// The prefix that attaches `attributes` to a declaration. Quartus ignores AMD's mark of a
/// synchronizer, so it gets its own beside that.
pub(super) fn attribute_prefix(attributes: &[(String, String)]) -> String {
    const SYNCHRONIZER: [(&str, &str); 2] =
        [("SYNCHRONIZER_IDENTIFICATION", "FORCED_IF_ASYNCHRONOUS"), ("PRESERVE_REGISTER", "ON")];
    let (quartus, others): (Vec<_>, Vec<_>) =
        attributes.iter().partition(|(name, _)| name.eq_ignore_ascii_case(QUARTUS_ATTRIBUTE));
    let mut assignments = Vec::from_iter(quartus.into_iter().map(|(_, value)| value.clone()));
    if others.iter().any(|(name, _)| name.eq_ignore_ascii_case("ASYNC_REG")) {
        let missing = SYNCHRONIZER.iter().filter(|(name, _)| !assigns(attributes, name));
        assignments.extend(missing.map(|(name, value)| format!("-name {name} {value}")));
    }
    let quartus =
        (!assignments.is_empty()).then(|| (QUARTUS_ATTRIBUTE.to_owned(), assignments.join("; ")));
    (others.into_iter().chain(&quartus))
        .map(|(name, value)| format!("(* {name} = {} *) ", quoted(value)))
        .collect()
}
