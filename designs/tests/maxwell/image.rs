//! What the host writes to the boards. A checkpoint resumes only as long as these bytes stay the same.

use std::cell::RefCell;

use cyclane_designs::maxwell::{Driver, Exchange, Mesh, Problem, Split, cavity};
use cyclane_hdl::{Bus, BusError};

/// An idle board, which hashes what is written to its memory.
struct Recorder<'a> {
    identity: u32,
    hash: &'a RefCell<blake3::Hasher>,
}

impl Bus for Recorder<'_> {
    fn read_register(&mut self, address: u64) -> Result<u32, BusError> {
        Ok(if address == 0xc0 { self.identity } else { 0 })
    }

    fn write_register(&mut self, _: u64, _: u32) -> Result<(), BusError> {
        Ok(())
    }

    fn read_memory(&mut self, _: u64, _: &mut [u8]) -> Result<(), BusError> {
        Ok(())
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.hash.borrow_mut().update(&address.to_le_bytes()).update(bytes);
        Ok(())
    }

    fn wait_for_interrupt(&mut self, _: u64) -> Result<bool, BusError> {
        Ok(false)
    }
}

/// The hash of the mesh and the first fields, on each of these `counts` of boards.
fn digest(mesh: Mesh, order: usize, counts: &[usize]) -> String {
    let (problem, hash) = (Problem::new(mesh, order).unwrap(), RefCell::default());
    for &boards in counts {
        let exchange = if boards == 1 { Exchange::None } else { Exchange::Hosts { boards } };
        let identity = (boards << 16 | order) as u32;
        let cluster = Vec::from_iter((0..boards).map(|_| Recorder { identity, hash: &hash }));
        let split = Split::new(problem.mesh(), boards).unwrap();
        let mut driver = Driver::new(cluster, &exchange, &problem, &split).unwrap();
        driver.set_fields(&cavity::start(&problem)).unwrap();
    }
    hash.into_inner().finalize().to_hex()[..16].to_owned()
}

/// A cube that is sheared and bent, so that few coordinates are equal or round.
fn warped(cells: usize) -> Mesh {
    let cube = Mesh::cube(cells).unwrap();
    let warp = |&[x, y, z]: &[f64; 3]| [x + 0.1 * y * z, 1.7 * y + 0.3 * x, 0.9 * z + 0.07 * x * x];
    Mesh::new(cube.vertices().iter().map(warp).collect(), cube.elements().to_vec(), cube.regions())
        .unwrap()
}

/// The hashes are those of the version that partitioned with `coupe`, and computed with `nalgebra`.
#[test]
fn the_split_and_the_geometry_keep_their_bytes() {
    let cube = |cells| Mesh::cube(cells).unwrap();
    let all = Vec::from_iter(1..=64);
    let found = [
        digest(cube(1), 6, &all[..6]),
        digest(cube(2).scaled(0.3).unwrap(), 5, &all[..9]),
        digest(cube(3), 1, &all),
        digest(cube(8), 1, &[3, 4, 10]),
        digest(warped(2), 4, &[1, 5]),
        digest(warped(3), 2, &all[..16]),
    ];
    let stored = [
        "97f10d7f2ed0046c",
        "87554e6b1fb73a82",
        "7ad855b944409223",
        "77f856a54facea6d",
        "a0ef2dace09bd29d",
        "34b753c27ea61e57",
    ];
    assert_eq!(found, stored);
}
