use std::fs;

use super::*;

/// Resolves `top.f` among `files`, in which `@` stands for their folder, as it does in the result.
fn resolved(files: &[(&str, &str)]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_str().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace('@', root)).unwrap();
    }
    let given = Inputs { top: "top".into(), ..Inputs::default() };
    let shown = |(inputs, _): (Inputs, _)| {
        let sources = inputs.sources.iter().map(|path| path.display().to_string());
        let includes = inputs.includes.iter().map(|path| format!("-I{}", path.display()));
        let defines = inputs.defines.iter().map(|(name, text)| format!("-D{name}={text}"));
        let parameters = inputs.parameters.iter().map(|(name, value)| format!("-G{name}={value}"));
        let all = Vec::from_iter(sources.chain(includes).chain(defines).chain(parameters));
        all.join(" | ").replace(root, "@")
    };
    let outcome = resolve(&given, &[(folder.path().join("top.f"), 0)]);
    outcome.map(shown).map_err(|error| error.replace(root, "@"))
}

#[test]
fn comments_and_quotes_are_verilators() {
    let list = "  # a line\n// another\n@//a.v // after a word\n/* over\nlines */ \"@/b c.v\" @/d\\ e.v\r\n\
        +define+A+B=8'hff+ -DC=1+2 -DS='\"x y\"' -DT=\\\"z\\\" -DGONE -UGONE -GN=1 -pvalue+N=2";
    assert_eq!(
        resolved(&[("top.f", list), ("a.v", ""), ("b c.v", ""), ("d e.v", "")]).unwrap(),
        "@//a.v | @/b c.v | @/d e.v | -DA= | -DB=8'hff | -DC=1+2 | -DS=\"x y\" | -DT=\"z\" | -GN=2"
    );
}

#[test]
fn only_a_capital_f_makes_paths_start_from_the_list() {
    let ip = ("ip/ip.f", "a.v +incdir+inc+absent -F deep/deep.f");
    let others = [("ip/a.v", ""), ("ip/inc/x.vh", ""), ("ip/deep/deep.f", "../a.v b.v -FI m.vh")];
    let others = [&others[..], &[ip, ("ip/deep/b.v", ""), ("ip/deep/m.vh", "")]].concat();
    let with = |list| resolved(&[&others[..], &[("top.f", list)]].concat());
    assert_eq!(
        with("-F @/ip/ip.f").unwrap(),
        "@/ip/deep/m.vh | @/ip/a.v | @/ip/deep/b.v | -I@/ip/inc"
    );
    assert!(with("-f @/ip/ip.f").unwrap_err().contains("cannot read deep/deep.f"));
}

#[test]
fn modules_come_from_libraries_only_when_they_are_missing() {
    let files = [
        ("top.f", "@/top.v -y @/lib +libext+.vlib -v @/cells.v -v @/spare.v"),
        (
            "top.v",
            "module top; a #(1) x(); own y(); `ifdef NO\n d z(); `endif\n endmodule module own; endmodule",
        ),
        ("lib/a.vlib", "module a; b row[1:0](); endmodule"),
        ("cells.v", "module b; c inner(); endmodule"),
        ("lib/c.sv", "module c; endmodule"),
        ("lib/b.v", "module b; endmodule"),
        ("lib/d.v", "module d; endmodule"),
        ("lib/own.v", "module own; endmodule"),
        ("spare.v", "module spare; d x(); endmodule"),
    ];
    assert_eq!(
        resolved(&files).unwrap(),
        "@/top.v | @/lib/a.vlib | @/cells.v | @/lib/c.sv | -I@/lib"
    );
}

#[test]
fn options_that_leave_the_design_alone_are_passed_over() {
    let list = "--cc --exe main.cpp waivers.vlt -Wall -Wno-fatal -O3 --no-timing --top-module top -j 4 \
        -CFLAGS \"-O2 -g\" --x-assign fast +1800-2017ext+v --trace-fst -j @/a.v";
    assert_eq!(resolved(&[("top.f", list), ("a.v", "")]).unwrap(), "@/a.v");
}

#[test]
fn faults_name_their_line() {
    let faults = [
        ("\n-f @/other.f", "the file list @/top.f includes itself (@/other.f:1)"),
        ("\n\n-access +rwc", "the option `-access` (@/top.f:3) is not known"),
        ("-y", "`-y` needs a value (@/top.f:1)"),
        ("\n/* a\n", "a comment has no end (@/top.f:2)"),
        ("\"a.v\n", "a quote has no end (@/top.f:1)"),
        ("${CYCLANE_NEVER_SET}/a.v", "the environment variable CYCLANE_NEVER_SET is not set"),
        ("other.f", "cannot find other.f (@/top.f:1); it lies beside the list"),
        ("--x-initial 1", "what is unknown is always zero"),
    ];
    for (list, expected) in faults {
        let error = resolved(&[("top.f", list), ("other.f", "-f @/top.f")]).unwrap_err();
        assert!(error.contains(expected), "{list}: {error}");
    }
}

#[test]
fn lists_that_double_at_each_level_are_refused() {
    let next = |level: usize| format!("-f @/{level}.f ").repeat(2) + &"-sv ".repeat(1000);
    let mut files = Vec::from_iter((0..40).map(|level| (format!("{level}.f"), next(level + 1))));
    files.extend([("top.f".into(), next(0)), ("40.f".into(), String::new())]);
    let files = Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    assert!(resolved(&files).unwrap_err().contains("the file lists grow past"));
}
