//! `cyclane export`: every listed name, in open tools.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::{Folder, TINY, script};

/// Shapes that take a moment, for the designs whose usual ones do not.
const SMALL: &[&str] = &[
    TINY,
    "mlp --layers 4-6-3 --lanes 4",
    "matvec --mesh 1 --blocks 1 --levels 2",
    "maxwell --cube 1 --order 1 --final-time 0.02 --volume-unroll 2 --surface-unroll 4 --face-lanes 1 --dram-latency 1",
    "hetero --units 1 --hosts 0",
    "float --format f16 --cases 300",
];

/// Every name that needs no file of the user's.
fn names() -> Vec<String> {
    let list = Folder::new().json("list");
    let names = list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap());
    names.filter(|name| *name != "verilog").map(String::from).collect()
}

/// Each name, with the flags of a small shape.
pub fn small_shapes() -> Vec<String> {
    let shape = |name: String| {
        let is_own = |shape: &&&str| shape.split(' ').next() == Some(&name);
        SMALL.iter().find(is_own).map_or(name.clone(), ToString::to_string)
    };
    names().into_iter().map(shape).collect()
}

pub fn tops(report: &Value) -> impl Iterator<Item = &str> {
    report["tops"].as_array().unwrap().iter().map(|top| top.as_str().unwrap())
}

fn contents(folder: &Folder, report: &Value) -> BTreeMap<String, Vec<u8>> {
    let paths = report["files"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
    paths.map(|path| (path.to_owned(), fs::read(folder.path(path)).unwrap())).collect()
}

#[test]
fn every_listed_name_is_distinct_and_both_commands_take_it() {
    let names = names();
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len(), "{names:?}");
    for command in ["export", "synth"] {
        for name in &names {
            let output =
                Folder::new().command(&format!("{command} {name} --help")).output().unwrap();
            assert!(output.status.success(), "{command} {name}");
        }
    }
}

#[test]
fn nothing_that_is_shipped_builds_with_a_warning() {
    for shape in small_shapes() {
        let export = format!("export {shape} --testbench-cycles 0 --out out");
        let output = Folder::new().command(&export).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !printed.contains("warning:"), "{shape}: {printed}");
    }
}

#[test]
fn an_export_repeats_itself_and_spares_other_files() {
    let (first, second) = (Folder::new(), Folder::new());
    let export = format!("export {TINY} --testbench-cycles 100 --out out");
    let files = contents(&first, &first.json(&export));
    assert_eq!(files, contents(&second, &second.json(&export)));
    for name in ["channel.h", "channel_top.f", "channel_top.core", "sim/channel_top_tb.v"] {
        assert!(files.contains_key(&format!("out/{name}")), "{name}");
    }

    second.json("export fifo --testbench-cycles 0 --prefix p --out both");
    let deeper = "export fifo --depth 64 --top deeper --testbench-cycles 0 --out both";
    second.refuses(&format!("{deeper} --prefix p"), &["p__fifo.v", "`p_fifo_top`"]);
    second.json(deeper);
    fs::write(first.path("out/rtl/mine.v"), "// mine").unwrap();
    first.refuses("export ram --out out --top mine", &["--out", "did not write", "mine.v"]);
    assert_eq!(first.read("out/rtl/mine.v"), "// mine");
    first.refuses("export ram --out other --top ../up", &["--top"]);
    first.refuses("export ram --out other --prefix a-b", &["--prefix", "letters, digits"]);
}

#[test]
fn a_prefix_alone_keeps_two_exports_of_one_design_apart() {
    let folder = Folder::new();
    let export =
        |flags| folder.json(&format!("export fifo --testbench-cycles 1 --out out {flags}"));
    let (rx, tx) = (export("--prefix rx"), export("--prefix tx --depth 64"));
    assert_eq!(Vec::from_iter(tops(&rx).chain(tops(&tx))), ["rx_fifo_top", "tx_fifo_top"]);
    let (rx, tx) = (contents(&folder, &rx), contents(&folder, &tx));
    assert!(rx.contains_key("out/rtl/rx__fifo.v") && rx.keys().all(|path| !tx.contains_key(path)));
    assert_eq!(export("--prefix own --top queue")["top"], "queue");
}

