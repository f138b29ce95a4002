//! From OpenCL C to an image, with clang and lld.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cyclane_hdl::tool::{self, ToolError};
use tempfile::TempDir;

use super::signature::{ParameterKind, Signature};
use super::{image, ir};
use crate::hetero::Error;
use crate::hetero::map::{DEALER, LAUNCH, LOCAL, MAX_ARGUMENTS, PROGRAM, REPORTS, SWITCH_FRAME};

macro_rules! firmware {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../firmware/", $name)))),*] };
}

const FIRMWARE: [(&str, &str); 6] =
    firmware!["builtins.cl", "link.ld", "maths.cl", "records.h", "runtime.c", "start.S"];

/// Each tool's variable, and its name without that. The shipped images are those of this version.
type Tool = (&'static str, &'static str);
const CLANG: Tool = ("CYCLANE_CLANG", "clang-14");
const LLD: Tool = ("CYCLANE_LLD", "ld.lld-14");

/// The model of SiFive's core makes clang keep a float's result away from its use.
const TARGET: &str = "--target=riscv32-unknown-elf -march=rv32imf -mabi=ilp32f -mtune=sifive-7-rv32 \
    -mno-relax -O2 -fno-delete-null-pointer-checks";
/// To LLVM IR, with no optimisation yet. Without tail calls, a barrier knows its caller.
const OPENCL: &str = "-cl-std=CL1.2 -Xclang -cl-ext=-all -cl-single-precision-constant -emit-llvm \
    -fno-optimize-sibling-calls -Xclang -disable-llvm-passes";
/// What the linker lacks when a source converts between `long` and `float`.
const LONG_CONVERSIONS: [&str; 4] = ["__floatdisf", "__floatundisf", "__fixsfdi", "__fixunssfdi"];

/// The image, and the files that `source` includes.
pub(super) fn compile(path: &Path, source: &str) -> Result<(Vec<u8>, Vec<PathBuf>), Error> {
    let build = BuildFolder::new()?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(|letter: char| letter.is_control() || "\"\\".contains(letter), "_");
    let path = std::path::absolute(path)?;
    let beside = Some(path.parent().unwrap_or(Path::new("/")));

    // clang skips a byte-order mark only at the very start, and `fs::read_to_string` keeps it.
    let source = format!("#line 1 \"{name}\"\n{}\n\n", source.trim_start_matches('\u{feff}'));
    build.write("program.cl", &source)?;
    let listed = "-Xclang -header-include-file -Xclang includes.txt";
    build.clang(&format!("{OPENCL} {listed} -cl-kernel-arg-info -S program.cl"), beside)?;
    // Each line is a path, with C's escapes.
    let unescape = |line: &str| line.replace("\\\"", "\"").replace("\\\\", "\\").into();
    let includes = build.read("includes.txt")?.lines().map(unescape).collect();
    let kernels = ir::signatures(&build.read("program.ll")?)?;
    if kernels.is_empty() {
        return Err(Error::Compile(format!("{name} has no `kernel` function")));
    }

    let constants = [
        ("LOCAL", LOCAL.base),
        ("DEALER", DEALER.base),
        ("LAUNCH", LAUNCH.into()),
        ("REPORTS", REPORTS.into()),
        ("MAX_ARGUMENTS", MAX_ARGUMENTS as u64),
        ("SWITCH_FRAME", SWITCH_FRAME.into()),
    ];
    let defines = constants.map(|(name, value)| format!("-D{name}={value:#x}")).join(" ");
    let own = "-cl-no-stdinc -include opencl-c-base.h";
    build.clang(&format!("{OPENCL} {own} {defines} -c firmware/builtins.cl"), None)?;

    let entries: String = kernels.iter().enumerate().map(entry).collect();
    build.write("program.cl", &format!("{source}#line 1 \"{}\"\n{entries}", image::GENERATED))?;
    let linked = "-gline-tables-only -gdwarf-4 -Xclang -mlink-builtin-bitcode -Xclang builtins.bc";
    build.clang(&format!("{OPENCL} {linked} -fdebug-compilation-dir=. -S program.cl"), beside)?;
    let has_barrier = kernels.iter().any(|kernel| kernel.has_barrier);
    build.write("program.ll", &ir::lowered(&build.read("program.ll")?, has_barrier))?;
    build.clang("-fstack-usage -c program.ll -o program.o", None)?;

    // No function calls itself, so no stack is deeper than all the frames together. A frame may
    // also move down to its alignment, which divides its size.
    let frames = build.read("program.su")?;
    let sizes = frames.lines().filter_map(|line| line.rsplit('\t').nth(1)?.parse::<u64>().ok());
    let stack = sizes.map(|size| size + (size & size.wrapping_neg()).saturating_sub(16)).sum();
    build.write("kernels.json", &image::describe(&kernels, stack))?;
    build
        .clang(&format!("{defines} -ffreestanding -c firmware/start.S firmware/runtime.c"), None)?;

    let places = format!("--defsym=PROGRAM={PROGRAM} --defsym=LOCAL={}", LOCAL.base);
    let link = format!(
        "{places} -T firmware/link.ld --nmagic --discard-locals start.o runtime.o program.o -o image"
    );
    build.run(LLD, &link, None).map_err(|error| name_missing(error, &build, &link))?;
    Ok((build.image()?, includes))
}

