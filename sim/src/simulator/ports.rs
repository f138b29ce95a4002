//! Typed handles to signals, and reading and driving through them.

use std::marker::PhantomData;
use std::ops::Range;

use cyclane_hdl::netlist::Port;
use cyclane_hdl::{Meaning, Shape};

use crate::ir::mask;
use crate::runtime::machine::Event;
use crate::runtime::pins::{PinIndex, Span};
use crate::schedule::host::InputLimb;
use crate::{Error, PortValue, Simulator};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty)? })*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(bound = ""))]
        pub struct $name<T> {
            pub(crate) span: Span,
            $($(#[$about])* pub(crate) $field: $type,)?
            #[cfg_attr(feature = "serde", serde(skip))]
            pub(crate) value: PhantomData<fn(T) -> T>,
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}
    )*};
}

handles! {
    /// An input of the top, or a bundle of them, for any simulator of the same netlist.
    Input {}
    /// An output of the top, or a bundle of them, for any simulator of the same netlist; or inner
    /// signals, for the simulator that [found](Simulator::probe) them.
    Output {
        /// For inner signals, the index of their probe.
        probe: Option<u32>
    }
}

/// Writes that wait for an edge.
pub(crate) struct Deferred {
    /// The limbs of the inputs that have one.
    limbs: Vec<usize>,
    /// For each limb of the inputs, its writer and its value.
    writes: Vec<Option<(usize, u64)>>,
}

impl Deferred {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.limbs.is_empty()
    }

    pub fn new(limbs: usize) -> Self {
        Self { limbs: Vec::new(), writes: vec![None; limbs] }
    }
}

/// Whether `T` stands for these named `signals` of `module`.
pub(crate) fn check_type<'a, T: PortValue>(
    signals: impl Iterator<Item = (&'a str, Shape, Meaning)>,
) -> Result<(), Error> {
    let (names, shapes, meanings): (Vec<&str>, Vec<Shape>, Vec<Meaning>) = signals.collect();
    if T::count(names.len()) != names.len() || !T::fits(&shapes, &meanings) {
        return Err(Error::wrong_type::<T>(names, &shapes, &meanings));
    }
    Ok(())
}

impl Simulator {
    /// Finds the input `name`, or the inputs `name_*` of a bundle.
    pub fn input<T: PortValue>(&self, name: &str) -> Result<Input<T>, Error> {
        let span =
            self.find_ports::<T>("input", &self.netlist().top().inputs, &self.inputs, name)?;
        Ok(Input { span, value: PhantomData })
    }

    /// Finds the output `name`, or the outputs `name_*` of a bundle.
    pub fn output<T: PortValue>(&self, name: &str) -> Result<Output<T>, Error> {
        let ports = &self.netlist().top().outputs;
        let span = self.find_ports::<T>("output", ports, &self.outputs, name)?;
        Ok(Output { span, probe: None, value: PhantomData })
    }

    fn find_ports<T: PortValue>(
        &self,
        kind: &'static str,
        ports: &[Port],
        index: &PinIndex,
        name: &str,
    ) -> Result<Span, Error> {
        let top = self.netlist().top();
        let prefix =
            self.focus.map_or(String::new(), |copy| format!("{}_", top.instances[copy].name));
        let own_name = |&pin: &usize| &ports[pin].name[prefix.len()..];
        let found = match index.by_name.get(&format!("{prefix}{name}")) {
            Some(&pin) => vec![pin],
            None => index.starting_with(&format!("{prefix}{name}_")),
        };
        let (Some(&first), Some(&last)) = (found.first(), found.last()) else {
            let known = index.starting_with(&prefix);
            return Err(Error::not_found(kind, name, known.iter().map(own_name)));
        };
        let nodes = found.iter().map(|pin| (own_name(pin), &top[ports[*pin].node]));
        check_type::<T>(nodes.map(|(name, node)| (name, node.shape, node.meaning.clone())))?;
        if last - first + 1 != found.len() {
            return Err(Error::not_found(kind, name, found.iter().map(own_name)));
        }
        Ok(index.span(first..last + 1))
    }

