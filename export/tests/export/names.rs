//! The names that an export brings into a user's project.

use std::collections::BTreeSet;

use cyclane_export::Export;
use cyclane_hdl::prelude::*;

use crate::projects::shown;

#[module]
fn stepper(step: u32) -> Signal {
    let count = Reg::new(unsigned(2));
    let steps = Memory::new(unsigned(2), 4).with_contents([step]);
    count.set(count + steps.read(*count));
    *count
}

/// A top around one module, which has a memory with contents.
pub fn counter(top: &str, step: u32) -> Netlist {
    Netlist::build(top, || output("y", stepper(step))).unwrap()
}

/// A top with a child of each of `names`.
fn holder(top: &str, names: &[&str]) -> Netlist {
    let child = |name: &&str| Netlist::build(name, || output("y", !input("x", bit()))).unwrap();
    let children = Vec::from_iter(names.iter().map(child));
    let describe = || {
        let x = input("x", bit());
        for (index, child) in children.iter().enumerate() {
            let child = child.instantiate(&format!("u_{index}"));
            child.input("x").set(x);
            output(&format!("y{index}"), child.output("y"));
        }
    };
    Netlist::build(top, describe).unwrap()
}

fn modules(verilog: &Verilog) -> Vec<&str> {
    verilog.files().iter().map(|file| file.module.as_str()).collect()
}

#[test]
fn each_module_but_the_top_has_the_prefix() {
    let netlist = counter("top", 1);
    assert_eq!(modules(&Verilog::new(&netlist)), ["top__stepper", "top"]);
    assert_eq!(modules(&Verilog::unprefixed(&netlist)), ["stepper", "top"]);
    let list = |export: Export<'_>| shown(&export.files().unwrap(), &["top.f"]);
    assert!(list(Export::new(&netlist)).ends_with("\nrtl/top__stepper.v\nrtl/top.v\n"));
    assert!(list(Export::new(&netlist).prefix("rx")).ends_with("\nrtl/rx__stepper.v\nrtl/top.v\n"));
    assert!(list(Export::new(&netlist).prefix("")).ends_with("\nrtl/stepper.v\nrtl/top.v\n"));
}

#[test]
fn different_tops_share_no_name_however_they_run_together() {
    let long = "n".repeat(300);
    let [long_a, long_b] = ["a", "b"].map(|end| format!("{long}{end}"));
    let children = ["b_c", "c", "_c", "b__c", "C", "c_", "tb", "?", "wire", &long_a, &long_b];
    let mut taken = BTreeSet::new();
    for top in ["a", "a_", "a_b", "a__x", "a_b_c", &long[..120], &long_a, &long_b] {
        let verilog = Verilog::new(&holder(top, &children));
        let testbench = format!("{}_tb", verilog.top());
        assert_eq!(verilog.files().len(), children.len() + 1);
        for name in modules(&verilog).into_iter().chain([testbench.as_str()]) {
            assert!(name.len() < 127 && taken.insert(name.to_lowercase()), "{name}");
        }
    }
}

#[test]
fn two_settings_of_one_design_share_no_file_and_no_macro() {
    cyclane_hdl::register_map! { mod timer { START = command(0); } }
    let export = |top: &str, prefix, step| {
        let netlist = Netlist::build(top, || slave("s_axi", step)).unwrap();
        let export = Export::new(&netlist).prefix(prefix).registers("s_axi", timer::MAP);
        let sizes = format!("#define SIZES_STEP {step} /* no BUS_SIZES_X */\nint sizes_all[];\n");
        export.attach("sizes.h", sizes).attach("image.bin", "image_").files().unwrap()
    };
    let (rx, tx) = (export("one", "rx", 1), export("other", "tx", 2));
    assert_eq!(rx.paths().find(|path| tx.get(path).is_some()), None);
    let header = shown(&rx, &["rx_timer.h"]);
    let macros =
        header.lines().filter(|line| line.starts_with("#define") || line.starts_with("#if"));
    assert_eq!(macros.map(|line| line.contains(" RX_TIMER_")).collect::<Vec<_>>(), [true; 5]);
    let sizes = "#define TX_SIZES_STEP 2 /* no BUS_SIZES_X */\nint tx_sizes_all[];\n";
    assert_eq!(tx.get("tx_sizes.h"), Some(sizes.as_bytes()));
    assert_eq!(tx.get("tx_image.bin"), Some(&b"image_"[..]));
}

#[test]
fn two_maps_of_one_name_get_a_header_each() {
    let first = {
        cyclane_hdl::register_map! { mod map { START = command(0); } }
        map::MAP
    };
    cyclane_hdl::register_map! { mod map { START = command(4); } }
    let netlist =
        Netlist::build("top", || ["a", "b"].into_iter().for_each(|bus| slave(bus, 1))).unwrap();
    let files =
        Export::new(&netlist).registers("a", first).registers("b", map::MAP).files().unwrap();
    assert!(shown(&files, &["map.h"]).contains(" MAP_START_OFFSET 0x00u"));
    assert!(shown(&files, &["b_map.h"]).contains(" B_MAP_START_OFFSET 0x04u"));
}

/// The least that counts as an AXI slave.
fn slave(bus: &str, step: u32) {
    let _ = (input(&format!("{bus}_arvalid"), bit()), input(&format!("{bus}_araddr"), unsigned(8)));
    output(&format!("{bus}_rresp"), stepper(step));
}
