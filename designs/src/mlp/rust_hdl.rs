//! The accelerator on one board, as rust-hdl blocks.
//!
//! A beat of inputs has `X` bits, and a beat of results has `Y` bits in `K` bytes; see
//! [`Plan::input_width`] and [`Plan::output_width`]. The network has `L` layers.

use cyclane_ip::rust_hdl::types::*;

use super::plan::WORD_BITS;
use super::{Error, Parameters, Plan, netlist};

macro_rules! accelerator {
    ($(#[$doc:meta])* $name:ident { $($ports:tt)* } $($new:tt)*) => {
        cyclane_ip::rust_hdl_block! {
            $(#[$doc])*
            pub struct $name<const X: usize, const Y: usize, const K: usize, const L: usize> {
                aclk: Signal<In, Clock>, aresetn: Signal<In, Bit>,
                s_axi_control: AxiLiteIn<12>, irq: Signal<Out, Bit>,
                s_axis_tvalid: Signal<In, Bit>, s_axis_tready: Signal<Out, Bit>,
                s_axis_tdata: Signal<In, Bits<X>>,
                m_axis_tvalid: Signal<Out, Bit>, m_axis_tready: Signal<In, Bit>,
                m_axis_tdata: Signal<Out, Bits<Y>>, m_axis_tkeep: Signal<Out, Bits<K>>,
                m_axis_tlast: Signal<Out, Bit>, activity_layers: Signal<Out, Bits<L>>,
                $($ports)*
            }
            $($new)*
        }
    };
}

accelerator! {
    /// The hardware of [`netlist`] that loads its weights through `m_axi`.
    Mlp { m_axi: AxiReadOut<WORD_BITS, 64, 1> }
    fn new(plan: &Plan) -> Error = netlist("mlp", plan, None);
}

accelerator! {
    /// The hardware of [`netlist`] with its weights in ROM.
    FixedMlp {}
    fn new(plan: &Plan, parameters: &Parameters) -> Error = netlist("mlp", plan, Some(parameters));
}