/// A function that calls `kernel` with the arguments of a launch, which have 8 bytes each.
fn entry((index, kernel): (usize, &Signature)) -> String {
    let arguments = kernel.parameters.iter().enumerate().map(|(index, parameter)| {
        let place = format!("__arguments + {}", 2 * index);
        match (parameter.kind, parameter.scalar) {
            (ParameterKind::Scalar, Some(scalar)) => {
                format!("*(__global const {scalar} *)({place})")
            }
            (ParameterKind::Local, _) => format!("(__local void *)*({place})"),
            (ParameterKind::Constant, _) => format!("(__constant void *)*({place})"),
            _ => format!("(__global void *)*({place})"),
        }
    });
    let (entry, arguments) = (image::entry(index), Vec::from_iter(arguments).join(", "));
    format!("void {entry}(__global const uint *__arguments) {{ {}({arguments}); }}\n", kernel.name)
}

/// Turns the linker's complaint about a built-in into a refusal.
fn name_missing(error: Error, build: &BuildFolder, link: &str) -> Error {
    let Error::Compile(messages) = &error else { return error };
    let missing = messages.lines().find_map(|line| line.split_once("undefined symbol: "));
    let Some((_, symbol)) = missing else { return error };
    let what = match symbol {
        // What the optimiser makes of a simple `printf`.
        "puts" | "putchar" => "the function `printf`".to_owned(),
        _ if LONG_CONVERSIONS.contains(&symbol) => {
            "a conversion between `long` and `float`".to_owned()
        }
        _ => format!("the function `{symbol}`"),
    };
    // The line that lld names is wrong for RISC-V, whose tables of lines are right only once linked.
    let forced = build.run(LLD, &format!("{link} --noinhibit-exec --emit-relocs"), None);
    let place =
        forced.and_then(|()| build.image()).ok().and_then(|file| image::first_undefined_use(&file));
    Error::Unsupported(place.map_or(what.clone(), |place| format!("{place}: {what}")))
}

/// A folder with the firmware, in which the tools run. No path of it gets into an image.
struct BuildFolder(TempDir);

impl BuildFolder {
    fn new() -> Result<Self, Error> {
        let build = Self(tempfile::tempdir()?);
        fs::create_dir(build.0.path().join("firmware"))?;
        FIRMWARE
            .iter()
            .try_for_each(|(name, text)| build.write(&format!("firmware/{name}"), text))?;
        Ok(build)
    }

    fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        Ok(fs::write(self.0.path().join(name), text)?)
    }

    fn read(&self, name: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&fs::read(self.0.path().join(name))?).into_owned())
    }

    fn image(&self) -> Result<Vec<u8>, Error> {
        Ok(fs::read(self.0.path().join("image"))?)
    }

    fn clang(&self, flags: &str, include: Option<&Path>) -> Result<(), Error> {
        self.run(CLANG, &format!("{TARGET} {flags}"), include)
    }

    /// `flags` are our own words, and only the folder to `include` from is a user's.
    fn run(&self, tool: Tool, flags: &str, include: Option<&Path>) -> Result<(), Error> {
        let (variable, default) = tool;
        let mut command = Command::new(std::env::var(variable).unwrap_or(default.to_owned()));
        command.args(flags.split_whitespace()).current_dir(&self.0);
        command.args(include.into_iter().flat_map(|folder| [Path::new("-I"), folder]));
        tool::run(&mut command).map(drop).map_err(|error| match error {
            ToolError::Missing { program, cause } => Error::Tool { program, variable, cause },
            ToolError::Failed { output, .. } => Error::Compile(output),
            other => Error::Compile(other.to_string()),
        })
    }
}
