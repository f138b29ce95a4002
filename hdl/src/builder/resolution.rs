//! The logic that stands for several drivers of one net, and the check that they never fight.

use std::collections::BTreeSet;
use std::ops::Range;

use super::choice::mux;
use super::constant::{bit, constant, unsigned};
use super::context::with_site;
use super::scope::Driver;
use super::signal::Signal;
use super::slicing::concatenate;
use crate::error::Site;
use crate::netlist::{Bits, Check, CheckKind};

/// What some drivers give together. Where `enable` is 0, `value` means nothing.
#[derive(Clone, Copy)]
pub(super) struct Drive {
    pub value: Signal,
    /// One bit for all, or one for each.
    pub enable: Signal,
}

impl Drive {
    /// What the net shows, where each bit that nothing drives has its pull, or else is zero.
    pub fn level(self, pulls: &[Option<bool>]) -> Signal {
        self.over(constant(Bits::from_fn(pulls.len(), |bit| pulls[bit] == Some(true))))
    }

    /// The enable of each bit.
    pub fn mask(self) -> Signal {
        self.enable.repeat(self.value.width() / self.enable.width())
    }

    /// Its value where it drives, and elsewhere `other`.
    fn over(self, other: Signal) -> Signal {
        match self.enable.width() {
            1 => mux(self.enable, self.value, other),
            _ => self.value & self.enable | other & !self.enable,
        }
    }

    /// Both together, and whether they fight.
    fn and(self, other: Self) -> (Self, Signal) {
        let are_whole = self.enable.width() == 1 && other.enable.width() == 1;
        let [own, its] =
            [self, other].map(|drive| if are_whole { drive.enable } else { drive.mask() });
        let differ = if are_whole { self.value.ne(other.value) } else { self.value ^ other.value };
        (Self { value: self.over(other.value), enable: own | its }, (own & its & differ).any())
    }
}

impl Driver {
    fn bits(&self) -> Range<usize> {
        self.low..self.low + self.value.width()
    }

    fn part(&self, bits: &Range<usize>) -> Drive {
        let own = bits.start - self.low..bits.end - self.low;
        let enable =
            if self.enable.width() == 1 { self.enable } else { self.enable.bits(own.clone()) };
        Drive { value: self.value.bits(own), enable }
    }
}

/// What a report calls a net, given the selection of the bits at fault unless those are all.
type NetName<'a> = &'a dyn Fn(&str) -> String;

/// What `drivers` give a net of `width` bits. With a `name` for the net, the simulator checks that they do not fight.
pub(super) fn resolve(
    width: usize,
    drivers: &[Driver],
    name: Option<(NetName<'_>, Site)>,
) -> Drive {
    // The net falls into segments, within each of which all bits have the same drivers.
    let ends = drivers.iter().flat_map(|driver| [driver.bits().start, driver.bits().end]);
    let ends = Vec::from_iter(BTreeSet::from_iter(ends.chain([0, width])));
    let mut segments = Vec::from_iter(ends.windows(2).map(|pair| (pair[0]..pair[1], Vec::new())));
    for driver in drivers {
        let place = |end: usize| ends.partition_point(|&own| own < end);
        let covered = &mut segments[place(driver.bits().start)..place(driver.bits().end)];
        covered.iter_mut().for_each(|(_, own)| own.push(driver));
    }

    let mut drives = Vec::new();
    for (bits, drivers) in segments {
        let parts = Vec::from_iter(drivers.iter().map(|driver| driver.part(&bits)));
        let mut fight = None;
        let both = |earlier: Drive, later: Drive| {
            let (drive, fights) = later.and(earlier);
            fight = Some(fight.map_or(fights, |others| others | fights));
            drive
        };
        let floating = Drive { value: unsigned(bits.len()), enable: bit() };
        drives.push(parts.iter().copied().reduce(both).unwrap_or(floating));
        if let Some((fight, (name, site))) = fight.zip(name) {
            let selection = match bits.len() {
                all if all == width => String::new(),
                1 => format!("[{}]", bits.start),
                _ => format!("[{}:{}]", bits.end - 1, bits.start),
            };
            add_check(&name(&selection), !fight, drivers.into_iter().zip(parts), site);
        }
    }
    if let [drive] = drives[..] {
        return drive;
    }
    let joined = |part: fn(&Drive) -> Signal| concatenate(drives.iter().rev().map(part).collect());
    Drive { value: joined(|drive| drive.value), enable: joined(|drive| drive.mask()) }
}

fn add_check<'a>(
    net: &str,
    agree: Signal,
    drivers: impl Iterator<Item = (&'a Driver, Drive)>,
    location: Site,
) {
    with_site(location, |context, site| {
        let (mut shown, check) = (Vec::new(), context.module().checks.len());
        for (Driver { name, instance, .. }, drive) in drivers {
            let place = instance.map(|instance| (check, shown.len(), instance));
            context.scope().driving_instances.extend(place);
            shown.push((name.clone(), context.node(drive.value, site)));
            shown.push(("enable".to_owned(), context.node(drive.enable, site)));
        }
        let (kind, message) = (CheckKind::Contention, format!("drivers fight over {net}"));
        let (edges, condition) = (Vec::new(), context.node(agree, site));
        let check = Check {
            text: Vec::new(),
            kind,
            message,
            location,
            edges,
            enable: None,
            condition,
            shown,
        };
        context.module().checks.push(check);
    });
}
