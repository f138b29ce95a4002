//! The surface kernel: the upwind flux at each node of each face, lifted into the element.
//!
//! With two lanes, the first takes faces 0 and 2, and the second faces 1 and 3.

use std::array::from_fn;

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::ReadPort;
use cyclane_ip::{Float, StreamExt, dot};
use ndarray::Axis;

use super::gather::{gather, is_wall};
use super::product::product;
use super::streams::{FieldPair, count_modulo, repeat};
use crate::maxwell::Settings;
use crate::maxwell::element::View;
use crate::maxwell::layout::Face;

/// The elements whose own nodes are kept at a time.
pub(super) const BANKS: usize = 4;

/// Takes a face for each lane at a time, and the nodes of their elements. The other side of each face
/// comes from the array `slots`.
#[module(name = "maxwell_surface")]
pub(super) fn surface(
    settings: &Settings,
    slots: Signal,
    faces: Stream<Vec<Face<Float>>>,
    nodes: Stream<FieldPair>,
) -> (Vec<ReadPort>, Stream<FieldPair>) {
    let element = settings.element;
    let [links, faces] = faces.fork();
    let links = if settings.face_lanes == 1 { vec![links] } else { links.fork::<2>().to_vec() };
    let (mut ports, mut sides) =
        (Vec::new(), inner_sides(settings, nodes).map(|inner| (inner, vec![])));
    for (lane, links) in links.into_iter().enumerate() {
        let (port, outer) = gather(element, slots, links.map(|faces| faces[lane].link.bits()));
        sides = sides
            .zip(outer)
            .map(|((inner, others), outer)| (inner, [others, vec![outer]].concat()));
        ports.push(port);
    }

    let faces = repeat(faces.fifo(64), element.face_nodes());
    let fluxes = faces.zip(sides).pipeline(|((faces, _), (inner, outer))| {
        Vec::from_iter((0..faces.len()).map(|lane| flux(faces[lane], inner[lane], outer[lane])))
    });

    let columns = visits(settings).concat().into_iter();
    let columns = columns.map(|(face, node)| face * element.face_nodes() + node);
    let lift = element.lift.select(Axis(1), &Vec::from_iter(columns));
    (ports, product(&[lift], settings.surface_unroll, fluxes.fifo(64)).map(|sums| sums[0]))
}

#[module(name = "maxwell_flux")]
fn flux(face: Face<Float>, inner: FieldPair, outer: FieldPair) -> FieldPair {
    let Face { normal, penalty, coupling, link } = face;
    let outer = [outer[0], mux(is_wall(link.bits()), outer[1].map(|part| -part), outer[1])];
    let jumps: FieldPair = from_fn(|half| from_fn(|axis| outer[half][axis] - inner[half][axis]));
    [
        upwind(normal, penalty[0], jumps[0], -coupling[0], jumps[1]),
        upwind(normal, penalty[1], jumps[1], coupling[1], jumps[0]),
    ]
}

/// `penalty` times the part of `own` that lies in the face, plus `coupling` times `n` × `other`.
#[module(name = "maxwell_upwind")]
fn upwind(
    n: [Float; 3],
    penalty: Float,
    own: [Float; 3],
    coupling: Float,
    other: [Float; 3],
) -> [Float; 3] {
    let across = dot(n, own);
    [(0, 1, 2), (1, 2, 0), (2, 0, 1)].map(|(x, y, z)| {
        penalty * (own[x] - across * n[x]) + coupling * (n[y] * other[z] - n[z] * other[y])
    })
}

/// For each cycle of an element, each lane's face and the node on that.
fn visits(settings: &Settings) -> Vec<Vec<(usize, usize)>> {
    let (element, lanes) = (settings.element, settings.face_lanes);
    let visit = |first: usize, node| (first..first + lanes).map(|face| (face, node)).collect();
    let firsts = (0..4).step_by(lanes);
    firsts.flat_map(|first| (0..element.face_nodes()).map(move |node| visit(first, node))).collect()
}

/// Stores each element's nodes, and reads them out in the order of the [`visits`].
#[module(name = "maxwell_inner_sides")]
fn inner_sides(settings: &Settings, nodes: Stream<FieldPair>) -> Stream<Vec<FieldPair>> {
    let (element, visits) = (settings.element, visits(settings));
    let node = Reg::with_reset(unsigned(width_for(element.nodes() - 1)));
    let visit = Reg::with_reset(unsigned(width_for(visits.len() - 1)));
    let [stored, finished] = [(); 2].map(|()| Reg::with_reset(unsigned(width_for(BANKS))));
    let address = |count: Signal, node: Signal| cat([count.low(BANKS.ilog2() as usize), node]);

    nodes.ready.set((stored - finished).ne(BANKS));
    when(count_modulo(node, element.nodes(), nodes.fire()) & nodes.fire(), || {
        stored.set(stored + 1)
    });
    let place =
        |&(face, index): &(usize, usize)| node.literal(element.seen(View::own(face))[index]);
    let places = visits.iter().map(|lanes| Vec::from_iter(lanes.iter().map(place)));
    let places =
        Memory::new(vec![node.zeroed(); visits[0].len()], visits.len()).with_contents(places);

    let reads = Stream::new(stored.ne(finished), (*finished, places.read_async(visit)));
    when(count_modulo(visit, visits.len(), reads.fire()) & reads.fire(), || {
        finished.set(finished + 1)
    });
    reads.pipeline(|(bank, places)| {
        let read = |&place: &Signal| {
            let copy = Memory::new(nodes.data.zeroed(), BANKS << node.width());
            copy.write(address(*stored, *node), nodes.data, nodes.fire());
            copy.read(address(bank, place))
        };
        places.iter().map(read).collect()
    })
}
