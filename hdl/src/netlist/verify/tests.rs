//! Each rule of the verifier, broken once in a netlist that has every kind of part.

use crate::netlist::{
    Binary, Edge, MemoryPort, MemoryWrite, Module, Node, NodeId, Op, Primitive, Register, Shape,
    Statement, Unary,
};
use crate::output_clock;
use crate::prelude::*;

#[module]
fn invert(value: Signal) -> Signal {
    let held = Reg::new(value.zeroed());
    held.set(!value);
    *held
}

#[hardware]
fn design() {
    let (byte, nibble) = (input("byte", unsigned(8)), input("nibble", unsigned(4)));
    let (flag, offset) = (input("flag", bit()), input("offset", signed(8)));
    let sum = byte + byte;
    let count = Reg::with_reset(unsigned(8));
    when(flag, || count.set(sum));
    let table = Memory::new(unsigned(8), 16).with_contents([1, 2]);
    let word = table.read_write(nibble, byte, flag, flag, ReadDuringWrite::ReadFirst);
    let peeked = table.read_async(nibble);
    let inverse = invert(byte);
    assert(flag, "it holds").showing("offset", offset);
    output("result", count ^ word ^ peeked ^ inverse);
    output("copy", byte);
    output("level", inout("pad", nibble, flag));
    output_clock("forwarded", Domain::current());
}

/// The netlist of [`design`], with short ways to its parts.
struct Sample(Netlist);

const NOWHERE: usize = 99;
const NO_EDGE: Edge = Edge { clock: NOWHERE, falling: false };

impl Sample {
    fn top(&mut self) -> &mut Module {
        self.0.modules.last_mut().unwrap()
    }

    fn id(&self, name: &str) -> NodeId {
        let mut nodes = self.0.top().indexed_nodes();
        nodes.find(|(_, node)| node.name.as_deref() == Some(name)).unwrap().0
    }

    fn node(&mut self, name: &str) -> &mut Node {
        let id = self.id(name);
        &mut self.top()[id]
    }

    fn register(&mut self) -> &mut Register {
        let Op::Register(register) = &mut self.node("count").op else { unreachable!() };
        register
    }

    fn port(&mut self) -> &mut MemoryPort {
        &mut self.top().memories[0].ports[0]
    }

    fn write(&mut self) -> &mut MemoryWrite {
        self.port().write.as_mut().unwrap()
    }

    /// Makes `sum` another operation, with the unsigned result of `width` bits.
    fn compute(&mut self, width: usize, op: Op) {
        let node = self.node("sum");
        (node.op, node.shape) = (op, Shape::unsigned(width));
    }
}

fn sample() -> Sample {
    Sample(Netlist::build("top", design).unwrap())
}

#[test]
fn a_message_names_the_module_the_place_the_rule_and_the_call() {
    let mut sample = sample();
    sample.compute(8, Op::Binary(Binary::Add, sample.id("byte"), sample.id("nibble")));
    let (error, line) = (sample.0.verify().unwrap_err(), line!());
    assert_eq!(
        error.message(),
        "module `top` is malformed: node 4 (`sum`): `byte + nibble` does not give u8 from (u8, u4)"
    );
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));
}

/// A test for each row: after the statement, the verifier's message must end in the text.
macro_rules! rules {
    ($s:ident; $($name:ident: $damage:expr => $text:expr;)*) => {$(
        #[test]
        fn $name() {
            let mut $s = sample();
            $damage;
            let error = $s.0.verify().unwrap_err();
            assert!(error.message().ends_with($text), "{error}");
        }
    )*};
}

