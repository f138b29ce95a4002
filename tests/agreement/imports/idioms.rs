//! Seeded modules, each made of a few of the idioms that people use.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::INPUTS;
use super::expression::Writer;

pub struct Design {
    pub text: String,
    pub is_system_verilog: bool,
    /// Whether it keeps to what slang reads, and has a parameter that only slang can set.
    pub is_for_slang: bool,
    /// The names and contents of the files that it reads.
    pub files: Vec<(String, String)>,
}

/// An idiom returns its items, in which `§` stands for a suffix that no other has. They drive `y§`.
type Idiom = fn(&mut Writer, &mut Design) -> String;

const IDIOMS: [Idiom; 11] = [
    assignment,
    assignment,
    choice,
    register_file,
    register_file,
    grid,
    ram,
    bit_writes,
    routines,
    chain,
    child,
];

pub fn design(seed: u64) -> Design {
    let operands = ["a", "b"].map(|name| (name.to_owned(), 32)).into();
    let mut writer = Writer { random: ChaCha8Rng::seed_from_u64(seed), operands };
    let (is_system_verilog, is_for_slang) =
        (!seed.is_multiple_of(3) && seed % 6 != 1, seed % 3 == 2);
    let mut design =
        Design { text: String::new(), is_system_verilog, is_for_slang, files: Vec::new() };
    let (mut outputs, mut body) = (String::new(), "parameter real SLANG = 0;\n".to_owned());
    for index in 0..4 {
        let (shape, width) = writer.shape();
        body += &format!("wire {shape} w{index} = {{b, a, b}} >> {};\n", writer.below(26));
        writer.operands.push((format!("w{index}"), width));
    }
    for (index, idiom) in IDIOMS.into_iter().enumerate() {
        let mut items = idiom(&mut writer, &mut design);
        if writer.below(6) == 0 {
            items = format!("// synthesis translate_off\n{items}\n// synthesis translate_on");
        }
        outputs += &format!(", output [127:0] y_{index}");
        body += &format!("\n{}\n", items.replace('§', &format!("_{index}")));
        design.text = design.text.replace('§', &format!("_{index}"));
    }
    design.text += &format!("module top({INPUTS}{outputs});\n{body}endmodule\n");
    design
}

fn assignment(writer: &mut Writer, _: &mut Design) -> String {
    let ((shape, _), value) = (writer.shape(), writer.expression(4));
    match writer.below(3) {
        0 => format!("wire {shape} v§ = {value};\nassign y§ = v§;"),
        1 => format!(
            "`define OF§(x, y) ((x) + \\\n y)\nassign y§ = `OF§({value}, {});",
            writer.expression(2)
        ),
        _ => format!(
            "reg {shape} v§ = 1, t§;\nalways @(posedge clk) begin t§ = {value}; t§ = t§ ^ v§; if ({}) v§ <= #1 t§ + 1; end\n\
             assign y§ = v§;",
            writer.condition()
        ),
    }
}

/// A `case` whose items overlap and leave gaps, with any of the hints that say they do not.
fn choice(writer: &mut Writer, design: &mut Design) -> String {
    let (keyword, is_one_hot) = (writer.pick(&["case", "casez", "casex"]), writer.below(3) == 0);
    let (is_clocked, selector) =
        (writer.either(), if is_one_hot { "1'b1".to_owned() } else { writer.bits(3) });
    let operator = if is_clocked { "<=" } else { "=" };
    let mut arms = Vec::new();
    for _ in 0..2 + writer.below(5) {
        let digits: &[&str] =
            if keyword == "case" { &["0", "1"] } else { &["0", "1", "0", "1", "?", "z"] };
        let mut label = || match is_one_hot {
            true => writer.bits(1),
            false => {
                format!("3'b{}{}{}", writer.pick(digits), writer.pick(digits), writer.pick(digits))
            }
        };
        let labels = [label(), label()];
        arms.push(format!(
            "{}: v§ {operator} {};",
            labels[..1 + writer.below(2)].join(", "),
            writer.expression(1)
        ));
    }
    let has_default = writer.either();
    if has_default {
        let default =
            format!("default{} v§ {operator} {};", writer.pick(&["", ":"]), writer.expression(1));
        arms.insert(writer.below(arms.len() + 1), default);
    }
    let mut hints = vec![("", ""), ("(* parallel_case *)", ""), ("", "// synopsys parallel_case")];
    let mut full = vec![("(* full_case, parallel_case *)", ""), ("", "/* synthesis full_case */")];
    full.extend(
        [("unique", ""), ("priority", "")].into_iter().filter(|_| design.is_system_verilog),
    );
    hints.extend(&full);
    let (before, after) = hints[writer.below(hints.len())];
    let may_hold = is_clocked || has_default || full.contains(&(before, after));
    let start =
        if may_hold && writer.either() { String::new() } else { format!("v§ {operator} a ^ b;") };
    let process = match (is_clocked, design.is_system_verilog) {
        (true, true) => "always_ff @(posedge clk)",
        (true, false) => "always @(posedge clk)",
        (false, _) => {
            writer.pick(&["always @*", "always @(*)", "always @(a or b or w0 or w1, w2, w3)"])
        }
    };
    format!(
        "reg [15:0] v§;\n{process} begin {start}\n{before} {keyword} ({selector}) {after}\n{}\nendcase end\nassign y§ = v§;",
        arms.join("\n")
    )
}

