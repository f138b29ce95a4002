//! The model of a PLL's clocks, for a simulator that has time.
//!
//! Its edges are blocking assignments, so registers on clocks whose edges coincide all sample before
//! any of them changes. Its own names hold a `$`, which no other does.

use super::printer::Printer;
use crate::netlist::{Module, Op, PllClock, Waveform};

/// Stops a synthesis tool, which would otherwise pass over the delays.
const NOT_FOR_SYNTHESIS: &str = "\
`ifdef SYNTHESIS
    // This is a model. An export for a part has the vendor's primitive in its place.
    the_model_of_a_pll_cannot_be_synthesized missing$ ();
`endif
";

impl Printer<'_> {
    /// The processes of each PLL clock.
    pub fn pll_processes(&self) -> Vec<String> {
        let own = self.declared().filter_map(|(id, name)| match &self.module[id].op {
            Op::Pll(clock) => Some(self.pll_process(name, clock)),
            _ => None,
        });
        let mut processes = Vec::from_iter(own);
        processes.extend((!processes.is_empty()).then(|| NOT_FOR_SYNTHESIS.to_owned()));
        processes
    }

    fn pll_process(&self, name: &str, clock: &PllClock) -> String {
        let Waveform { reference, period, high, delay } = clock.waveform;
        let (source, low, start) =
            (self.operand(clock.reference), period - high, reference + delay);
        format!(
            r"    // `{name}` has a period of {period} ticks, where the reference's has {reference}. That
    // is measured, and the shorter of the last two counts, as the reference may have paused.
    /* verilator lint_off BLKSEQ */ /* verilator lint_off ZERODLY */
    reg [127:0] {name}$rise = 0, {name}$gap = 0, {name}$period = 0;
    event {name}$cycle;
    always @(posedge {source}) begin
        {name}$period = {name}$gap;
        {name}$gap = {name}$rise == 0 ? ~128'd0 : {{64'd0, $time}} + 1 - {name}$rise;
        if ({name}$gap < {name}$period) {name}$period = {name}$gap;
        {name}$rise = {{64'd0, $time}} + 1;
        -> {name}$cycle;
    end
    // From the reference's rising edge: the ticks to the next edge, and the femtoseconds.
    reg [127:0] {name}$next = 128'd{start}, {name}$due = 0, {name}$passed = 0;
    always @({name}$cycle) begin
        {name}$passed = 0;
        while ({name}$next < 128'd{reference}) begin
            {name}$due = ({name}$next * {name}$period + 128'd{reference} - 1) / 128'd{reference};
            if ({name}$due > {name}$passed) #({name}$due[63:0] - {name}$passed[63:0]);
            {name}$passed = {name}$due;
            {name} = !{name};
            {name}$next = {name}$next + ({name} ? 128'd{high} : 128'd{low});
        end
        {name}$next = {name}$next - 128'd{reference};
    end
    /* verilator lint_on BLKSEQ */ /* verilator lint_on ZERODLY */
"
        )
    }
}

/// The `file` of `module`. If that has a PLL, it gets the unit of time that the model counts in,
/// and the files after it get the usual one.
pub(super) fn with_timescale(module: &Module, file: String) -> String {
    if !module.nodes.iter().any(|node| matches!(node.op, Op::Pll(_))) {
        return file;
    }
    file.replacen('\n', "\n`timescale 1fs / 1fs\n", 1) + "`timescale 1ns / 1ps\n"
}