    /// Drives an input from now on, with as many of the low bits of `value` as it has.
    #[inline]
    pub fn set<T: PortValue>(&mut self, input: Input<T>, value: T) {
        self.drive(input, &value);
    }

    /// As [`set`](Self::set), but a value that does not fit is an error, after which the input has
    /// its low bits.
    #[inline]
    pub fn try_set<T: PortValue>(&mut self, input: Input<T>, value: &T) -> Result<(), Error> {
        if self.drive(input, value) { Ok(()) } else { Err(self.does_not_fit(input.span)) }
    }

    #[inline]
    fn drive<T: PortValue>(&mut self, input: Input<T>, value: &T) -> bool {
        let fits = self.encode(input, value);
        self.drive_limbs(input.span.limbs(), |sim, index| sim.scratch[index]);
        fits
    }

    /// As [`set`](Self::set), with each 64 bits from `limb`. It needs no allocation at any width.
    #[inline]
    pub fn set_limbs<T>(&mut self, input: Input<T>, limb: impl Fn(usize) -> u64) {
        self.drive_limbs(input.span.limbs(), |_, index| limb(index));
    }

    /// Drives all inputs at once, from limbs in the order of [`input_limbs`](Self::input_limbs).
    #[inline]
    pub fn set_input_limbs(&mut self, limbs: &[u64]) {
        /// Most inputs stand still, so this many are compared at once.
        const CHUNK: usize = 4;
        let (chunks, rest) =
            limbs[..limbs.len().min(self.machine.inputs.len())].as_chunks::<CHUNK>();
        let mut resets = false;
        for (index, chunk) in chunks.iter().enumerate() {
            if *chunk != self.machine.inputs.as_chunks().0[index] {
                (CHUNK * index..)
                    .zip(chunk)
                    .for_each(|(limb, &value)| resets |= self.drive_limb(limb, value));
            }
        }
        for (limb, &value) in (CHUNK * chunks.len()..).zip(rest) {
            resets |= self.drive_limb(limb, value);
        }
        self.follow_inputs(resets);
    }

