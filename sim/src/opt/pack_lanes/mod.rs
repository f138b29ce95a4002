//! Finds lanes in flat logic: superword-level parallelism (Larsen and Amarasinghe, 2000) for registers.
//!
//! A `for` loop within one module gives many registers logic of one [shape](shapes). They become the
//! lanes of one register, a *pack*, and their logic that of one loop. The registers that this reads are
//! packed in turn, in the order in which it reads them. It is all kept only if it [pays](cost).

mod cost;
mod shapes;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::shapes::Shapes;
use crate::ir::{Ir, Load, Op, Register, RegisterId, Update, Value, When};

/// With fewer lanes, scalar code is as fast.
const FEWEST_LANES: usize = 8;
/// Logic that lies deeper than this in front of a register stays scalar.
const DEEPEST: usize = 200;

/// One operation for all its lanes, on earlier bundles. Without one, the lanes are gathered.
type Bundles = IndexMap<Vec<Value>, Option<Vec<usize>>, FxBuildHasher>;

struct Pack {
    registers: Vec<RegisterId>,
    /// The bundles of their enables and of their next values.
    inputs: [usize; 2],
}

struct Packer<'a> {
    ir: &'a Ir,
    shapes: Shapes,
    bundles: Bundles,
    packs: Vec<Pack>,
    /// The pack and the lane of each register that has them.
    places: FxHashMap<RegisterId, (usize, usize)>,
    /// Those that have had their chance.
    tried: FxHashSet<RegisterId>,
    /// The lanes that further bundles may have, which bounds the time where sharing differs by lane.
    budget: usize,
}

pub(super) fn run(ir: &mut Ir, outputs: &[usize]) -> bool {
    let (bundles, packs, places, tried) = Default::default();
    let (shapes, uses, budget) = (Shapes::new(ir), ir.uses(outputs), 8 * ir.nodes.len());
    let mut packer = Packer { ir, shapes, bundles, packs, places, tried, budget };
    for mut seed in packer.shapes.seeds() {
        seed.retain(|id| !packer.tried.contains(id));
        if seed.len() >= FEWEST_LANES {
            packer.try_packs(seed, &uses);
        }
    }
    let Packer { bundles, packs, places, .. } = packer;
    !packs.is_empty() && build(ir, &bundles, &packs, &places)
}

impl Packer<'_> {
    /// Packs `seed` and what lies in front of it, if that pays.
    fn try_packs(&mut self, seed: Vec<RegisterId>, uses: &[u32]) {
        let (first_bundle, first_pack) = (self.bundles.len(), self.packs.len());
        self.add_pack(seed);
        let mut index = first_pack;
        while let Some(pack) = self.packs.get(index) {
            let updates = pack.registers.iter().filter_map(|&id| self.ir[id].update);
            let (enables, nexts) = updates.map(|own| (own.when.enable, own.next)).unzip();
            self.packs[index].inputs = [enables, nexts].map(|lanes| self.bundle(lanes, DEEPEST));
            index += 1;
        }
        if !self.pays(first_bundle, first_pack, uses) {
            self.bundles.truncate(first_bundle);
            for id in self.packs.drain(first_pack..).flat_map(|pack| pack.registers) {
                self.places.remove(&id);
            }
        }
    }

    fn add_pack(&mut self, registers: Vec<RegisterId>) {
        self.tried.extend(&registers);
        self.places
            .extend(registers.iter().zip(0..).map(|(&id, lane)| (id, (self.packs.len(), lane))));
        self.packs.push(Pack { registers, inputs: [0; 2] });
    }

    /// The index of the bundle with these `lanes`, which have one shape.
    fn bundle(&mut self, lanes: Vec<Value>, depth: usize) -> usize {
        if let Some(index) = self.bundles.get_index_of(&lanes) {
            return index;
        }
        self.budget = self.budget.saturating_sub(lanes.len());
        let is_uniform = lanes.iter().all(|&lane| lane == lanes[0]);
        let goes_on = !is_uniform && depth > 0 && self.budget > 0;
        let operands = self.shapes.operands(self.ir, &lanes).filter(|_| goes_on);
        let operands =
            operands.map(|all| all.into_iter().map(|own| self.bundle(own, depth - 1)).collect());
        if operands.is_none() {
            self.pack_sources(&lanes);
        }
        self.bundles.insert_full(lanes, operands).0
    }

    /// Packs the registers among `lanes` that are alike.
    fn pack_sources(&mut self, lanes: &[Value]) {
        let mut alike = IndexMap::<usize, indexmap::IndexSet<RegisterId>>::new();
        let registers = lanes.iter().filter_map(|&lane| self.ir.as_register(lane));
        for id in registers.filter(|id| !self.tried.contains(id)) {
            self.shapes
                .class(id)
                .into_iter()
                .for_each(|class| _ = alike.entry(class).or_default().insert(id));
        }
        for registers in alike.into_values().filter(|own| own.len() >= FEWEST_LANES) {
            self.add_pack(registers.into_iter().collect());
        }
    }
}

fn build(
    ir: &mut Ir,
    bundles: &Bundles,
    packs: &[Pack],
    places: &FxHashMap<RegisterId, (usize, usize)>,
) -> bool {
    let declare = |Pack { registers, .. }: &Pack| {
        let width = registers.iter().map(|&id| ir[id].width).fold(0, u32::max);
        let initial = ir.gather(Vec::from_iter(registers.iter().map(|&id| (ir[id].initial, 0))));
        ir.add_register(Register { width, lanes: registers.len(), initial, update: None })
    };
    let (packed, mut values) = (Vec::from_iter(packs.iter().map(declare)), Vec::new());
    for (lanes, operands) in bundles {
        let width = lanes.iter().map(|&lane| ir[lane].width).fold(0, u32::max);
        let value = if let Some(operands) = operands {
            let operands = Vec::from_iter(operands.iter().map(|&own| values[own]));
            let op = match (&ir[lanes[0]].op, &operands[..]) {
                (&Op::Unary(op, _), &[a]) => Op::Unary(op, a),
                (&Op::Binary(op, ..), &[a, b]) => Op::Binary(op, a, b),
                (_, &[condition, yes, no]) => Op::Select(condition, yes, no),
                _ => unreachable!("only these have operands"),
            };
            ir.build(op, width)
        } else {
            let source = |&lane: &Value| match ir.as_register(lane).and_then(|id| places.get(&id)) {
                Some(&(pack, lane)) => (ir.load(packed[pack]), lane),
                None => (lane, 0),
            };
            let sources = Vec::from_iter(lanes.iter().map(source));
            // Other lanes of their packs may be wider.
            let gathered = ir.gather(sources);
            ir.truncate(gathered, width)
        };
        values.push(value);
    }
    for (Pack { registers, inputs }, &id) in packs.iter().zip(&packed) {
        let updates = Vec::from_iter(registers.iter().filter_map(|&id| ir[id].update));
        let ([enable, next], Update { when, load, .. }) =
            (inputs.map(|own| values[own]), updates[0]);
        let load = Load { value: ir.gather(updates.iter().map(|own| (own.load.value, 0))), ..load };
        ir[id].update = Some(Update { when: When { enable, ..when }, next, load });
    }
    let lanes = places.iter().map(|(&id, &(pack, lane))| (id, (packed[pack], lane, ir[id].width)));
    ir.replace_registers(lanes.collect(), |ir, (pack, lane, width)| {
        let all = ir.load(pack);
        let own = ir.gather([(all, lane)]);
        ir.truncate(own, width)
    })
}
