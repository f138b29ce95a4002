//! Traces each clock signal to the pin that it comes from, through any blocks on the way.

use std::collections::HashMap;

use cyclane_hdl::{Domain, refuse};
use rust_hdl_core::ast::VerilogOpUnary;

use super::body::{Body, Expr, Step};
use super::tree::{BlockTree, FieldId};

pub struct Clocks<'a> {
    design: &'a BlockTree,
    /// For each clock that is assigned, its source and whether it is inverted.
    sources: HashMap<FieldId, (FieldId, bool)>,
    pub pins: HashMap<FieldId, Domain>,
}

impl<'a> Clocks<'a> {
    pub fn new<'b>(design: &'a BlockTree, bodies: impl Iterator<Item = &'b Body>) -> Self {
        let mut clocks = Self { design, sources: HashMap::new(), pins: HashMap::new() };
        bodies.for_each(|body| clocks.collect(&body.steps, false));
        clocks
    }

    fn collect(&mut self, steps: &[Step], is_conditional: bool) {
        for step in steps {
            match step {
                Step::Assign { target, value, .. } if self.design.fields[*target].is_clock() => {
                    let Some(source) = self.source(value).filter(|_| !is_conditional) else {
                        refuse(format!(
                            "the clock {} is made or chosen by logic; pass on a clock pin, \
                             inverted if need be, and use an enable",
                            self.design.fields[*target]
                        ));
                    };
                    self.sources.insert(*target, source);
                }
                Step::Assign { .. } => {}
                Step::Choose(choice) => {
                    let branches = choice.arms.iter().map(|(_, steps)| steps);
                    branches.chain([&choice.otherwise]).for_each(|steps| self.collect(steps, true));
                }
            }
        }
    }

    fn source(&self, value: &Expr) -> Option<(FieldId, bool)> {
        match value {
            Expr::Read(id) if self.design.fields[*id].is_clock() => Some((*id, false)),
            Expr::Paren(inner) => self.source(inner),
            Expr::Unary(VerilogOpUnary::Not, inner) => {
                self.source(inner).map(|(id, inverted)| (id, !inverted))
            }
            _ => None,
        }
    }

    /// The edges at which `clock` rises.
    pub fn domain(&self, clock: FieldId) -> Domain {
        let field = &self.design.fields[clock];
        self.trace(clock).unwrap_or_else(|| {
            refuse(format!("the clock {field} comes from no clock pin of the top"))
        })
    }

    pub fn trace(&self, mut clock: FieldId) -> Option<Domain> {
        let mut is_inverted = false;
        // Any longer chain has a cycle.
        for _ in 0..=self.sources.len() {
            if let Some(&pin) = self.pins.get(&clock) {
                return Some(if is_inverted { pin.falling() } else { pin });
            }
            let &(source, inverts) = self.sources.get(&clock)?;
            (clock, is_inverted) = (source, is_inverted != inverts);
        }
        None
    }
}