#[test]
#[ignore = "needs Yosys"]
fn an_input_is_neither_replaced_nor_removed() {
    let folder = Folder::new();
    let report = folder.json("export crossing --top verilog_top --testbench-cycles 0 --out out");
    let before = contents(&folder, &report);
    let leaf = folder.read("out/verilog_top.f").lines().next().unwrap().to_owned();
    fs::write(folder.path("top.v"), "module top (input a, output y); assign y = a; endmodule")
        .unwrap();
    for source in [&leaf, "rtl/../rtl/verilog_top.v"] {
        let export = format!("export verilog --source top.v --source out/{source} --module top");
        folder.refuses(&format!("{export} --out out"), &["--out", "the input", source]);
        assert_eq!(contents(&folder, &report), before);
    }
}

#[test]
#[ignore = "takes some seconds"]
fn another_number_of_boards_leaves_none_of_the_earlier() {
    let folder = Folder::new();
    for boards in [1, 3, 2, 1] {
        let flags = format!("--layers 4-6-3 --lanes 4 --boards {boards} --testbench-cycles 0");
        let files =
            contents(&folder, &folder.json(&format!("export mlp {flags} --prefix p --out out")));
        let modules = files.keys().filter(|path| path.starts_with("out/rtl/")).count();
        assert_eq!(fs::read_dir(folder.path("out/rtl")).unwrap().count(), modules);
        assert_eq!(fs::read_dir(folder.path("out/vivado")).unwrap().count(), boards);
    }
}

#[test]
#[ignore = "needs Icarus Verilog, Verilator and a C compiler"]
fn all_exports_fit_into_one_project() {
    let (folder, long) = (Folder::new(), "n".repeat(119));
    let mut shapes = small_shapes();
    shapes.extend([
        "mlp --layers 4-6-3 --lanes 4 --boards 2 --prefix two".to_owned(),
        "mlp --layers 5-6-3 --lanes 4 --prefix second".to_owned(),
        format!("fifo --depth 32 --top {long}a"),
        format!("fifo --depth 64 --top {long}b"),
    ]);
    let mut sources = BTreeSet::new();
    for (index, shape) in shapes.iter().enumerate() {
        let report = folder.json(&format!("export {shape} --testbench-cycles 1 --out {index}"));
        sources.extend(contents(&folder, &report).into_keys());
    }
    let ending = |end: &'static str| sources.iter().filter(move |path| path.ends_with(end));
    let arguments = ["-t", "null"].into_iter().chain(ending(".v").map(String::as_str));
    folder.tool("iverilog", &Vec::from_iter(arguments));
    let last = shapes.len() - 1;
    let list = format!("{last}/{long}b.f");
    folder.tool(
        "verilator",
        &["--lint-only", "-Wall", "-Wno-UNUSEDSIGNAL", "-Wno-PROCASSINIT", "-F", &list],
    );

    let includes = String::from_iter(ending(".h").map(|path| format!("#include \"{path}\"\n")));
    let facts = "_Static_assert(MLP_INPUTS == 4 && SECOND_MLP_INPUTS == 5, \"both\");\n";
    fs::write(folder.path("all.c"), includes + facts).unwrap();
    folder.tool("cc", &["-Werror", "-fsyntax-only", "all.c"]);

    // Without a prefix, the header of another model is not passed over.
    folder.json("export mlp --layers 5-6-3 --lanes 4 --testbench-cycles 0 --top third --out third");
    let both = ["-Werror", "-fsyntax-only", "-include", "third/mlp.h", "all.c"];
    let (has_passed, printed) = folder.try_tool("cc", &both);
    assert!(!has_passed && printed.contains("redefin"), "{printed}");
}

