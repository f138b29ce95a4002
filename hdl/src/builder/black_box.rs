//! Vendor primitives, with models.

use std::panic::Location;

use super::context::with;
use super::domain::Domain;
use crate::error::Error;
use crate::netlist::{Bits, Module, Netlist, Primitive};
use crate::verilog::{is_identifier, literal, quoted};

/// A module that the vendor's tools supply. The export instantiates it, and the simulator runs a model.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let flip_flop = BlackBox::new("FDRE").clock("C").parameter("INIT", Bits::ones(1)).model(|| {
///     let (enable, clear, next) = (input("CE", bit()), input("R", bit()), input("D", bit()));
///     let state = Reg::new(Signal::from(true));
///     when(clear, || state.set(false)).else_when(enable, || state.set(next));
///     output("Q", state);
/// })?;
/// let netlist = Netlist::build("top", || {
///     let flip_flop = flip_flop.instantiate("u_flag");
///     flip_flop.input("CE").set(true);
///     flip_flop.input("R").set(false);
///     flip_flop.input("D").set(input("x", bit()));
///     output("y", flip_flop.output("Q"));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains(".INIT(1'b1)"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a black box needs a `model`"]
pub struct BlackBox {
    name: String,
    clocks: Vec<String>,
    parameters: Vec<(String, Parameter)>,
}

/// The value of a [`BlackBox`]'s parameter: an `i32`, an `f64`, a `&str` or some [`Bits`].
#[derive(Clone, Debug)]
pub struct Parameter(Option<String>);

impl From<i32> for Parameter {
    fn from(value: i32) -> Self {
        Self(Some(value.to_string()))
    }
}

impl From<f64> for Parameter {
    fn from(value: f64) -> Self {
        Self(value.is_finite().then(|| format!("{value:?}")))
    }
}

impl From<&str> for Parameter {
    fn from(text: &str) -> Self {
        Self(Some(quoted(text)))
    }
}

impl From<Bits> for Parameter {
    fn from(value: Bits) -> Self {
        Self(Some(literal(&value, false)))
    }
}

impl BlackBox {
    /// The primitive, or other outside module, that Verilog calls `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), clocks: Vec::new(), parameters: Vec::new() }
    }

    /// Adds a clock input. The model starts in the domain of the first, and reaches the others by
    /// [`Domain::new`].
    pub fn clock(mut self, pin: &str) -> Self {
        self.clocks.push(pin.to_owned());
        self
    }

    /// Sets a parameter. The model is not told: it takes the same value from the Rust around it.
    pub fn parameter(mut self, name: &str, value: impl Into<Parameter>) -> Self {
        self.parameters.retain(|(other, _)| other != name);
        self.parameters.push((name.to_owned(), value.into()));
        self
    }

    /// The box as a design to [instantiate](Netlist::instantiate). `describe` makes the primitive's
    /// other pins with [`input`](crate::input) and [`output`](crate::output), and the logic that
    /// stands for it in a simulation.
    ///
    /// # Errors
    ///
    /// Those of [`Netlist::build`], a name that is not a plain identifier, a number that is not finite,
    /// a clock that was not declared, or a bidirectional pin or a forwarded clock.
    #[track_caller]
    pub fn model(self, describe: impl FnOnce()) -> Result<Netlist, Error> {
        let mut netlist = Netlist::build(&format!("{}_box", self.name), || {
            let domains: Vec<Domain> = self.clocks.iter().map(|pin| Domain::new(pin)).collect();
            let clocks = domains.iter().map(|domain| domain.edge.clock);
            with(|context, _| context.scope().kept_clocks.extend(clocks));
            domains.first().copied().unwrap_or(Domain::current()).without_reset().run(describe);
        })?;
        let top = netlist.modules.last_mut().expect("a netlist has a top");
        let site = Location::caller();
        top.primitive = Some(self.primitive(top).map_err(|message| Error::new(site, message))?);
        netlist.verify().map(|()| netlist)
    }

    fn primitive(&self, model: &Module) -> Result<Primitive, String> {
        let name = &self.name;
        let pins = model.inputs.iter().chain(&model.outputs).map(|port| &port.name);
        let settings = self.parameters.iter().map(|(name, _)| name);
        let mut names = pins.chain(&model.clocks).chain(settings).chain([name]);
        if let Some(odd) = names.find(|name| !is_identifier(name)) {
            return Err(format!(
                "a black box's names must be plain identifiers, which {odd:?} is not"
            ));
        }
        if let Some(clock) = model.clocks.iter().find(|clock| !self.clocks.contains(clock)) {
            return Err(format!(
                "the model of `{name}` uses the clock `{clock}`; name its pin with `clock`"
            ));
        }
        if model.has_pads() {
            return Err(format!(
                "`{name}` has a bidirectional pin or a clock output, which no black box may have"
            ));
        }
        let literal = |(setting, value): &(String, Parameter)| match &value.0 {
            Some(literal) => Ok((setting.clone(), literal.clone())),
            None => Err(format!("the parameter `{setting}` of `{name}` is not finite")),
        };
        let parameters = self.parameters.iter().map(literal).collect::<Result<_, _>>()?;
        Ok(Primitive { name: name.clone(), parameters, inverts: vec![false; model.clocks.len()] })
    }
}
