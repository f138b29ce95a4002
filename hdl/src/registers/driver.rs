//! A host's access to the fields of a map.

use super::{Access, Field, RegisterMap};
use crate::{Bus, BusError};

/// The driver of a [`RegisterMap`]: it reads and writes fields by name, over any [`Bus`].
///
/// A write leaves the other fields of its register as they are.
#[derive(Debug)]
pub struct Registers<B> {
    /// The bus, for the board's memory and interrupt.
    pub bus: B,
    map: RegisterMap,
    base: u64,
}

impl<B: Bus> Registers<B> {
    /// The driver of a `map` that starts at address 0 of `bus`.
    pub fn new(map: RegisterMap, bus: B) -> Self {
        Self { bus, map, base: 0 }
    }

    /// Moves the map to the address `base`.
    #[must_use]
    pub fn at(self, base: u64) -> Self {
        Self { base, ..self }
    }

    /// The map that it drives.
    pub fn map(&self) -> RegisterMap {
        self.map
    }

    /// The value of `field`. A running counter of two registers is read without tearing.
    pub fn read(&mut self, field: Field) -> Result<u64, BusError> {
        self.check(field)?;
        if field.width <= 32 {
            return Ok(u64::from(self.load(field.offset)? >> field.shift) & field.largest());
        }
        let mut high = self.load(field.offset + 4)?;
        let mut low = self.load(field.offset)?;
        if field.access == Access::Status {
            let later = self.load(field.offset + 4)?;
            if later != high {
                (high, low) = (later, self.load(field.offset)?);
            }
        }
        Ok((u64::from(high) << 32 | u64::from(low)) & field.largest())
    }

    /// Whether `field` is not zero.
    pub fn is_set(&mut self, field: Field) -> Result<bool, BusError> {
        Ok(self.read(field)? != 0)
    }

    /// Gives a setting a value.
    pub fn write(&mut self, setting: Field, value: u64) -> Result<(), BusError> {
        self.store(setting, Access::Setting, "is no setting, and cannot be written", value)
    }

    /// Gives the hardware the pulse of `command`.
    pub fn trigger(&mut self, command: Field) -> Result<(), BusError> {
        self.store(command, Access::Command, "is no command, and cannot be triggered", 1)
    }

    /// Clears `event`.
    pub fn clear(&mut self, event: Field) -> Result<(), BusError> {
        self.store(event, Access::Event, "is no event, and cannot be cleared", 1)
    }

    /// Waits for the first of `events`, for at most `cycles`, and clears and returns it.
    ///
    /// It enables the interrupt for these events and for no others.
    pub fn wait(&mut self, events: &[Field], cycles: u64) -> Result<Option<Field>, BusError> {
        for &event in events {
            self.require(event, Access::Event, "is no event, and cannot be waited for")?;
        }
        for event in self.map.fields.iter().filter(|field| field.access == Access::Event) {
            self.write(event.enable(), events.contains(event).into())?;
        }
        self.bus.wait_for_interrupt(cycles)?;
        for &event in events {
            if self.is_set(event)? {
                return self.clear(event).map(|()| Some(event));
            }
        }
        Ok(None)
    }

    fn store(
        &mut self,
        field: Field,
        access: Access,
        fault: &'static str,
        value: u64,
    ) -> Result<(), BusError> {
        self.require(field, access, fault)?;
        if value > field.largest() {
            return Err(BusError::DoesNotFit {
                field: field.to_string(),
                width: field.width,
                value,
            });
        }
        for place in (0..field.stride()).step_by(4) {
            let offset = field.offset + place;
            let settings = self.map.declared().filter(|other| other.access == Access::Setting);
            let kept = settings.fold(0, |mask, other| mask | other.mask_at(offset));
            let kept = kept & !field.mask_at(offset);
            let others = if kept == 0 { 0 } else { self.load(offset)? & kept };
            let own = (value << field.shift >> (8 * place)) as u32;
            self.bus.write_register(self.address(offset), others | own)?;
        }
        Ok(())
    }

    fn load(&mut self, offset: usize) -> Result<u32, BusError> {
        self.bus.read_register(self.address(offset))
    }

    fn address(&self, offset: usize) -> u64 {
        self.base.wrapping_add(offset as u64)
    }

    fn require(&self, field: Field, access: Access, fault: &'static str) -> Result<(), BusError> {
        self.check(field)?;
        if field.access == access { Ok(()) } else { Err(misuse(field, fault)) }
    }

    fn check(&self, field: Field) -> Result<(), BusError> {
        if !self.map.declared().any(|own| own.contains(field)) {
            Err(misuse(field, "belongs to another register map"))
        } else if field.count > 1 {
            Err(misuse(field, "is an array; choose an element with `at`"))
        } else {
            Ok(())
        }
    }
}

fn misuse(field: Field, fault: &'static str) -> BusError {
    BusError::Field { field: field.to_string(), fault }
}
