//! Heuristics that recognise a reset and its polarity by its name.

use super::Reset;

impl Reset {
    /// Whether `name` is one that resets are given, such as `rst`, `aresetn` or `i_sys_rst_b`.
    pub fn is_named(name: &str) -> bool {
        // A prefix of one letter, as in `arst`, passes; the longer ones of `first` and `burst` do not.
        let is_reset =
            |part: &str| part.find("rst").is_some_and(|at| at <= 1 || part.ends_with("rstn"));
        name.to_ascii_lowercase().contains("reset") || parts(name).iter().any(|part| is_reset(part))
    }

    /// Whether `name` is marked as active low, as `aresetn`, `rst_ni`, `clear_b` and `nRESET` are.
    pub fn is_named_low(name: &str) -> bool {
        parts(name).iter().any(|part| {
            matches!(&**part, "n" | "ni" | "b" | "l" | "nrst" | "rstb") || part.ends_with("rstn")
        })
    }
}

fn parts(name: &str) -> Vec<String> {
    name.to_ascii_lowercase().replace("reset", "rst").split(['_', '.']).map(str::to_owned).collect()
}