rules! { s;
    modules_have_distinct_names: s.0.modules[0].name = "top".into()
        => "module `top` is malformed: an earlier module has its name";
    only_the_top_has_pads: s.0.modules[0].clock_outputs.push(("out".into(), Edge::default()))
        => "only the top can have a tristate or a clock output";
    a_clock_output_has_a_clock: s.top().clock_outputs[0].1 = NO_EDGE => "there is no clock 99";
    a_primitive_has_every_clock:
        s.top().primitive = Some(Primitive { name: "P".into(), parameters: vec![], inverts: vec![] })
        => "its primitive's number of clocks is 0, not 1";

    nodes_have_distinct_names: s.node("sum").name = Some("byte".into()) => "`byte` is used twice";
    a_clock_has_its_own_name: s.top().clocks[0] = "sum".into() => "`sum` is used twice";
    a_memory_has_its_own_name: s.top().memories[0].name = "sum".into() => "`sum` is used twice";
    an_instance_has_its_own_name: s.top().instances[0].name = "sum".into() => "`sum` is used twice";
    an_output_has_its_own_name: s.top().outputs[1].name = "sum".into() => "`sum` is used twice";
    a_clock_output_has_its_own_name: s.top().clock_outputs[0].0 = "sum".into()
        => "`sum` is used twice";
    an_output_is_not_named_as_its_input: s.top().outputs[1] = s.top().inputs.last().unwrap().clone()
        => "is used twice";
    outputs_have_distinct_names: s.top().outputs[1] = s.top().outputs[0].clone()
        => "`result` is used twice";

    a_node_has_bits: s.node("sum").shape.width = 0 => "(`sum`): it has no bits";
    operands_come_first: s.compute(8, Op::Alias(s.id("sum")))
        => "(`sum`): its operand %4 does not come before it";
    state_has_a_name: s.node("count").name = None => "it needs a name";
    an_input_node_has_a_port: s.node("sum").op = Op::Input(NOWHERE) => "there is no input 99";
    an_input_has_one_node: s.node("sum").op = s.node("byte").op.clone()
        => "(`sum`): its port has another node";
    a_childs_output_has_an_instance:
        s.node("sum").op = Op::InstanceOutput { instance: NOWHERE, port: 0 }
        => "there is no instance 99";
    a_childs_output_has_a_port: s.node("sum").op = Op::InstanceOutput { instance: 0, port: NOWHERE }
        => "there is no output 99";
    a_childs_output_has_one_node: s.node("sum").op = s.node("inverse").op.clone()
        => "(`sum`): its port has another node";
    port_data_has_a_memory: s.node("sum").op = Op::PortData { memory: NOWHERE, port: 0 }
        => "there is no memory 99";
    port_data_has_a_port: s.node("sum").op = Op::PortData { memory: 0, port: NOWHERE }
        => "there is no port 99";
    port_data_has_a_port_that_reads: s.port().read = None => "(`word`): its port has another node";
    a_read_has_a_memory: s.compute(8, Op::Read { memory: NOWHERE, address: s.id("nibble") })
        => "there is no memory 99";
    a_read_has_a_fitting_address: s.compute(8, Op::Read { memory: 0, address: s.id("byte") })
        => "its address is u8, not u4";
    a_read_gives_a_word: s.node("peeked").shape.width = 7 => "its width is 7, not 8";

    a_constant_has_its_width: s.compute(8, Op::Constant(Bits::zero(4)))
        => "`4'h0` does not give u8 from ()";
    an_alias_keeps_the_width: s.compute(8, Op::Alias(s.id("nibble"))) => "give u8 from (u4)";
    a_crossing_keeps_the_width: s.compute(8, Op::Crossing(s.id("nibble"), "safe".into()))
        => "give u8 from (u4)";
    an_inverse_keeps_the_shape: s.compute(8, Op::Unary(Unary::Not, s.id("offset")))
        => "`not offset` does not give u8 from (i8)";
    an_extension_is_wider: s.compute(8, Op::Unary(Unary::Extend, s.id("byte")))
        => "give u8 from (u8)";
    an_extension_keeps_the_sign: s.compute(9, Op::Unary(Unary::Extend, s.id("offset")))
        => "give u9 from (i8)";
    a_reduction_gives_a_bit: s.compute(8, Op::Unary(Unary::Any, s.id("byte")))
        => "give u8 from (u8)";
    a_count_of_zeros_holds_the_width: s.compute(3, Op::Unary(Unary::LeadingZeros, s.id("byte")))
        => "`leading_zeros byte` does not give u3 from (u8)";
    a_sum_keeps_the_shape: s.node("sum").shape.width = 9 => "give u9 from (u8, u8)";
    a_product_holds_its_operands:
        s.compute(4, Op::Binary(Binary::Mul, s.id("nibble"), s.id("byte")))
        => "give u4 from (u4, u8)";
    a_product_has_one_signedness:
        s.compute(16, Op::Binary(Binary::Mul, s.id("offset"), s.id("byte")))
        => "give u16 from (i8, u8)";
    a_shift_keeps_the_shape: s.compute(8, Op::Binary(Binary::Shl, s.id("nibble"), s.id("byte")))
        => "give u8 from (u4, u8)";
    a_shift_amount_is_unsigned: s.compute(8, Op::Binary(Binary::Shr, s.id("byte"), s.id("offset")))
        => "give u8 from (u8, i8)";
    a_comparison_has_one_shape: s.compute(1, Op::Binary(Binary::Lt, s.id("byte"), s.id("offset")))
        => "give u1 from (u8, i8)";
    a_comparison_gives_a_bit: s.compute(8, Op::Binary(Binary::Eq, s.id("byte"), s.id("byte")))
        => "give u8 from (u8, u8)";
    a_select_is_a_bit: s.compute(8, Op::Mux(s.id("nibble"), s.id("byte"), s.id("byte")))
        => "give u8 from (u4, u8, u8)";
    a_multiplexer_has_one_shape: s.compute(8, Op::Mux(s.id("flag"), s.id("byte"), s.id("offset")))
        => "give u8 from (u1, u8, i8)";
    a_slice_lies_inside: s.compute(8, Op::Slice(s.id("byte"), 1))
        => "`byte[1..]` does not give u8 from (u8)";
    a_slice_is_unsigned: { s.compute(8, Op::Slice(s.id("byte"), 0)); s.node("sum").shape.signed = true }
        => "give i8 from (u8)";
    a_concatenation_has_every_bit: s.compute(8, Op::Concat(vec![s.id("byte"), s.id("flag")]))
        => "`{byte, flag}` does not give u8 from (u8, u1)";

    a_register_has_a_clock: s.register().edge = NO_EDGE => "(`count`): there is no clock 99";
    an_initial_value_fits: s.register().initial = Bits::zero(4)
        => "its initial value's width is 4, not 8";
    a_clock_enable_is_a_bit: s.register().enable = Some(s.id("byte"))
        => "(`count`): its enable is u8, not u1";
    a_reset_is_a_bit: s.register().reset = Some((s.id("byte"), Reset::SyncHigh))
        => "its reset is u8, not u1";
    a_next_value_exists: s.register().next = vec![Statement::Assign(NodeId::new(NOWHERE))]
        => "(`count`): there is no node 99";
    a_nested_next_value_fits:
        s.register().next =
            vec![Statement::If(s.id("flag"), vec![], vec![Statement::Assign(s.id("nibble"))])]
        => "its next value's width is 4, not 8";
    a_branch_is_on_a_bit: s.register().next = vec![Statement::If(s.id("byte"), vec![], vec![])]
        => "(`count`): its condition is u8, not u1";

    an_input_has_its_nodes_name: s.node("byte").name = Some("other".into())
        => "(`byte`): %0 is not this input, under its name";
    an_input_is_an_input_node: s.node("byte").op = Op::Constant(Bits::zero(8))
        => "(`byte`): %0 is not this input, under its name";
    an_output_has_a_node: s.top().outputs[0].node = NodeId::new(NOWHERE)
        => "output 0 (`result`): there is no node 99";

    a_memory_has_bits: s.top().memories.push(Default::default()) => "memory 1 (``): it has no bits";
    contents_are_not_too_long: s.top().memories[0].contents = vec![Bits::zero(8); 17]
        => "its contents are longer than its 16 words";
    contents_are_words: s.top().memories[0].contents[1] = Bits::zero(9)
        => "its contents' width is 9, not 8";
    a_port_has_a_clock: s.port().edge = NO_EDGE => "(`table`): there is no clock 99";
    a_port_has_a_fitting_address: s.port().address = s.id("byte")
        => "(`table`): its address is u8, not u4";
    a_ports_enable_is_a_bit: s.port().enable = Some(s.id("byte"))
        => "(`table`): its enable is u8, not u1";
    a_port_writes_a_word: s.write().data = s.id("nibble") => "its write data's width is 4, not 8";
    a_mask_is_unsigned: s.write().mask = s.id("offset")
        => "its i8 mask does not split 8 bits into equal parts";
    a_mask_divides_the_word: {
        s.compute(3, Op::Constant(Bits::zero(3)));
        s.register().next.clear();
        s.write().mask = s.id("sum")
    } => "its u3 mask does not split 8 bits into equal parts";
    ports_share_no_data: { let port = s.port().clone(); s.top().memories[0].ports.push(port) }
        => "has another driver";

    a_child_comes_first: s.top().instances[0].module = 1 => "there is no earlier module 1";
    an_instance_has_every_clock: s.top().instances[0].clocks.clear()
        => "its number of clocks is 0, not 1";
    an_instance_has_every_input: s.top().instances[0].inputs.clear()
        => "its number of inputs is 0, not 1";
    an_instance_has_no_more_outputs: { let id = s.id("sum"); s.top().instances[0].outputs.push(id) }
        => "its number of outputs is 2, not 1";
    an_instances_clock_exists: s.top().instances[0].clocks[0] = NOWHERE
        => "(`u_inverse`): there is no clock 99";
    an_instances_input_fits: s.top().instances[0].inputs[0] = s.id("nibble")
        => "its input's width is 4, not 8";
    an_instances_output_is_its_own: s.node("inverse").op = Op::Constant(Bits::zero(8))
        => "has another driver";
    an_instances_output_fits: {
        let child = &mut s.0.modules[0];
        let (op, shape) = (Op::Constant(Bits::zero(1)), Shape::BIT);
        child.outputs[0].node = NodeId::new(child.nodes.len());
        child.outputs[0].name = "other".into();
        child.nodes.push(Node { op, shape, name: None, ..child.nodes[0].clone() })
    } => "its output's width is 8, not 1";

    a_check_has_an_edge: s.top().checks[0].edges.clear() => "(`it holds`): it has no clock edge";
    a_checks_clock_exists: s.top().checks[0].edges.push(NO_EDGE)
        => "(`it holds`): there is no clock 99";
    a_shown_value_exists: s.top().checks[0].shown[0].1 = NodeId::new(NOWHERE)
        => "(`it holds`): there is no node 99";
    a_checks_enable_is_a_bit: s.top().checks[0].enable = Some(s.id("byte"))
        => "(`it holds`): its enable is u8, not u1";
    a_checks_condition_is_a_bit: s.top().checks[0].condition = s.id("byte")
        => "(`it holds`): its condition is u8, not u1";

    a_tristate_has_an_input: s.top().tristates[0].input = NOWHERE => "there is no input 99";
    a_tristate_has_an_output: s.top().tristates[0].output = NOWHERE => "there is no output 99";
    a_tristates_value_fits: s.top().tristates[0].output = 0 => "its value's width is 8, not 4";
    a_tristates_level_fits: s.top().tristates[0].level = s.id("byte")
        => "its level's width is 8, not 4";
    a_tristates_enable_is_a_bit: s.top().tristates[0].enable = 0
        => "tristate 0: its enable is u8, not u1";
}
