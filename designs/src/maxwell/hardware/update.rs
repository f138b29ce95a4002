//! The Runge-Kutta kernel.

use std::array::from_fn;

use cyclane_hdl::prelude::*;
use cyclane_ip::{Float, StreamExt};

use super::streams::{FieldPair, repeat};
use crate::maxwell::ReferenceElement;
use crate::maxwell::layout::{Node, Stage};

/// Takes each node through `stage`, with the `terms` of the other two kernels.
#[module(name = "maxwell_update")]
pub(super) fn update(
    element: &ReferenceElement,
    stage: Stage<Float>,
    compliances: Stream<[Float; 2]>,
    nodes: Stream<Node<Float>>,
    terms: Stream<(FieldPair, FieldPair)>,
) -> Stream<Node<Float>> {
    let Stage { keep, gain, step, .. } = stage.setting();
    let items = nodes.zip(terms).zip(repeat(compliances, element.nodes()));
    items.pipeline(|((node, (volume, surface)), (compliance, _))| {
        let advance = |half: usize, axis: usize| {
            let [value, residual, volume, surface] =
                [node.fields, node.residual, volume, surface].map(|all| all[half][axis]);
            advance([keep, gain, step], compliance[half], [volume, surface], value, residual)
        };
        let both: [[(Float, Float); 3]; 2] = from_fn(|half| from_fn(|axis| advance(half, axis)));
        Node {
            fields: both.map(|half| half.map(|(value, _)| value)),
            residual: both.map(|half| half.map(|(_, residual)| residual)),
        }
    })
}

#[module(name = "maxwell_advance")]
fn advance(
    stage: [Float; 3],
    compliance: Float,
    terms: [Float; 2],
    value: Float,
    residual: Float,
) -> (Float, Float) {
    let [keep, gain, step] = stage;
    let residual = keep * residual + (step * compliance) * (terms[0] + terms[1]);
    (value + gain * residual, residual)
}