/// A range of two to five words, which may start anywhere and run either way, and its addresses.
fn range(writer: &mut Writer) -> (String, Vec<i64>) {
    let low = [0, 0, 0, 1, 2, -1, -3][writer.below(7)];
    let high = low + 1 + writer.below(4) as i64;
    let [start, end] = [low, high].map(|end| {
        if writer.below(4) == 0 { format!("ONE§ + {}", end - 1) } else { end.to_string() }
    });
    let text =
        if writer.below(3) == 0 { format!("[{end}:{start}]") } else { format!("[{start}:{end}]") };
    (text, Vec::from_iter(low..=high))
}

/// An index for a range with these `addresses`. Below zero, Icarus lets a narrow unsigned one wrap round.
fn index_for(writer: &mut Writer, addresses: &[i64]) -> String {
    let index = writer.index();
    if addresses[0] < 0 && !index.ends_with("- 1") {
        format!("$signed({index}) + 0")
    } else {
        index
    }
}

fn register_file(writer: &mut Writer, _: &mut Design) -> String {
    let ((range, addresses), sign) = (range(writer), writer.pick(&["", "signed"]));
    let each = format!(
        "for (i§ = {}; i§ <= {}; i§ = i§ + 1)",
        addresses[0],
        addresses[addresses.len() - 1]
    );
    let (index, value, condition) =
        (index_for(writer, &addresses), writer.expression(1), writer.condition());
    let target = match writer.below(5) {
        0 => format!("r§[{index}][5:2]"),
        1 => format!("{{r§[{index}], c§}}"),
        _ => format!("r§[{index}]"),
    };
    let process = match writer.below(5) {
        0 => format!(
            "always @(posedge clk or posedge rst) if (rst) {each} r§[i§] <= i§; else if ({condition}) {target} <= {value};"
        ),
        1 => format!("always @(posedge clk) if (rst) {each} r§[i§] = 3; else {target} = {value};"),
        2 => format!("always @* begin c§ = 0; {each} r§[i§] = b >> 2; {target} = {value}; end"),
        3 => format!(
            "initial {each} r§[i§] = 9;\nalways @(posedge clk) begin {each} r§[i§ + 1] <= r§[i§]; {target} <= {value}; end"
        ),
        _ => format!(
            "initial {each} r§[i§] = i§;\nalways @(posedge clk) if ({condition}) {target} <= {value};"
        ),
    };
    let words = Vec::from_iter(addresses.iter().map(|address| format!("r§[{address}]"))).join(", ");
    format!(
        "localparam ONE§ = 1;\nreg {sign} [7:0] r§ {range};\nreg c§;\ninteger i§;\n{process}\n\
         wire [11:0] read§ = r§[{}];\nassign y§ = {{read§, {words}}};",
        index_for(writer, &addresses)
    )
}

