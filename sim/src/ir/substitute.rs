//! Substitution: a value as it would be if some others had other values.

use rustc_hash::FxHashMap;

use crate::ir::{Ir, Value};

/// The replacements, and all that has been worked out under them. The old nodes stay as they are.
#[derive(Default)]
pub(crate) struct Substitution(FxHashMap<Value, Value>);

impl FromIterator<(Value, Value)> for Substitution {
    fn from_iter<I: IntoIterator<Item = (Value, Value)>>(replacements: I) -> Self {
        Self(replacements.into_iter().collect())
    }
}

impl Substitution {
    /// `root` under the replacements, which do not apply to one another.
    pub fn apply(&mut self, ir: &mut Ir, root: Value) -> Value {
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            if self.0.contains_key(&value) {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            pending.extend(ir[value].op.operands().filter(|a| !self.0.contains_key(a)));
            if pending.len() == waiting {
                let op = ir[value].op.clone().map(|operand| self.0[&operand]);
                let new = if op == ir[value].op { value } else { ir.build(op, ir[value].width) };
                self.0.insert(value, new);
            }
        }
        self.0[&root]
    }
}
