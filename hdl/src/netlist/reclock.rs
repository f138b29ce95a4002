//! A finished module on other clocks than it was built for.

use super::{Meaning, Module, Node, NodeId, Op, Port, Shape, Unary};

/// What drives a clock input from now on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ClockDriver {
    /// A clock input of the parent.
    Pin,
    /// The same, of which the module takes the inverse.
    InvertedPin,
    /// A generated clock. The port becomes an ordinary input, after the others.
    Generated,
}

impl Module {
    /// Fits the module to `drivers`, one for each of its clocks. Its children need the same.
    pub(crate) fn reclock(&mut self, drivers: &[ClockDriver]) {
        use ClockDriver::{Generated, InvertedPin, Pin};
        if drivers.iter().all(|&driver| driver == Pin) {
            return;
        }
        // Each clock gets a node at the front: its new input, or else its level.
        let count = drivers.len();
        self.node_ids_mut().into_iter().for_each(|id| *id = NodeId::new(id.index() + count));
        let pins = drivers.iter().filter(|&&driver| driver != Generated).count();
        let (mut numbers, mut nodes, mut generated) = (Vec::new(), Vec::new(), Vec::new());
        for (name, &driver) in std::mem::take(&mut self.clocks).into_iter().zip(drivers) {
            let (op, name) = if driver == Generated {
                let node = NodeId::new(nodes.len());
                numbers.push(pins + generated.len());
                generated.push(node);
                self.inputs.push(Port { name: name.clone(), node, stage: None });
                (Op::Input(self.inputs.len() - 1), Some(name))
            } else {
                numbers.push(self.clocks.len());
                self.clocks.push(name);
                (Op::Clock(self.clocks.len() - 1), None)
            };
            let (meaning, attributes) = (Meaning::Integer, Vec::new());
            nodes.push(Node { op, shape: Shape::BIT, name, meaning, attributes });
        }
        for node in &mut self.nodes {
            node.op = match node.op {
                Op::Clock(at) if drivers[at] == InvertedPin => {
                    Op::Unary(Unary::Not, NodeId::new(at))
                }
                Op::Clock(at) => Op::Alias(NodeId::new(at)),
                _ => continue,
            };
        }
        self.nodes.splice(..0, nodes);
        self.generated_clocks.splice(..0, generated);

        for edge in self.edges_mut().filter(|edge| edge.clock < count) {
            edge.falling ^= drivers[edge.clock] == InvertedPin;
            edge.clock = numbers[edge.clock];
        }
        for instance in &mut self.instances {
            let (generated, pins): (Vec<usize>, _) =
                instance.clocks.iter().partition(|&&clock| drivers[clock] == Generated);
            instance.inputs.extend(generated.into_iter().map(NodeId::new));
            instance.clocks = pins.into_iter().map(|clock| numbers[clock]).collect();
        }
        if let Some(primitive) = &mut self.primitive {
            let kept = primitive.inverts.iter().zip(drivers).filter(|(_, own)| **own != Generated);
            primitive.inverts = kept.map(|(was, &own)| was ^ (own == InvertedPin)).collect();
        }
    }
}
