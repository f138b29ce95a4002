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
mod links;
mod product;
mod streams;
mod surface;
mod update;
mod volume;

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{
    Axi4, Command, ReadPort, RegisterFile, WriteWord, join_halves, read_master, share_reads,
    write_master,
};
use cyclane_ip::job::{self, JobControl};
use cyclane_ip::{Float, StreamExt, float};

use self::control::{Sequencer, control};
use self::streams::{BURSTS, optional, records, word_of};
use super::layout::{Cell, Face, Node};
use super::map::rules;
use super::{Error, Settings, registers as reg};

/// One board, which can take any place among those of the settings.
pub fn board_netlist(top: &str, settings: &Settings) -> Result<Netlist, Error> {
    settings.check()?;
    let floats = float::Settings { flush_to_zero: settings.flush_to_zero, ..Default::default() };
    Ok(job::top(top, reg::MAP, |file| floats.run(|| board(settings, file)))?)
}

#[hardware]
fn board(settings: &Settings, file: &RegisterFile) {
    let job = JobControl::new(file, &rules());
    job.require(reg::INNER_ELEMENTS, file.get(reg::INNER_ELEMENTS).le(file.get(reg::ELEMENTS)));

    // Only the links outlast a job.
    let board = Domain::current();
    job.core.run(|| {
        let control = control(file);
        let [to_halo, to_kernels] = control.launches.fork();
        let halo = halo::exchange(settings, file, &control, to_halo, |fabric, packets| {
            board.run(|| links::through_links(fabric, file, &job, packets))
        });
        let ports = kernels(settings, file, &control, halo.has_arrived, to_kernels);
        control.may_end.set(ports.is_written & halo.is_finished);
        job.progress_when(ports.updates_node);
        job.finish_when(control.is_finished);

        let tables = share_reads([control.port].into_iter().chain(ports.tables).chain(halo.reads));
        board.run(|| {
            output("m_axi_0", job.fence(ports.nodes));
            match halo.writes {
                Some(writes) => output("m_axi_1", job.fence(join_halves(writes, tables))),
                None => output("m_axi_1", job.fence(tables)),
            }
            for (lane, port) in ports.gathers.into_iter().enumerate() {
                output(&format!("m_axi_{}", lane + 2), job.fence(port));
            }
        });
    });
    file.set(reg::ORDER, settings.element.order());
    file.set(reg::PORTS, settings.exchange.ports());
    file.set(reg::BOARDS, settings.exchange.boards());
}

struct KernelPorts {
    nodes: Axi4,
    tables: [ReadPort; 2],
    gathers: Vec<ReadPort>,
    updates_node: Signal,
    /// Whether all the nodes of the stage are in memory.
    is_written: Signal,
}

/// Runs the three kernels over all elements, once for each of `launches`.
#[hardware]
fn kernels(
    settings: &Settings,
    file: &RegisterFile,
    control: &Sequencer,
    has_halo: Signal,
    launches: Stream<()>,
) -> KernelPorts {
    let (nodes, lanes) = (settings.element.nodes(), settings.face_lanes);
    // The nodes by which one path from the reader to the update may lead another.
    let slack = (surface::BANKS + 2) * nodes + 192;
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
    let volume = volume::volume(settings, amplitudes, cells, fields(for_volume, volume_on));

    let face_words = mux(surface_on, elements * 2, 0);
    let (face_port, words) =
        read_master(BURSTS, run(launch_faces, file.get(reg::FACES), face_words));
    let faces = records::<Face<Float>>(words, lanes);
    // The inner elements come first, and are worked on while the halo is under way.
    let taken = Reg::with_reset(unsigned(32));
    let is_inner = taken.lt(file.get(reg::INNER_ELEMENTS).widen(32) * 4);
    let faces = faces.gate(is_inner | has_halo);
    when(control.ends_stage, || taken.set(0)).else_when(faces.fire(), || taken.set(taken + lanes));
    let (gathers, surface) = surface::surface(
        settings,
        control.source,
        faces.register(),
        fields(for_surface, surface_on),
    );

    let terms =
        optional(volume_on, volume.fifo(slack)).zip(optional(surface_on, surface.fifo(2 * nodes)));
    let compliances = media.map(|cell| cell.compliance).fifo(128);
    let updated =
        update::update(settings.element, control.stage, compliances, for_update.fifo(slack), terms);

    let words = updated.map(|node| WriteWord::whole(word_of(node)));
    let (write, written) =
        write_master(BURSTS, run(launch_writes, control.target, elements * nodes), words);
    written.ready.set(control.ends_stage);
    let (nodes, tables) = (Axi4 { write, read }, [cell_port, face_port]);
    KernelPorts { nodes, tables, gathers, updates_node: updated.fire(), is_written: written.valid }
}
