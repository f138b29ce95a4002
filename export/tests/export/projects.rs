//! The files of an export, and what it refuses.

use cyclane_export::{Device, Export, Files, Resources, pins};
use cyclane_hdl::Vectors;
use cyclane_hdl::prelude::*;

#[module]
#[allow(clippy::let_and_return, reason = "it names the register")]
fn listener(toggle: Signal, count: Signal) -> Signal {
    let seen = Reg::new(count.zeroed());
    let heard = toggle.synchronize();
    when(heard, || seen.set(count.crossing("steady\n[exit] \\")));
    *seen
}

/// A synchronizer, a marked bus, a memory on two clocks, a reset from outside, and a ROM.
#[hardware]
fn two_clocks() {
    let (count, far) = (Reg::with_reset(unsigned(2)), Domain::new("far_clk"));
    let toggle = Reg::new(bit());
    count.set(count + 1);
    toggle.set(count.msb());
    let words = Memory::new(unsigned(2), 4);
    words.write(*count, *count, true);
    let (button, alarm) = (input("button", bit()), input("alarm", bit()));
    far.run(|| {
        let address = listener(*toggle, *count);
        output("word", words.read(address));
        output("pressed", button.synchronize());
        let calm = far
            .reset_by(alarm.crossing("an alarm"), Reset::AsyncHigh)
            .run(|| Reg::with_reset(bit()));
        calm.set(true);
        output("calm", calm);
    });
    let table = Memory::new(unsigned(9), 4).with_contents([1, 0x1ab]);
    output("entry", table.read(*count));
}

pub fn design() -> Netlist {
    Netlist::build("demo", two_clocks).unwrap()
}

pub fn shown(files: &Files, paths: &[&str]) -> String {
    let show =
        |path: &&str| format!("=== {path}\n{}", String::from_utf8_lossy(files.get(path).unwrap()));
    paths.iter().map(show).collect()
}

#[test]
fn each_crossing_is_constrained_for_both_vendors() {
    let files = Export::new(&design()).clock("*", 250.0).clock("far_clk", 156.25).files().unwrap();
    let paths = [
        "vivado/demo/clocks.xdc",
        "vivado/demo/crossings.xdc",
        "quartus/demo/demo.sdc",
        "quartus/demo/demo_component.sdc",
    ];
    insta::assert_snapshot!(shown(&files, &paths));
}

#[test]
fn memories_come_in_both_vendors_formats() {
    let files = Export::new(&design()).files().unwrap();
    let paths = Vec::from_iter(files.paths().filter(|path| path.starts_with("mem/")));
    insta::assert_snapshot!(shown(&files, &paths));
}

#[test]
fn pins_go_to_the_project_of_their_part() {
    let netlist = Netlist::build("leds", || output("led", input("key", bit()).repeat(2))).unwrap();
    let placed = |part| Export::new(&netlist).part(part).pin("key", "pin_a1").pin("led[1]", "B2");
    let intel = placed("5cseba6u23i7").io_standard("led", "3.3-V LVTTL").files().unwrap();
    let some = placed("7z045").io_standard("*", "LVCMOS33");
    let all = some.clone().pin("led[0]", "B1").io_standard("key", "LVCMOS18").files().unwrap();
    assert!(intel.get("vivado/leds/pins.xdc").is_none());
    assert!(!shown(&all, &["quartus/leds/leds.qsf"]).contains("PIN_"));
    assert!(
        shown(&some.files().unwrap(), &["vivado/leds/build.tcl"]).contains("-mode out_of_context")
    );
    let amd = shown(&all, &["vivado/leds/pins.xdc", "vivado/leds/build.tcl"]);
    insta::assert_snapshot!(shown(&intel, &["quartus/leds/leds.qsf"]) + &amd);
}

