//! Domain decomposition: which board has which elements, and which faces pass between boards.

use rayon::slice::ParallelSliceMut;

use super::element::View;
use super::layout::{Link, SLOT_BITS};
use super::{Error, Mesh};

/// A mesh, split over boards.
///
/// A board's memory has a *slot* for each of its elements, then one for each face that it receives, and
/// then, for a host to collect, one for each face that it sends.
#[derive(Clone, Debug)]
pub struct Split {
    pub(super) parts: Vec<Subdomain>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Subdomain {
    /// The mesh's element in each slot.
    pub elements: Vec<usize>,
    /// How many of them, from the first, have no neighbour on another board.
    pub inner: usize,
    /// What lies behind each of their faces.
    pub links: Vec<[Link; 4]>,
    /// The faces that it sends. It receives as many.
    pub exports: Vec<HaloFace>,
}

impl Subdomain {
    /// The slot of the first face that it sends through the host.
    pub fn outbox(&self) -> usize {
        self.elements.len() + self.exports.len()
    }
}

/// A face, as another board wants to see it.
#[derive(Clone, Copy, Debug)]
pub(super) struct HaloFace {
    pub link: Link,
    pub board: usize,
    pub slot: usize,
}

impl Split {
    /// Equal shares for `boards` boards.
    pub fn new(mesh: &Mesh, boards: usize) -> Result<Self, Error> {
        let owners = owners(mesh, boards)?;
        let is_inner = |element: usize| {
            let mut neighbours = mesh.neighbours(element).into_iter().flatten();
            neighbours.all(|other| owners[other.element as usize] == owners[element])
        };
        let (mut parts, mut slots) = (vec![Subdomain::default(); boards], vec![0; owners.len()]);
        let (inner, outer): (Vec<_>, Vec<_>) = (0..owners.len()).partition(|&at| is_inner(at));
        inner.iter().for_each(|&element| parts[owners[element]].inner += 1);
        for element in inner.into_iter().chain(outer) {
            slots[element] = parts[owners[element]].elements.len();
            parts[owners[element]].elements.push(element);
        }

        for board in 0..boards {
            let mut free = parts[board].elements.len()..;
            for own in 0..free.start {
                let neighbours = mesh.neighbours(parts[board].elements[own]);
                let links = std::array::from_fn(|face| {
                    let Some(other) = neighbours[face] else {
                        return Link::wall(own, View::own(face));
                    };
                    let (owner, slot) =
                        (owners[other.element as usize], slots[other.element as usize]);
                    let link = Link::to(slot, other.view);
                    if owner == board {
                        return link;
                    }
                    let slot = free.next().expect("the range has no end");
                    parts[owner].exports.push(HaloFace { link, board, slot });
                    Link::received(slot)
                });
                parts[board].links.push(links);
            }
        }
        if parts.iter().any(|part| part.outbox() + part.exports.len() > 1 << SLOT_BITS) {
            return Err(Error::Split { elements: owners.len(), boards });
        }
        Ok(Self { parts })
    }

    /// The elements of each board.
    pub fn elements(&self) -> Vec<usize> {
        self.parts.iter().map(|part| part.elements.len()).collect()
    }

    /// The faces that each board sends in a stage, and receives.
    pub fn halo_faces(&self) -> Vec<usize> {
        self.parts.iter().map(|part| part.exports.len()).collect()
    }
}

/// Each element's board, by multi-jagged partitioning (Deveci and others 2016) of their centres.
fn owners(mesh: &Mesh, boards: usize) -> Result<Vec<usize>, Error> {
    let elements = mesh.elements().len();
    if !(1..=elements).contains(&boards) {
        return Err(Error::Split { elements, boards });
    }
    let (bounds, mut axes) = (mesh.bounds(), [0, 1, 2]);
    let extent = |axis: usize| bounds[axis][1] - bounds[axis][0];
    axes.sort_by(|&a, &b| extent(b).total_cmp(&extent(a)));
    let centres = Vec::from_iter((0..elements).map(|element| mesh.point(element, [0.25; 4])));
    let axes = &axes[..if boards < 8 { 2 } else { 3 }];
    let mut shares = partition(&centres, (0..elements).collect(), boards, axes);

    shares.sort_by_cached_key(|share| share.iter().min().copied());
    let mut owners = vec![0; elements];
    for (board, share) in shares.iter().enumerate() {
        share.iter().for_each(|&element| owners[element] = board);
    }
    Ok(owners)
}

/// Cuts `elements` into `parts` even shares: into slabs across the first of `axes`, and each slab in
/// the same way along the others.
fn partition(
    centres: &[[f64; 3]],
    mut elements: Vec<usize>,
    parts: usize,
    axes: &[usize],
) -> Vec<Vec<usize>> {
    if parts == 1 {
        return vec![elements];
    }
    // A cut often falls among equal coordinates, so the split depends on how this sort orders ties.
    // A checkpoint holds for one split only, and a test pins it.
    let place = |&element: &usize| centres[element][axes[0]];
    elements.par_sort_unstable_by(|a, b| place(a).partial_cmp(&place(b)).expect("it is finite"));

    let slabs = (1..parts).find(|slabs| slabs.pow(axes.len() as u32) >= parts).unwrap_or(parts);
    let parts_before = |slab: usize| slab * (parts / slabs) + slab.min(parts % slabs);
    let cut = |slab: usize| {
        let (first, end) = (parts_before(slab), parts_before(slab + 1));
        let own = &elements[elements.len() * first / parts..elements.len() * end / parts];
        partition(centres, own.to_vec(), end - first, &axes[1..])
    };
    (0..slabs).flat_map(cut).collect()
}
