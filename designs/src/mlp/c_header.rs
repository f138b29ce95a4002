//! What a C program needs to drive the export.

use cyclane_hdl::Verilog;
use cyclane_ip::Q;

use super::hardware::mlp;
use super::{Deployment, Scale};

/// The C type of a value, and the statements that make one of `steps`.
const FIXED_CODING: [&str; 2] = [
    "int16_t",
    "values[i] = (mlp_value)fmin(fmax(rint(steps), INT16_MIN), INT16_MAX);
        saturated += values[i] != rint(steps);",
];
const FLOAT_CODING: [&str; 2] =
    ["float", "values[i] = steps;\n        saturated += !isfinite(steps);"];

/// The functions that turn a model's values into the hardware's, and back.
fn coding([value_type, convert]: [&str; 2]) -> String {
    format!(
        "
typedef {value_type} mlp_value;

/* Makes the values for s_axis of one of the model's rows. Returns how many were out of range. */
static inline int mlp_encode(const double *row, mlp_value *values) {{
    int saturated = 0;
    for (long i = 0; i < MLP_INPUTS; i++) {{
        float steps = (float)((row[i] - mlp_input_offsets[i]) / mlp_input_steps[i]);
        {convert}
    }}
    return saturated;
}}

/* Makes the outputs of the model's last layer of one row from m_axis. */
static inline void mlp_decode(const mlp_value *values, double *outputs) {{
    for (long i = 0; i < MLP_OUTPUTS; i++) {{
        outputs[i] = mlp_output_offsets[i] + mlp_output_steps[i] * values[i];
    }}
}}
"
    )
}

/// A C header with the sizes of the streams, the coding of their values, and the registers.
///
/// It has one fraction for all inputs only if that is all there is to their coding, and the same
/// for the outputs. So a program that would leave out the scaling does not compile.
pub fn c_header(Deployment { plan, parameters, scaling }: &Deployment) -> String {
    let mut constants = vec![
        ("INPUTS", plan.shape.inputs() as i64, "Values in a row of inputs. Fill up its last beat."),
        ("INPUT_WIDTH", plan.input_width as i64, "Values in a beat of s_axis, the first lowest."),
        ("OUTPUTS", plan.shape.outputs() as i64, "Values in a row of results, up to tlast."),
        ("OUTPUT_WIDTH", plan.output_width as i64, "Values in a beat of m_axis."),
        ("VALUE_BITS", plan.settings.format.bits() as i64, "16 for int16_t, and 32 for float."),
    ];
    let formats = parameters.formats();
    let (input, output) = (formats.first().map(|f| f.inputs), formats.last().map(|f| f.outputs));
    if let Some(format) = input.filter(|_| scaling.inputs.is_identity()) {
        constants.push(("INPUT_FRACTION", format.fraction.into(), "Send round(ldexp(x, this))."));
    }
    if let Some(format) = output.filter(|_| scaling.outputs.is_identity()) {
        let about = "A result stands for ldexp(y, -this).";
        constants.push(("OUTPUT_FRACTION", format.fraction.into(), about));
    }
    let define = |(name, value, about)| format!("\n/* {about} */\n#define MLP_{name} ({value})\n");
    let body = [
        "\n#include <math.h>\n#include <stdint.h>\n",
        &String::from_iter(constants.into_iter().map(define)),
        &tables("input", &scaling.inputs, input),
        &tables("output", &scaling.outputs, output),
        &coding(if input.is_some() { FIXED_CODING } else { FLOAT_CODING }),
        &format!("\n{}", mlp::MAP.c_header()),
    ]
    .concat();
    // Under one guard for all, a program would skip a second model's header and code its rows wrongly.
    let guard = format!("MLP_H_{}", blake3::hash(body.as_bytes()).to_hex()[..8].to_uppercase());
    format!("{}\n#ifndef {guard}\n#define {guard}\n{body}\n#endif\n", Verilog::HEADER)
}

/// The offsets and the steps of one `side` of the hardware, which is in fixed point if it has a `format`.
fn tables(side: &str, scale: &Scale, format: Option<Q>) -> String {
    let steps = &scale.units * format.map_or(1.0, |format| format.number(1));
    let table = |name: &str, numbers: Vec<f64>| {
        let line = |numbers: &[f64]| {
            let numbers = String::from_iter(numbers.iter().map(|number| format!(" {number:?},")));
            format!("   {numbers}\n")
        };
        let lines = String::from_iter(numbers.chunks(4).map(line));
        format!("static const double mlp_{side}_{name}[] = {{\n{lines}}};\n")
    };
    format!(
        "\n/* The value v of an {side} stands for the model's offset + step * v. */\n{}{}",
        table("offsets", scale.offsets.to_vec()),
        table("steps", steps.to_vec())
    )
}
