//! rust-hdl's pin constraints, as those of a netlist.

use std::collections::HashSet;

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::constraint::{Constraint, Setting};
use rust_hdl_core::atom::AtomKind;
use rust_hdl_core::constraint::{
    Constraint as Theirs, PinConstraint, SignalType, SlewType, Timing,
};

use super::tree::{BlockTree, Field, FieldId};

/// Gives `netlist` the constraints of the top's `ports`, and a warning for each that the export
/// cannot write.
pub fn attach(design: &BlockTree, ports: &[(FieldId, String)], netlist: &mut Netlist) {
    for (id, port) in ports {
        let field = &design.fields[*id];
        for PinConstraint { index, constraint } in &field.constraints {
            for setting in settings(field, constraint) {
                if let Setting::Unsupported(text) = &setting {
                    let warning =
                        format!("the export leaves out this constraint of {field}: {text}");
                    netlist.add_warning(warning);
                }
                netlist.add_constraint(Constraint { port: port.clone(), bit: *index, setting });
            }
        }
    }

    let top: HashSet<FieldId> = ports.iter().map(|&(id, _)| id).collect();
    // An interface whose constructor places its pins has the same constraints at every level.
    let text = |field: &Field| format!("{:?}", field.constraints);
    let is_placed = |field: &&Field| {
        field.constraints.iter().any(|pin| matches!(pin.constraint, Theirs::Location(_)))
    };
    let placed: HashSet<String> =
        top.iter().map(|&id| &design.fields[id]).filter(is_placed).map(text).collect();
    for (id, field) in design.fields.iter().enumerate() {
        if !(field.constraints.is_empty() || top.contains(&id) || placed.contains(&text(field))) {
            netlist.add_warning(format!(
                "the export leaves out the pin constraints of {field}, which is no port of the top; \
                 move them to one"
            ));
        }
    }
}

fn settings(field: &Field, constraint: &Theirs) -> Vec<Setting> {
    match constraint {
        Theirs::Location(pin) => vec![Setting::Location(pin.clone())],
        Theirs::Kind(kind) => vec![standard(kind)],
        Theirs::Slew(slew) => vec![Setting::FastSlew(matches!(slew, SlewType::Fast))],
        Theirs::Timing(Timing::Periodic(clock))
            if field.is_clock() && field.kind == AtomKind::InputParameter =>
        {
            let femtoseconds = (clock.period_nanoseconds * 1e6).round() as u64;
            let duty = clock.duty_cycle;
            let uneven =
                (duty != 50.0).then(|| Setting::Unsupported(format!("a duty cycle of {duty}%")));
            [Setting::Period(femtoseconds)].into_iter().chain(uneven).collect()
        }
        // `Debug` escapes the line breaks in the user's text.
        Theirs::Timing(_) | Theirs::Custom(_) => {
            vec![Setting::Unsupported(format!("{constraint:?}"))]
        }
    }
}

fn standard(kind: &SignalType) -> Setting {
    use SignalType::*;

    let (amd, intel) = match kind {
        LowVoltageCMOS_1v5 => ("LVCMOS15", "1.5 V"),
        LowVoltageCMOS_1v8 => ("LVCMOS18", "1.8 V"),
        LowVoltageCMOS_3v3 => ("LVCMOS33", "3.3-V LVCMOS"),
        LowVoltageDifferentialSignal_2v5 => ("LVDS_25", "LVDS"),
        StubSeriesTerminatedLogic_1v5 => ("SSTL15", "SSTL-15 Class I"),
        DifferentialStubSeriesTerminatedLogic_1v5 => {
            ("DIFF_SSTL15", "Differential 1.5-V SSTL Class I")
        }
        StubSeriesTerminatedLogic_II | StubSeriesTerminatedLogic_II_No_Termination => {
            ("SSTL18_II", "SSTL-18 Class II")
        }
        DifferentialStubSeriesTerminatedLogic_II
        | DifferentialStubSeriesTerminatedLogic_II_No_Termination => {
            ("DIFF_SSTL18_II", "Differential 1.8-V SSTL Class II")
        }
        Custom(name) => (name.as_str(), name.as_str()),
    };
    let is_unterminated = matches!(
        kind,
        StubSeriesTerminatedLogic_II_No_Termination
            | DifferentialStubSeriesTerminatedLogic_II_No_Termination
    );
    Setting::Standard { amd: amd.to_owned(), intel: intel.to_owned(), is_unterminated }
}