#[test]
fn bad_settings_name_their_cause() {
    cyclane_hdl::register_map! { mod map { START = command(0); } }
    let netlist = design();
    let export = || Export::new(&netlist).part("vu9p");
    let mut foreign = Vectors::default();
    foreign.push(&[0], &[0], &[true]);
    for (export, cause) in [
        (export().part("ecp5"), "no part of AMD or Intel"),
        (export().part("xc7z045 [exit]"), "no part of AMD or Intel"),
        (export().prefix("1st"), "is no prefix"),
        (export().prefix("../up"), "is no prefix"),
        (export().prefix("größe"), "is no prefix"),
        (export().prefix(&"p".repeat(65)), "up to 64 letters"),
        (export().attach("a: b", ""), "no plain path"),
        (export().attach("demo.f", ""), "a different demo.f"),
        (export().clock("aclk", 100.0), "no clock `aclk`; it has `clk`, `far_clk`"),
        (export().clock("clk", f64::NAN), "not NaN"),
        (export().pin("buton", "A1"), "no port `buton`"),
        (export().pin("word", "A1"), "several bits"),
        (export().pin("word[2]", "A1"), "none of bits 0 to 1"),
        (export().pin("clk", "A1").pin("word[0]", "a1"), "both on the pin A1"),
        (export().pin("clk", "A1;exit"), "is no location"),
        (export().io_standard("clk", "$x"), "is no I/O standard"),
        (Export::new(&netlist).pin("clk", "A1"), "pins belong to a part"),
        (export().registers("s_axi", map::MAP), "no AXI slave `s_axi`; it has none"),
        (export().vectors(foreign), "another design"),
    ] {
        let message = export.files().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn devices_are_found_as_people_write_them() {
    for (name, device) in [
        ("XCVU9P", Device::VU9P),
        ("xc7z045ffg900-2", Device::ZYNQ_7045),
        ("Cyclone V", Device::CYCLONE_V),
        ("cyclonev", Device::CYCLONE_V),
        ("ECP5-85F", Device::ECP5),
    ] {
        assert_eq!(Device::find(name), Some(device));
    }
    assert_eq!(Device::find("vu9"), None);
}

#[test]
fn one_amount_too_many_does_not_fit() {
    let capacity = Device::ZU9EG.capacity;
    assert!(capacity.fit(capacity) && !Resources { uram: 1, ..capacity }.fit(capacity));
}

#[test]
fn a_launching_register_is_kept_from_merging() {
    let files = Export::new(&design()).files().unwrap();
    let text = shown(&files, &["rtl/demo.v"]);
    let kept = text.lines().filter(|line| line.contains("-name DONT_MERGE_REGISTER ON"));
    let names = kept.map(|line| line.rsplit(' ').nth(2).unwrap());
    assert_eq!(Vec::from_iter(names), ["count", "toggle"]);
}

#[test]
fn a_synchronizer_keeps_its_marks_beside_the_users_own() {
    let describe = || {
        let first = Reg::new(bit());
        first.set(input("x", bit()));
        let marked = first.attribute("ASYNC_REG", "TRUE");
        output("y", marked.attribute("altera_attribute", "-name PRESERVE_REGISTER OFF"));
    };
    let text = Verilog::new(&Netlist::build("top", describe).unwrap()).to_string();
    let both =
        "\"-name PRESERVE_REGISTER OFF; -name SYNCHRONIZER_IDENTIFICATION FORCED_IF_ASYNCHRONOUS\"";
    assert!(text.contains(both), "{text}");
}

#[test]
fn an_address_range_fits_a_long() {
    for (bits, range) in
        [(12, "4096"), (32, "4294967296"), (40, "1T"), (63, "8388608T"), (64, "16777216T")]
    {
        let describe = || {
            output("m_arvalid", input("s_arvalid", bit()));
            output("m_araddr", input("s_araddr", unsigned(bits)));
        };
        let files = Export::new(&Netlist::build("bus", describe).unwrap()).files().unwrap();
        let text = shown(&files, &["vivado/bus/component.xml"]);
        assert_eq!(text.matches(&format!(">{range}</spirit:range>")).count(), 2, "{text}");
    }
}

#[test]
fn a_word_that_ends_like_a_reset_is_none() {
    let describe = || {
        let names = ["arst_n", "burst_n", "first_n", "phy_rst_n", "presetn"];
        output("y", cat(names.map(|name| input(name, bit()))));
    };
    let files = Export::new(&Netlist::build("top", describe).unwrap()).files().unwrap();
    let text = shown(&files, &["quartus/top/top_hw.tcl"]);
    let resets =
        text.lines().filter_map(|line| line.strip_suffix(" reset end")?.rsplit(' ').next());
    assert_eq!(Vec::from_iter(resets), ["arst_n", "phy_rst_n", "presetn"]);
}

/// One crossing joins many registers to many, through a chain of gates on each side.
#[test]
fn long_chains_of_shared_logic_lose_no_end() {
    const LINKS: usize = 40;
    let registered = |value: Signal| {
        let held = Reg::new(bit());
        held.set(value);
        *held
    };
    let describe = || {
        let launched =
            Vec::from_iter((0..LINKS).map(|at| registered(input(&format!("a{at}"), bit()))));
        let mut chain = launched.into_iter().reduce(|a, b| a ^ b).unwrap().crossing("steady");
        Domain::new("far_clk").run(|| {
            for at in 0..LINKS {
                chain ^= input(&format!("b{at}"), bit());
                output(&format!("y{at}"), registered(chain));
            }
        });
    };
    let netlist = Netlist::build("top", describe).unwrap();
    for pin in pins(&netlist).iter().skip(2) {
        assert_eq!(pin.clock, Some(usize::from(!pin.name.starts_with('a'))), "{}", pin.name);
    }
    let text = shown(&Export::new(&netlist).files().unwrap(), &["quartus/top/top.sdc"]);
    let lists = text.lines().filter_map(|line| line.split_once("get_keepers "));
    assert_eq!(Vec::from_iter(lists.map(|(_, list)| list.split(' ').count())), [LINKS; 2]);
}

#[test]
fn models_stand_apart_from_what_is_synthesized() {
    #[module]
    fn inverter(x: Signal) -> Signal {
        !x
    }
    let describe = || {
        for (taps, domain) in [(3, Domain::current()), (-5, Domain::current().falling())] {
            let model = || Reg::new(bit()).set(inverter(input("D", bit())));
            let delay = BlackBox::new("DELAY").clock("C").parameter("TAPS", taps).model(model);
            let delay = domain.run(|| delay.unwrap().instantiate(&format!("u_{}", taps + 5)));
            delay.input("D").set(false);
        }
    };
    let files = Export::new(&Netlist::build("top", describe).unwrap()).files().unwrap();
    let text = |path| String::from_utf8(files.get(path).unwrap().into()).unwrap();
    assert_eq!(text("top.f"), "rtl/top__DELAY_box.v\nrtl/top__DELAY_box_1.v\nrtl/top.v\n");
    assert!(text("sim/models/top__DELAY_box_1.v").contains("always @(negedge C)"));
    assert!(text("top.core").contains("sim/models/top__inverter.v"));
}
