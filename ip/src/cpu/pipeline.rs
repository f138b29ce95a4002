//! The four stages of the pipeline, with their hazards, stalls and flushes.

use cyclane_hdl::prelude::*;

use super::cache::{Request, cache};
use super::csr::{Commit, Csrs, csrs};
use super::decode::{Instruction, decode};
use super::float::{Deferred, FloatOp, inject_sign, long_float_unit, short_float_unit};
use super::integer::{alu, divider, multiplier};
use super::load_store::{Accesses, load_store_unit};
use super::registers::{Write, registers};
use super::settings::{Settings, holds};
use super::trap::{Cause, Trap};
use super::{Control, Core};
use crate::axi::{ReadPort, join_halves, share_reads};

/// An instruction on its way through the stages.
#[derive(Bundle, Clone, Copy)]
struct InFlight {
    pc: Signal,
    instruction: Instruction,
    trap: Trap,
    /// Its sources' values. After the execute stage, the first is its result or its address.
    operands: [Signal; 3],
}

/// A redirect of the fetch stage.
#[derive(Bundle, Clone, Copy)]
struct Jump {
    is_taken: Signal,
    target: Signal,
}

/// A RISC-V core. It issues one instruction a cycle, in order.
///
/// Every change of state waits for the commit stage, where traps are taken, so they are precise.
#[module]
pub fn cpu(settings: Settings, control: Control) -> Core {
    settings.check();
    let is_running = Reg::with_reset(bit());
    is_running.set(control.run);
    let starts = control.run & !is_running;

    // What later stages tell earlier ones.
    let [advances, issues, flushes, invalidates] = [(); 4].map(|()| Wire::new(bit()));
    let jump = Wire::new(Jump { is_taken: bit(), target: unsigned(32) });
    let (rounding, interrupts) = (Wire::new(unsigned(3)), Wire::new(bit()));
    let operands = Wire::new([unsigned(32); 3]);

    // Fetch and decode.
    let (fetched, instruction_port) = fetch(settings, *is_running, *jump, *issues, *invalidates);
    let (instruction, illegal) = decode(fetched.word, fetched.pc, *rounding);
    let outer = Trap::on(*interrupts, Cause::Interrupt, 0);
    let outer = outer.or(fetched.fails, Cause::FetchFault, fetched.pc);
    let trap = mux(outer.is_raised, outer, illegal);
    let decoded = InFlight { pc: fetched.pc, instruction, trap, operands: *operands };

    // Execute.
    let (has_executing, executing) = (Reg::with_reset(bit()), Reg::new(decoded.zeroed()));
    let (executed, branch) = execute(*executing);
    let proceeds = has_executing & advances & !flushes;
    let acts = proceeds & !executing.trap.is_raised;
    let (is, funct3) = (executing.instruction.is, executing.instruction.funct3());
    let [a, b, _] = executing.operands;
    let product = multiplier(acts & is.multiply, funct3, a, b);
    let operation = FloatOp {
        word: executing.instruction.word,
        rounding: mux(funct3.all(), rounding, funct3),
        operands: executing.operands,
    };
    let (short_result, short_flags) = short_float_unit(acts & is.short_float, operation);
    let stages = settings.float_stages;
    let deferred = long_float_unit(stages, acts & is.long_float, acts & is.float_divide, operation);
    let (has_next, next_address) = (acts & (is.load | is.store), executed.operands[0]);

    // Commit.
    let (has_committing, committing) = (Reg::with_reset(bit()), Reg::new(decoded.zeroed()));
    let InFlight { pc, instruction: last, operands: [value, data, _], .. } = *committing;
    let is_live = has_committing & is_running & !committing.trap.is_raised;
    let (is, funct3) = (last.is, last.funct3());
    let commit = Wire::new(Commit::zero());
    let at_rest = Domain::current().reset_by(!is_running, Reset::SyncHigh);
    let state = at_rest.run(|| csrs(*commit, control.hart, control.interrupt));
    let [loads, stores, fences] = [is.load, is.store, is.fence].map(|is| is & is_live);
    let accesses =
        Accesses { has_next, next_address, loads, stores, fences, funct3, address: value, data };
    let (memory, data_bus) =
        load_store_unit(settings, accesses, state.window, starts, *invalidates);
    let (quotient, has_quotient) = divider(is_live & is.divide, funct3, value, data);

    let sleeps = is_live & is.wfi & !state.wakes;
    let writes_now = !last.is_deferred();
    let waits = is.divide & !has_quotient
        | is.csr & deferred.pending.any()
        | writes_now & last.destination.msb() & deferred.write.register.msb();
    advances.set(!(memory.stalls | sleeps | is_live & waits));

    let trap = mux(committing.trap.is_raised, committing.trap, memory.trap);
    let trap = trap.or(is.csr & !state.is_legal, Cause::IllegalInstruction, last.word);
    let ends = has_committing & is_running & advances;
    let (traps, retires) = (ends & trap.is_raised, ends & !trap.is_raised);
    commit.set(Commit {
        pc,
        word: last.word,
        operand: value,
        retires,
        is_csr: is.csr,
        is_mret: is.mret,
        trap: Trap { is_raised: traps, ..trap },
        flags: deferred.flags | mux(retires & is.short_float, short_flags, 0),
        events: [fetched.misses, memory.misses, control.event],
    });
    rounding.set(state.rounding);
    interrupts.set(state.takes_interrupt);

    // What follows a change to the control registers or the code is fetched again.
    let is_fence_i = is.fence & funct3.bit(0);
    let refetches = is.csr & state.is_written | is.mret | is.wfi | is_fence_i;
    invalidates.set(starts | retires & is_fence_i);
    flushes.set(!is_running | traps | retires & refetches);
    let resumed = resume_at(settings, *is_running, state, trap.is_raised, *committing);
    jump.set(Jump {
        is_taken: mux(is_running, flushes | acts & branch.is_taken, starts),
        target: mux(flushes, resumed, branch.target),
    });

    let results = [
        (is.load, memory.value),
        (is.multiply, product),
        (is.divide, quotient),
        (is.csr, state.value),
        (is.short_float, short_result),
    ];
    let result = results.into_iter().fold(value, |other, (is, result)| mux(is, result, other));
    let committed =
        Write { register: mux(retires & writes_now, last.destination, 0), value: result };
    let early = Write {
        register: mux(has_executing, executing.instruction.destination, 0),
        value: executed.operands[0],
    };
    let stored = registers(instruction.sources, committed, deferred.write);
    operands.set([0, 1, 2].map(|index| early.forward(instruction.sources[index], stored[index])));

    let has_hazard = hazard(instruction, *has_executing, executing.instruction, deferred);
    issues.set(fetched.is_valid & advances & !has_hazard & !jump.is_taken);
    when(advances, || {
        has_executing.set(issues);
        has_committing.set(proceeds);
    });
    when(issues, || executing.set(decoded));
    when(proceeds, || committing.set(executed));

    let is_asleep = Reg::with_reset(bit());
    is_asleep.set(sleeps);
    let bus = join_halves(data_bus.write, share_reads([instruction_port, data_bus.read]));
    Core { bus, is_asleep: *is_asleep }
}