#[test]
fn flags_reach_the_constraints() {
    let folder = Folder::new();
    let flags = "--device 7Z045 --mhz 200MHz --mhz m_aclk=50 --pin aclk=H9 --io-standard LVCMOS18";
    folder.json(&format!("export crossing --testbench-cycles 0 --out . {flags}"));
    let read = |name| folder.read(&format!("vivado/crossing_top/{name}"));
    assert!(
        ["aclk -period 5.000", "m_aclk -period 20.000"]
            .iter()
            .all(|clock| read("clocks.xdc").contains(clock))
    );
    assert!(read("pins.xdc").contains("PACKAGE_PIN {H9} [get_ports {aclk}]"));
    assert!(read("build.tcl").contains("xc7z045ffg900-2"));

    let refuses = |flags, words| {
        folder.refuses(&format!("export ram --testbench-cycles 0 --out new {flags}"), words)
    };
    refuses("--device spartan", &["--device", "vu9p"]);
    refuses("--mhz fast", &["--mhz", "number"]);
    refuses("--mhz clk=100", &["--mhz", "`aclk`"]);
    refuses("--pin aclk=A1", &["--device"]);
    refuses("--device vu9p --pin word=A1", &["--pin", "several bits"]);
    folder.refuses("export fifo --two-clocks --depth 10 --out new", &["fifo", "not 10"]);
}

/// Whether the testbench of `top` passes in Icarus.
pub fn passes(folder: &Folder, top: &str) -> bool {
    let warnings =
        folder.tool("iverilog", &["-g2001", "-Wall", "-o", "tb", "-c", &format!("{top}_tb.f")]);
    assert_eq!(warnings, "", "{top}");
    let (has_passed, printed) = folder.try_tool("vvp", &["-n", "tb"]);
    assert!(printed.contains(if has_passed { "PASS" } else { "FAIL" }), "{top}: {printed}");
    has_passed
}

/// Changes one gate after another, from the top of the hierarchy down, until the testbench fails.
/// Some gates do not matter to a given run.
fn notices_a_changed_gate(folder: &Folder, top: &str) -> bool {
    const CHANGES: [[&str; 2]; 4] =
        [[" ^ ", " | "], [" & ", " | "], [" + ", " - "], ["if (", "if (1'b0 && "]];
    folder.read(&format!("{top}.f")).lines().rev().any(|path| {
        let text = folder.read(path);
        let lines = || text.lines().filter(|line| !line.contains("for ("));
        let change = |[gate, other]: &[&str; 2]| {
            let line = lines().find(|line| line.contains(gate))?;
            Some(text.replacen(line, &line.replacen(gate, other, 1), 1))
        };
        let is_noticed = CHANGES.iter().filter_map(change).any(|changed| {
            fs::write(folder.path(path), changed).unwrap();
            !passes(folder, top)
        });
        fs::write(folder.path(path), &text).unwrap();
        is_noticed
    })
}

fn check_in_open_tools(shape: &str) {
    let folder = Folder::new();
    let report = folder.json(&format!("export {shape} --out ."));
    for top in tops(&report) {
        let list = format!("{top}.f");
        let lint = ["--lint-only", "-Wall", "-Wno-UNUSEDSIGNAL", "-Wno-PROCASSINIT", "-f", &list];
        folder.tool("verilator", &lint);
        let slang =
            folder.tool("tools-python", &[&script("run_slang.py"), "-f", &format!("{top}_tb.f")]);
        assert!(slang.contains("Build succeeded: 0 errors"), "{shape}: {slang}");
        let sources = folder.read(&list).replace('\n', " ");
        let commands =
            format!("read_verilog {sources}; hierarchy -check -top {top}; proc; check -assert");
        folder.tool("yosys", &["-q", "-p", &commands]);
        assert!(passes(&folder, top), "{shape}");
        assert!(notices_a_changed_gate(&folder, top), "{shape}");
    }
}

#[test]
#[ignore = "needs Verilator, Icarus Verilog, slang and Yosys"]
fn a_small_form_of_each_passes_four_tools_and_its_testbench_sees_a_fault() {
    let variants = ["mlp --layers 4-6-3 --boards 2 --lanes 4", "fifo --two-clocks --depth 16"];
    for shape in small_shapes().iter().map(String::as_str).chain(variants) {
        check_in_open_tools(&format!("{shape} --testbench-cycles 600"));
    }
}

#[test]
#[ignore = "needs Verilator, Icarus Verilog, slang and Yosys, and takes many minutes"]
fn long_run_each_as_listed_passes_four_tools_and_its_testbench_sees_a_fault() {
    names().iter().for_each(|name| check_in_open_tools(name));
}