    /// Drives an input from just after the next edge, or from [`commit`](Self::commit) if that is sooner.
    ///
    /// # Errors
    ///
    /// `value` does not fit, or another `writer` has deferred another value for this input. So the
    /// outcome never depends on the order of writers.
    #[inline]
    pub fn defer<T: PortValue>(
        &mut self,
        input: Input<T>,
        value: &T,
        writer: usize,
    ) -> Result<(), Error> {
        if !self.encode(input, value) {
            return Err(self.does_not_fit(input.span));
        }
        for (index, limb) in input.span.limbs().enumerate() {
            let value = self.scratch[index] & self.machine.plan.host.inputs[limb].mask;
            match self.deferred.writes[limb].replace((writer, value)) {
                None => self.deferred.limbs.push(limb),
                Some((other, theirs)) if other != writer && theirs != value => {
                    return Err(Error::Conflict(self.name_of(input.span)));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Lets all [deferred](Self::defer) writes land together.
    #[inline]
    pub fn commit(&mut self) {
        let mut resets = false;
        while let Some(limb) = self.deferred.limbs.pop() {
            let (_, value) = self.deferred.writes[limb].take().expect("a listed limb has a write");
            resets |= self.drive_limb(limb, value);
        }
        self.follow_inputs(resets);
    }

    /// The present value of an output or a probe.
    #[inline]
    pub fn get<T: PortValue>(&mut self, output: Output<T>) -> T {
        if let Some(probe) = output.probe {
            let probe = &mut self.probes[probe as usize];
            return T::decode(&probe.shapes, probe.observer.read(&mut self.machine));
        }
        T::decode(
            &self.outputs.shapes[output.span.signals()],
            &self.machine.outputs()[output.span.limbs()],
        )
    }

    /// As [`get`](Self::get), 64 bits at a time from the least significant.
    #[inline]
    pub fn get_limbs<T>(&mut self, output: Output<T>) -> impl Iterator<Item = u64> {
        let limbs = match output.probe {
            Some(probe) => self.probes[probe as usize].observer.read(&mut self.machine),
            None => &self.machine.outputs()[output.span.limbs()],
        };
        limbs.iter().copied()
    }

    /// The bits of an output or a probe.
    pub fn width<T>(&self, output: Output<T>) -> usize {
        self.shapes(output).iter().map(|shape| shape.width).sum()
    }

    fn shapes<T>(&self, output: Output<T>) -> &[Shape] {
        match output.probe {
            Some(probe) => &self.probes[probe as usize].shapes,
            None => &self.outputs.shapes[output.span.signals()],
        }
    }

    /// The value that `output` would have now if `input` were at `level`. The design does not notice.
    pub fn get_if(&mut self, output: Output<bool>, input: Input<bool>, level: bool) -> bool {
        let limb = input.span.limbs().start;
        let present = self.machine.inputs[limb];
        self.machine.apply(&Event::Input(limb as u32, level.into()));
        let value = self.get(output);
        self.machine.apply(&Event::Input(limb as u32, present));
        value
    }

    /// Whether an output or a probe has exactly the bits of `value`: unlike with `==`, a NaN can
    /// match, and the two zeros differ.
    pub fn has<T: PortValue>(&mut self, output: Output<T>, value: &T) -> bool {
        let present: Vec<u64> = self.get_limbs(output).collect();
        let shapes = self.shapes(output);
        let mut limbs = vec![0; present.len()];
        let widths = shapes
            .iter()
            .flat_map(|shape| (0..shape.width).step_by(64).map(|low| shape.width - low));
        value.encode(shapes, &mut limbs)
            && widths.zip(limbs).map(|(width, limb)| limb & mask(width.min(64) as u32)).eq(present)
    }

    /// The present value of an input.
    #[inline]
    pub fn driven<T: PortValue>(&self, input: Input<T>) -> T {
        T::decode(
            &self.inputs.shapes[input.span.signals()],
            &self.machine.inputs[input.span.limbs()],
        )
    }

    /// The name of an input, or those of a bundle.
    pub fn input_name<T>(&self, input: Input<T>) -> String {
        self.name_of(input.span)
    }

    /// The limbs of all inputs, port after port in the netlist's order.
    pub fn input_limbs(&self) -> &[u64] {
        &self.machine.inputs
    }

    /// The limbs of all outputs, port after port in the netlist's order.
    #[inline]
    pub fn output_limbs(&mut self) -> &[u64] {
        self.machine.outputs()
    }

    /// Puts `value` into the scratch space, and returns whether it fits.
    #[inline]
    fn encode<T: PortValue>(&mut self, input: Input<T>, value: &T) -> bool {
        let limbs = &mut self.scratch[..input.span.limbs().len()];
        value.encode(&self.inputs.shapes[input.span.signals()], limbs)
    }

    #[inline]
    fn drive_limbs(&mut self, limbs: Range<usize>, value: impl Fn(&Self, usize) -> u64) {
        let mut resets = false;
        for (index, limb) in limbs.enumerate() {
            resets |= self.drive_limb(limb, value(self, index));
        }
        self.follow_inputs(resets);
    }

    /// Returns whether that may call for later rounds.
    #[inline(always)]
    fn drive_limb(&mut self, limb: usize, value: u64) -> bool {
        let InputLimb { mask, starts_rounds, .. } = self.machine.plan.host.inputs[limb];
        let changes = self.machine.inputs[limb] != value & mask;
        if changes {
            self.apply(Event::Input(limb as u32, value & mask));
        }
        changes && starts_rounds
    }

    #[inline]
    fn follow_inputs(&mut self, may_have_changed: bool) {
        if may_have_changed {
            self.apply(Event::LaterRounds);
            let cycle = self.cycles();
            self.monitor.iter_mut().for_each(|monitor| monitor.poll(&mut self.machine, cycle));
        }
    }

    #[cold]
    fn does_not_fit(&self, span: Span) -> Error {
        let shapes = self.inputs.shapes[span.signals()].iter().map(Shape::to_string);
        Error::DoesNotFit { name: self.name_of(span), shape: shapes.collect::<Vec<_>>().join(", ") }
    }

    fn name_of(&self, span: Span) -> String {
        let ports = self.netlist().top().inputs[span.signals()].iter();
        ports.map(|port| port.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}
