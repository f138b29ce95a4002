//! What each of Verilator's options means to an import.

use std::path::Path;

use super::words::Word;
use crate::verilog::inputs::integer;
use crate::yosys::SourceLine;

/// Paths still hold their environment variables.
pub enum Setting {
    Source(String),
    ForcedInclude(String),
    /// Another list, and whether its paths start from its own folder.
    List(String, bool),
    LibraryFile(String),
    /// Folders with includes and modules, between which Verilator makes no difference.
    Folders(Vec<String>),
    Extensions(Vec<String>),
    Defines(Vec<(String, String)>),
    Undefine(String),
    Parameter(String, String),
    /// It does not change what the design means.
    Nothing,
}

/// Options for Verilator's output, speed and messages that stand alone, also after `no-` or `no`.
const SWITCHES: &str = "aslr assert assert-case autoflush bbox-sys bbox-unsup binary build cc \
    coverage coverage-expr coverage-fsm coverage-line coverage-per-instance coverage-toggle \
    coverage-underscore coverage-user debug debug-check debug-leak decoration diagnostics-sarif \
    dpi-hdr-only emit-accessors exe flatten hierarchical json-edit-nums json-ids json-only lint-only \
    main MMD MP pins-inout-enables pins-sc-biguint pins-sc-uint pins-sc-uint-bool pins-uint8 pins64 \
    private prof-c prof-cfuncs prof-exec prof-pgo protect-ids public public-flat-rw public-ignore \
    public-params quiet quiet-build quiet-exit quiet-stats relative-includes report-unoptflat \
    runtime-debug savable sc sched-zero-delay skip-identical stats stats-vars std std-package \
    std-waiver stop-fail sv sverilog threads timing trace trace-coverage trace-fst trace-params \
    trace-saif trace-structs trace-top trace-underscore trace-vcd unlimited-stack verilate vpi \
    waiver-multiline";

/// The same with a value. The top is named apart from the list, and the language is found by itself.
const WITH_A_VALUE: &str = "assert-unroll-limit build-dep-bin CFLAGS comp-limit-blocks \
    comp-limit-members comp-limit-parens compiler compiler-include constraint-array-limit \
    converge-limit coverage-expr-max coverage-max-width debugi decorations default-language \
    diagnostics-sarif-output error-limit expand-limit func-recursion-depth gate-stmts \
    hierarchical-threads if-depth inline-cfuncs inline-cfuncs-product inline-mult instr-count-dpi \
    json-only-meta-output json-only-output l2-name language LDFLAGS lib-create localize-max-size \
    main-top-name make MAKEFLAGS max-num-width Mdir mod-prefix o output-groups output-split \
    output-split-cfuncs output-split-ctrace pins-bv prefix preproc-token-limit protect-key \
    protect-lib public-depth reloop-limit replication-limit threads threads-dpi threads-max-mtasks \
    timescale timescale-override top top-module trace-depth trace-max-array trace-max-width \
    trace-threads unroll-count unroll-limit unroll-stmts unused-regexp waiver-output build-jobs \
    verilate-jobs";

/// The starts of such options.
const FAMILIES: &str = "-W -O -fno- -dump- +1364- +1800- +systemverilogext+ +verilog1995ext+ \
    +verilog2001ext+ +librescan +notimingchecks";

/// Files for the C++ compiler, and Verilator's waivers.
const OTHER_FILES: &str = "c cc cpp cxx sp a o so vlt";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

/// Takes one option with its value, or one file, from `words`.
pub fn next_setting(
    words: &mut std::vec::IntoIter<Word>,
) -> Result<Option<(Setting, SourceLine)>, String> {
    let Some(Word { text, place }) = words.next() else { return Ok(None) };
    // Any option may have two dashes.
    let option = text.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(&text);
    let name = option.strip_prefix('-').unwrap_or_default();
    let is_before_number =
        words.as_slice().first().is_some_and(|it| it.text.parse::<u32>().is_ok());
    let mut value = || {
        words.next().map(|word| word.text).ok_or_else(|| format!("`{text}` needs a value{place}"))
    };
    let parts = |start: &str| {
        let parts = option.strip_prefix(start)?.split('+').filter(|part| !part.is_empty());
        Some(Vec::from_iter(parts.map(str::to_owned)))
    };
    let joined = |start: &str| option.strip_prefix(start).filter(|rest| !rest.is_empty());
    let setting = match option {
        "-f" | "-F" => Setting::List(value()?, option == "-F"),
        "-FI" => Setting::ForcedInclude(value()?),
        "-v" => Setting::LibraryFile(value()?),
        "-y" => Setting::Folders(vec![value()?]),
        "-j" if is_before_number => value().map(|_| Setting::Nothing)?,
        "-j" => Setting::Nothing,
        "-x-assign" | "-x-initial" => match &*value()? {
            "0" | "fast" | "unique" => Setting::Nothing,
            other => {
                return Err(format!("`{text} {other}`{place}: what is unknown is always zero"));
            }
        },
        _ if is_among(name, WITH_A_VALUE) => value().map(|_| Setting::Nothing)?,
        _ if is_passed_over(option, name) => Setting::Nothing,
        _ => {
            if let Some(folders) = parts("+incdir+").or(joined("-I").map(|it| vec![it.into()])) {
                Setting::Folders(folders)
            } else if let Some(all) = parts("+define+").or(joined("-D").map(|it| vec![it.into()])) {
                Setting::Defines(all.iter().map(|one| assignment(one)).collect())
            } else if let Some(extensions) = parts("+libext+") {
                Setting::Extensions(extensions)
            } else if let Some(name) = joined("-U") {
                Setting::Undefine(name.to_owned())
            } else if let Some((name, value)) = joined("-G").or(joined("-pvalue+")).map(assignment)
            {
                Setting::Parameter(name, value.parse().map_or(value, integer))
            } else if option.starts_with(['-', '+']) {
                return Err(format!(
                    "the option `{text}`{place} is not known; a file list may hold sources, \
                     +incdir+, +define+, +libext+, -I, -D, -U, -G, -y, -v, -FI, -f, -F, and those \
                     options of Verilator's that do not change the design"
                ));
            } else {
                Setting::Source(text.clone())
            }
        }
    };
    Ok(Some((setting, place)))
}

/// `name` is `word` without its dash, if it has one.
fn is_passed_over(word: &str, name: &str) -> bool {
    if !word.starts_with(['-', '+']) {
        let extension = Path::new(word).extension().and_then(|own| own.to_str());
        return extension.is_some_and(|own| is_among(own, OTHER_FILES));
    }
    let switch = name.strip_prefix("no-").or(name.strip_prefix("no")).unwrap_or(name);
    is_among(switch, SWITCHES) || FAMILIES.split(' ').any(|start| word.starts_with(start))
}

/// `NAME=TEXT`. Without the `=`, the text is empty.
fn assignment(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    (name.to_owned(), value.to_owned())
}