fn grid(writer: &mut Writer, _: &mut Design) -> String {
    let ((rows, row_list), (columns, column_list)) = (range(writer), range(writer));
    let words = row_list
        .iter()
        .flat_map(|row| column_list.iter().map(move |column| format!("g§[{row}][{column}]")));
    let words = Vec::from_iter(words);
    // Icarus lets a column run over into the next row, against the standard.
    let row = |writer: &mut Writer| format!("$signed({}) + 1", writer.index());
    let column = |writer: &mut Writer| {
        format!(
            "$signed({{1'b0, {}}}) % {} + {}",
            writer.bits(3),
            column_list.len(),
            column_list[0]
        )
    };
    let clear = String::from_iter(words.iter().map(|word| format!("{word} <= 0; ")));
    format!(
        "localparam ONE§ = 1;\nreg [3:0] g§ {rows}{columns};\n\
         always @(posedge clk{}) if (rst) begin {clear}end else g§[{}][{}] <= {};\nassign y§ = {{g§[{}][{}], {}}};",
        writer.pick(&["", " or posedge rst"]),
        row(writer),
        column(writer),
        writer.expression(1),
        row(writer),
        column(writer),
        words.join(", ")
    )
}

/// A RAM with stores of several sizes, and initial values from loops, files and single words.
fn ram(writer: &mut Writer, design: &mut Design) -> String {
    let (first, file) = ([0, 0, 4][writer.below(3)], format!("words{}.hex", design.files.len()));
    let last = first + [15, 11, 299][writer.below(3)];
    let words = String::from_iter((0..5).map(|_| format!("{:08x}\n", writer.below(1 << 30))));
    let has_address = writer.either();
    design.files.push((
        file.clone(),
        if has_address { format!("// words\n@{:x}\n{words}", first + 2) } else { words },
    ));
    let ends = if has_address || writer.either() {
        String::new()
    } else {
        format!(", {}, {}", first + 3, first + 7)
    };
    let each = format!("for (i§ = {first}; i§ <= {last}; i§ = i§ + 1)");
    let mut steps = [
        format!("$readmemh(FILE§, m§{ends});"),
        format!("m§[{}] = {};", first + 3, writer.number()),
        format!("if (FILE§ == \"\") m§[{first}] = 1; else {each} if (i§ % 3 == 0) m§[i§] = ~i§;"),
        format!("{each} m§[i§] = 0;"),
    ];
    steps.shuffle(&mut writer.random);
    let fill =
        format!("{each} m§[i§] = {};", writer.pick(&["0", "{32{1'b0}}", "i§ * 3", "32'h13"]));
    let stores = (0..1 + writer.below(3)).map(|_| {
        let part = writer.pick(&[
            "",
            "[7:0]",
            "[15:8]",
            "[31:16]",
            "[13:3]",
            "[8 * b[1:0] +: 8]",
            "[a[4:0]]",
        ]);
        format!(
            "if (!rst && {} == 0) m§[{}]{part} <= {};\n",
            writer.bits(2),
            writer.bits(4),
            writer.expression(1)
        )
    });
    let stores = String::from_iter(stores);
    format!(
        "parameter FILE§ = \"{file}\";\nreg [31:0] m§ [{first}:{last}];\nreg [31:0] q§;\ninteger i§;\n\
         initial begin {fill} {} end\nalways @(posedge clk) begin\n{stores}q§ <= m§[{}]; end\n\
         assign y§ = {{q§, m§[{} + {first}], m§[{}]}};",
        steps[..writer.below(5)].join("\n"),
        writer.bits(4),
        writer.bits(3),
        first + 3
    )
}

/// Writes and reads at variable places of a vector, whose range may run upwards or below zero.
fn bit_writes(writer: &mut Writer, design: &mut Design) -> String {
    let has_rows = design.is_system_verilog && writer.either();
    let ranges: &[&str] = match has_rows {
        true => &["[2:0][3:0]", "[1:3][3:0]"],
        false => &["[11:0]", "[0:11]", "[13:2]", "[2:13]", "[7:-4]", "[-4:7]"],
    };
    let range = writer.pick(ranges);
    let [written, read] = [(); 2].map(|()| {
        // Here Icarus takes an unsigned index that has wrapped for -1 in a read, and not in a write.
        let index = writer.index();
        let index = if has_rows || range.contains('-') || range == "[0:11]" {
            format!("$signed({index}) + 1")
        } else {
            index
        };
        format!("[{index}{}]", if has_rows { "" } else { writer.pick(&["", " +: 3", " -: 3"]) })
    });
    format!(
        "reg {range} v§ = 0;\nalways @(posedge clk) if (rst) v§ <= 0; else v§{written} <= {};\n\
         assign y§ = {{v§{read}, v§}};",
        writer.expression(1)
    )
}

