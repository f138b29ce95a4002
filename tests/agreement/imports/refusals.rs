//! What cannot be given a simulator's meaning is refused, with its file and line.

use super::Source;
use super::cases::top;

/// Each stands in the second line of `top.v`, with words of its message.
const REFUSED: &[(&str, &str)] = &[
    ("assign y = a \u{2013} b;", "`\u{2013}`"),
    ("wire v = a[0], w; tran t(v, w); assign y = w;", "works both ways"),
    ("tri1 w; assign (highz1, strong0) w = a[0]; assign y = w;", "`highz`"),
    ("wand w; assign w = a[0], w = b[0] ? 1'b0 : 1'bz; assign y = w;", "`wand`"),
    ("wire w; pullup (w); pulldown (w); assign y = w;", "pulled both up and down"),
    ("wire [3:0] w; pass p(a[3:0], w), q(b[3:0], w); assign y = w;", "two drivers"),
    ("wire v, w; assign v = a[0] ? w : 1'bz, w = a[0] ? 1'bz : v; assign y = w;", "loop"),
    ("wire [7:0] w; assign w = a; assign w = 8'h11; assign y = w;", "`w`"),
    ("wire w = 0; assign w = 1; assign y = w;", "two drivers"),
    (
        "reg r; always @(posedge clk) r <= a; always @(posedge clk) r <= b; assign y = r;",
        "two drivers",
    ),
    ("wire ring = a[0] ^ (ring & b[0]); assign y = ring;", "`ring` ("),
    ("wire [3:0] ring; pass pass(ring + a[3:0], ring); assign y = ring;", "`pass.x[0]` ("),
    ("assign y = a + typo;", "`typo`"),
    ("reg [7:0] r; always @(posedge clk) r <= $random; assign y = r;", "`$random`"),
    ("reg [7:0] r; always @(posedge clk) r <= $time; assign y = r;", "`$time`"),
    ("reg [7:0] r; always @(a) r = a & b; assign y = r;", "`b`"),
    ("reg r; initial begin r = 1; #20 r = 0; end assign y = r;", "after it has waited"),
    ("reg r; always begin #5 r = 1; #5 r = 0; end assign y = r;", "has no clock"),
    ("reg [7:0] r = a; assign y = r;", "the signal `a`"),
    ("reg [7:0] r; initial r = b + 1; assign y = r;", "the signal `b`"),
    (
        "wire rst_n; reg r; always @(posedge clk) r <= rst_n ? a : 0; assign y = r;",
        "the reset `rst_n`",
    ),
    (
        "reg [7:0] m [0:1]; initial $readmemh(\"absent.hex\", m); assign y = m[a[0]];",
        "\"absent.hex\"",
    ),
    ("reg r; always @(posedge clk or posedge a[0]) r <= b[0]; assign y = r;", "Yosys refuses"),
    (
        "reg p, q; always @(posedge clk or posedge rst) begin p <= a; if (rst) q <= 0; else q <= p; end assign y = q;",
        "Yosys refuses",
    ),
    ("function f(input x); f = x ^ b[0]; endfunction assign y = f(a[0]);", "`f` reads `b`"),
    (
        "function f(input x); f = g(x); endfunction function g(input x); g = x ^ b[0]; endfunction reg r; always @* r = f(a[0]); assign y = r;",
        "`g` reads `b`",
    ),
    (
        "reg p, q; always @(posedge clk) p <= a; always @(posedge clk) #1 q <= p; assign y = q;",
        "read `p` later",
    ),
    (
        "integer i; reg [2:0] r; always @(posedge clk) for (i = 0; i < 8; i = i + 1) if (a[i]) begin r <= i; i = 8; end assign y = r;",
        "inside its own loop",
    ),
    ("missing part(.y(y));", "missing"),
    ("reg r; always @(a[0]) r = a[0] ^ a[1]; assign y = r;", "more of `a`"),
    ("reg r; always @(a[30:0]) r = ^a; assign y = r;", "more of `a`"),
    (
        "reg [7:0] r; always @(posedge clk) begin if (b[0]) r <= a; r = 3; end assign y = r;",
        "after a `<=`",
    ),
    (
        "reg [7:0] r, q; always @(posedge clk) begin if (b[0]) r <= a; else r = 3; q <= r; end assign y = q;",
        "after both",
    ),
    ("assign y = ;", "syntax"),
    ("assign y = (a;", "syntax"),
    ("assign y = `UNKNOWN;", "`UNKNOWN is not defined"),
    ("`include \"absent.vh\"", "absent.vh"),
    ("`include \"top.v\"", "top.v:1)"),
    ("/* never closed", "comment"),
];

#[test]
#[ignore = "needs Yosys"]
fn each_refusal_names_its_cause_and_its_line() {
    let pass = "module pass #(parameter real SECONDS = 1.0) (input [3:0] x, output [3:0] z); assign z = x; endmodule ";
    let wrong = REFUSED.iter().filter_map(|(items, words)| {
        let message =
            top("top.v", pass, items).import().err().map(|error| error.message().to_owned());
        let has_line = |message: &str| words.ends_with(')') || message.contains("top.v:2)");
        let is_right =
            message.as_ref().is_some_and(|message| message.contains(words) && has_line(message));
        (!is_right).then(|| format!("{items}\n  {message:?}\n"))
    });
    assert_eq!(String::from_iter(wrong).lines().collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs Yosys"]
fn a_missing_top_is_named() {
    let error = Source::new("top.v", "module other; endmodule").import().unwrap_err();
    assert_eq!(error.message(), "the sources have no module `top`");
}

#[test]
fn macros_and_nesting_past_their_limits_are_refused_before_yosys_runs() {
    let doubling = String::from_iter(
        (0..40).map(|level| format!("`define M{} `M{level} `M{level}\n", level + 1)),
    );
    for (before, items, words) in [
        (
            format!("`define M0 /*{}*/\n{doubling}", "x".repeat(1 << 16)),
            "`M40".to_owned(),
            "grows past",
        ),
        ("`define SELF `SELF\n".to_owned(), "`SELF".to_owned(), "nest over 200 deep"),
        (String::new(), format!("initial {}", "begin ".repeat(5000)), "nest over 1000 deep"),
        (String::new(), format!("assign y = {};", "(".repeat(5000)), "nest over 1000 deep"),
    ] {
        let error = top("top.v", &before, &items).import().unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_variable_that_lasts_from_call_to_call_is_refused() {
    for items in [
        "function int total(input int x); int sum; sum += x; total = sum; endfunction assign y = total(a);",
        "function int total(int x); static int sum = 0; sum = sum + x; return sum; endfunction assign y = total(1);",
    ] {
        let error = top("top.sv", "", items).import().unwrap_err();
        assert!(error.message().contains("keeps its value from call to call"), "{error}");
    }
}
