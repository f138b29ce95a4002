//! File lists of users' Verilog.

use std::fs;

use crate::{Folder, json_of};

#[test]
#[ignore = "needs Yosys and Verilator"]
fn a_list_gives_the_design_that_verilator_finds() {
    let folder = Folder::new();
    let files = [
        ("first.v", "`define FIRST 8'h10"),
        ("all.f", "// The chip\n-Wno-fatal +define+STEP=2+FAST\n-F ${IP}/ip.f\n-GBASE=64 top.v"),
        ("ip/ip.f", "+incdir+include\n-y $(CELLS) +libext+.cell"),
        ("ip/include/ones.vh", "`define ONES 8'd1"),
        (
            "ip/cells/part.cell",
            "`include \"ones.vh\"\nmodule part(output [7:0] y); assign y = `ONES; endmodule",
        ),
        (
            "top.v",
            "module top #(parameter BASE = 0) (output [7:0] y); wire [7:0] one; part part(one);\n\
             `ifdef FAST\n assign y = BASE + `FIRST + `STEP + one;\n`endif\n endmodule",
        ),
    ];
    for (name, text) in files {
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        fs::write(folder.path(name), format!("{text}\n")).unwrap();
    }
    let run =
        "run verilog --source first.v --filelist all.f --module top --engine interpreted --json";
    let y = |more: &str| {
        let mut command = folder.command(&format!("{run} {more}"));
        json_of(&command.envs([("IP", "ip"), ("CELLS", "cells")]).output().unwrap())["outputs"]["y"]
            .clone()
    };
    assert_eq!([y(""), y("--define STEP=4 --parameter BASE=0")], ["53", "15"]);
    let verilator = "IP=ip CELLS=cells verilator --cc first.v -f all.f";
    folder.tool("env", &Vec::from_iter(verilator.split(' ')));
    folder.tool("grep", &["-r", "y = 0x53U", "obj_dir"]);
    folder.refuses(run, &["IP is not set (all.f:3)"]);
}
