//! A board of the accelerator.
//!
//! ```text
//!           ┌─ cells ─┬───────────────────────┐
//! m_axi_1 ──┤         └─► volume ──┐          ▼
//!           └─ faces ───► surface ─┴──────► update ─► nodes ─ m_axi_0
//! m_axi_2, 3 ─ gather ────┘  ▲                ▲
//! m_axi_0 ─ nodes ─► both kernels ────────────┘
//! ```
//!
//! A stage streams every element through this once, from one array of slots into the other.

mod control;
mod gather;
mod halo;
mod product;
mod streams;
mod surface;
mod update;
mod volume;

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{
    Axi4, Axi4Lite, Bursts, Command, ReadPort, RegisterFile, Widths, WritePort, WriteWord,
    join_halves, read_master, register_file, share_reads, write_master,
};
use cyclane_ip::{Float, Format, StreamExt, float};

use self::control::{Control, control};
use self::streams::{optional, records, word_of};
use super::layout::{Cell, Face, Node, WORD_BYTES};
use super::{Element, Error, Settings, registers as reg};

/// H and E.
type Fields = [[Float; 3]; 2];

const FORMAT: Format = Format::F32;
const BURSTS: Bursts = Bursts::new(Widths { data: 8 * WORD_BYTES, address: 64, id: 1 });

/// What is being built.
#[derive(Clone, Copy)]
struct Build<'a> {
    settings: &'a Settings,
    element: &'a Element,
}

impl Build<'_> {
    /// The nodes by which one path from the reader to the update may lead another.
    fn slack(self) -> usize {
        (surface::BANKS + 2) * self.element.nodes() + 192
    }
}

/// One board, which can take any place among those of the settings.
pub fn board_netlist(top: &str, settings: &Settings) -> Result<Netlist, Error> {
    let build = Build { settings, element: &settings.check()? };
    let floats = float::Settings { flush_to_zero: settings.flush_to_zero, ..Default::default() };
    let clock = || Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow);
    Ok(Netlist::build(top, || clock().run(|| floats.run(|| board(build))))?)
}

#[hardware]
fn board(build: Build<'_>) {
    let file = register_file(reg::MAP, input("s_axi_control", Axi4Lite::of(12)));
    let control = control(&file);
    let [to_halo, to_kernels] = control.launches.fork();
    let halo = halo::exchange(build, &file, &control, to_halo);
    let ports = kernels(build, &file, &control, halo.has_arrived, to_kernels);
    control.may_end.set(halo.is_finished);

    let tables = share_reads([control.port].into_iter().chain(ports.tables).chain(halo.reads));
    let read_fails = |port: &ReadPort| port.r.fire() & port.r.data.resp.msb();
    let write_fails = |port: &WritePort| port.b.fire() & port.b.data.resp.msb();
    let reads = [&ports.nodes.read, &tables].into_iter().chain(&ports.gathers).map(read_fails);
    let writes = [&ports.nodes.write].into_iter().chain(&halo.writes).map(write_fails);
    control.meets_error.set(cat(reads.chain(writes)).any());

    output("m_axi_0", ports.nodes);
    match halo.writes {
        Some(writes) => output("m_axi_1", join_halves(writes, tables)),
        None => output("m_axi_1", tables),
    }
    for (lane, port) in ports.gathers.into_iter().enumerate() {
        output(&format!("m_axi_{}", lane + 2), port);
    }
    output("irq", file.interrupt);
    file.set(reg::ORDER, build.settings.order);
    file.set(reg::PORTS, build.settings.exchange.fabric().map_or(0, |fabric| fabric.ports));
    file.set(reg::BOARDS, build.settings.exchange.boards());
}

struct Ports {
    nodes: Axi4,
    tables: [ReadPort; 2],
    gathers: Vec<ReadPort>,
}

/// Runs the three kernels over all elements, once for each of `launches`.
#[hardware]
fn kernels(
    build: Build<'_>,
    file: &RegisterFile,
    control: &Control,
    has_halo: Signal,
    launches: Stream<()>,
) -> Ports {
    let (nodes, lanes) = (build.element.nodes(), build.settings.face_lanes);
    let [volume_on, surface_on] = [reg::VOLUME_ON, reg::SURFACE_ON].map(|field| file.get(field));
    let elements = file.get(reg::ELEMENTS).widen(32);
    let [launch_reads, launch_cells, launch_faces, launch_writes] = launches.fork();
    let run = |launch: Stream<()>, address, beats| launch.map(|()| Command { address, beats });

    let (read, words) = read_master(BURSTS, run(launch_reads, control.source, elements * nodes));
    let [for_volume, for_surface, for_update] =
        records::<Node<Float>>(words, 1).map(|all| all[0]).fork();
    let fields =
        |nodes: Stream<Node<Float>>, is_on| nodes.filter(|_| is_on).map(|node| node.fields);

    let (cell_port, words) =
        read_master(BURSTS, run(launch_cells, file.get(reg::CELLS), elements * 2));
    let [cells, media] = records::<Cell<Float>>(words, 1).map(|all| all[0]).fork();
    let (cells, amplitudes) = (cells.filter(|_| volume_on).fifo(16), control.stage.amplitudes);
    let volume = volume::volume(build, amplitudes, cells, fields(for_volume, volume_on));

    let face_words = mux(surface_on, elements * 2, 0);
    let (face_port, words) =
        read_master(BURSTS, run(launch_faces, file.get(reg::FACES), face_words));
    let faces = records::<Face<Float>>(words, lanes);
    // The inner elements come first, and are worked on while the halo is under way.
    let taken = Reg::with_reset(unsigned(32));
    let is_inner = taken.lt(file.get(reg::INNER_ELEMENTS).widen(32) * 4);
    let faces = faces.gate(is_inner | has_halo);
    when(control.ends_stage, || taken.set(0)).else_when(faces.fire(), || taken.set(taken + lanes));
    let (gathers, surface) =
        surface::surface(build, control.source, faces.register(), fields(for_surface, surface_on));

    let terms = optional(volume_on, volume.fifo(build.slack()))
        .zip(optional(surface_on, surface.fifo(2 * nodes)));
    let compliances = media.map(|cell| cell.compliance).fifo(128);
    let updated =
        update::update(build, control.stage, compliances, for_update.fifo(build.slack()), terms);
    control.updates_node.set(updated.fire());

    let words = updated.map(|node| WriteWord::whole(word_of(node)));
    let (write, written) =
        write_master(BURSTS, run(launch_writes, control.target, elements * nodes), words);
    control.is_written.set(written.valid);
    written.ready.set(control.ends_stage);
    Ports { nodes: Axi4 { write, read }, tables: [cell_port, face_port], gathers }
}