/// The word in the decode stage.
#[derive(Bundle, Clone, Copy)]
struct Fetched {
    is_valid: Signal,
    pc: Signal,
    word: Signal,
    fails: Signal,
    misses: Signal,
}

/// Goes on to the next word when one `is_taken`, or follows `jump`.
#[module]
fn fetch(
    settings: Settings,
    is_running: Signal,
    jump: Jump,
    is_taken: Signal,
    invalidates: Signal,
) -> (Fetched, ReadPort) {
    let pc = Reg::new(unsigned(32));
    let (looks_up, next_address) =
        (jump.is_taken | is_taken, mux(jump.is_taken, jump.target, pc + 4));
    when(looks_up, || pc.set(next_address));
    let is_code = holds(settings.cached, *pc);
    let request = Request {
        looks_up,
        next_address,
        reads: is_running & is_code,
        bypasses: bit(),
        size: unsigned(3),
        store: None,
        may_fill: true.into(),
        invalidates,
    };
    let (answer, port) = cache(settings.instruction_cache, request);
    let fetched = Fetched {
        is_valid: is_running & (answer.has_data | !is_code),
        pc: *pc,
        word: mux(pc.bit(2), answer.data.high(32), answer.data.low(32)),
        fails: answer.fails | !is_code,
        misses: answer.misses,
    };
    (fetched, port)
}

/// Whether `instruction` needs a result or a unit that is not yet there.
#[hardware]
fn hazard(
    instruction: Instruction,
    has_executing: Signal,
    executing: Instruction,
    deferred: Deferred,
) -> Signal {
    let is_pending = |register: Signal| {
        let is_marked = (deferred.pending >> register.low(5)).bit(0);
        register.msb() & is_marked & register.ne(deferred.write.register)
    };
    let is_made =
        |register: Signal| has_executing & register.any() & register.eq(executing.destination);
    let [a, b, c] = instruction
        .sources
        .map(|source| is_pending(source) | is_made(source) & executing.is_late());
    // Write after write: an older result must not overwrite this one.
    let destination = instruction.destination;
    let is_overtaking = is_pending(destination) | is_made(destination) & executing.is_deferred();
    let is_dividing = deferred.is_dividing | has_executing & executing.is.float_divide;
    a | b | c | is_overtaking | instruction.is.float_divide & is_dividing
}

/// What takes one cycle: the ALU, addresses and branches.
#[module]
fn execute(slot: InFlight) -> (InFlight, Jump) {
    let InFlight { pc, instruction, trap, operands: [a, b, c] } = slot;
    let is = instruction.is;
    let sum = mux(instruction.adds_to_pc, pc, a) + instruction.immediate;
    let (computed, branches) = alu(instruction, a, b);
    let signed_copy = inject_sign(instruction.funct3(), a, b);
    let value =
        mux(is.alu, computed, mux(is.jump, pc + 4, mux(is.sign_injection, signed_copy, sum)));

    let jump = Jump { is_taken: is.jump | is.branch & branches, target: sum & !1u32 };
    let trap = trap.or(jump.is_taken & sum.bit(1), Cause::MisalignedJump, jump.target);
    (InFlight { trap, operands: [value, b, c], ..slot }, jump)
}

/// Where the program goes on when the commit stage empties the pipeline.
#[hardware]
fn resume_at(
    settings: Settings,
    is_running: Signal,
    state: Csrs,
    traps: Signal,
    last: InFlight,
) -> Signal {
    let next = mux(last.instruction.is.mret, state.return_address, last.pc + 4);
    mux(is_running, mux(traps, state.trap_vector, next), settings.boot)
}