fn routines(writer: &mut Writer, design: &mut Design) -> String {
    let ((result, _), (argument, width)) = (writer.shape(), writer.shape());
    // slang breaks down at an output of another width, and leaves such a design to the other reader.
    let taker = if design.is_for_slang { &result } else { "[39:0]" };
    format!(
        "function {} {result} f§(input {argument} x);\ninteger k;\nbegin f§ = x;\n\
         for (k = 0; k < {}; k = k + 1) if (x[k]) f§ = {};\nend endfunction\n\
         reg [39:0] v§ = 0; reg {taker} t§;\ntask add§; input {argument} x; output {result} sum; begin sum = x + {}; $display(\"%t\", $time); end endtask\n\
         always @(posedge clk) begin add§({}, t§); v§ <= v§ + t§; end\nassign y§ = {{v§, f§({})}};",
        writer.pick(&["", "automatic"]),
        width.min(6),
        writer.pick(&["k", "f§ + k", "f§ >>> 1", "-f§"]),
        writer.number(),
        writer.expression(1),
        writer.expression(1)
    )
}

/// A ripple through a generate loop, through a word of its own, or through a child and back.
fn chain(writer: &mut Writer, design: &mut Design) -> String {
    let (start, operator) = (writer.bits(1), writer.pick(&["^", "|", "&", "+"]));
    match writer.below(3) {
        0 => format!(
            "localparam N§ = 4;\nwire [7:0] s§ [{}];\nassign s§[-1] = b;\ngenvar k§;\n\
             generate for (k§ = 0; k§ < N§; k§ = k§ + 1) begin : stage§ assign s§[k§] = s§[k§ - 1] {operator} a[8 * k§ +: 8]; end endgenerate\n\
             assign y§ = {{s§[N§ - 1], s§[{}]}};",
            writer.pick(&["-1:N§ - 1", "N§ - 1:-1"]),
            index_for(writer, &[-1])
        ),
        1 => format!(
            "wire [8:0] c§;\nassign c§[0] = {start};\nassign c§[8:1] = (b[0] ? a[7:0] : c§[7:0]) {operator} b[15:8];\nassign y§ = c§;"
        ),
        _ => {
            design.text += &format!(
                "module leaf§(input [5:0] x, k, output [5:0] z); assign z = x {operator} k; endmodule\n\
                 module link§(input [5:0] x, k, output [5:0] z); wire [5:0] t; leaf§ leaf(x, k, t); assign z = ~t; endmodule\n"
            );
            format!(
                "wire [5:0] c§;\nlink§ link(.x({{c§[4:0], {start}}}), .k({}), .z(c§));\nassign y§ = c§;",
                writer.bits(6)
            )
        }
    }
}

/// An instance with parameters, whose ports have other widths and signs than what they are given.
fn child(writer: &mut Writer, design: &mut Design) -> String {
    let [(input, _), (output, _), (wire, _)] = [(); 3].map(|()| writer.shape());
    design.text += &format!(
        "module unit§ #(parameter {} K = 1, parameter real SCALE = 1.0) (clk, x, open, z);\n\
         input clk, open; input {input} x; output {output} z; reg {output} z;\nlocalparam integer STEP = SCALE * 8;\n\
         always @(posedge clk) z <= x {} K + (open === 1'bz ? STEP : 0);\nendmodule\n",
        writer.pick(&["", "integer", "[5:0]", "signed [5:0]"]),
        writer.pick(&["+", "*", ">", "^"])
    );
    let (number, scale) = (writer.number(), writer.pick(&["2", "0.625", "12.5 / 2"]));
    let (given, open) =
        (writer.pick(&["w0", "w1", "w2", "w3", "a[7:0]"]), writer.pick(&["", "b[0]"]));
    let connections = format!("unit(.clk(clk), .x({given}), .open({open}), .z(v§));");
    let instance = match writer.below(3) {
        0 => format!("unit§ #({number}, {scale}) {connections}"),
        1 => format!("unit§ #(.SCALE({scale}), .K({number})) {connections}"),
        _ => format!("unit§ {connections}\ndefparam unit.K = {number}, unit.SCALE = {scale};"),
    };
    format!("wire {wire} v§;\n{instance}\nassign y§ = v§;")
}
