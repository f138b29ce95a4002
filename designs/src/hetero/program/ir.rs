//! What is read from a program's LLVM IR, and changed in it.

use std::collections::BTreeMap;

use super::signature::{Parameter, ParameterKind, Signature};
use crate::hetero::map::MAX_ARGUMENTS;
use crate::hetero::{Error, Scalar};

const BARRIER: &str = "_Z7barrierj";

/// The kernels that `text` defines.
pub(super) fn signatures(text: &str) -> Result<Vec<Signature>, Error> {
    let nodes: BTreeMap<&str, &str> =
        text.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{")).collect();
    let mut graph = CallGraph::of(text);
    let signature = |line: &str| {
        let name = symbol(line).unwrap_or_default();
        let list = |key: &str| -> Vec<&str> {
            let node = line.split(' ').skip_while(|&word| word != key).nth(1);
            let items =
                node.and_then(|node| nodes.get(node)).into_iter().flat_map(|list| list.split(", "));
            items.map(|item| item.trim_start_matches("i32 ").trim_matches(['!', '"'])).collect()
        };
        let [spaces, types, qualifiers, names] = ["addr_space", "base_type", "type_qual", "name"]
            .map(|key| list(&format!("!kernel_arg_{key}")));
        let parameters = (spaces.iter().zip(types).zip(qualifiers).zip(names))
            .filter(|(((space, _), _), _)| !space.is_empty())
            .map(|(((space, ty), qualifiers), name)| parameter(name, space, ty, qualifiers))
            .collect::<Result<Vec<_>, _>>()?;
        if parameters.len() > MAX_ARGUMENTS {
            let what = format!("a kernel of over {MAX_ARGUMENTS} parameters, such as `{name}`,");
            return Err(Error::Unsupported(what));
        }
        let required: Vec<usize> =
            list("!reqd_work_group_size").iter().flat_map(|size| size.parse()).collect();
        let required_group = match required[..] {
            [x, y, 1] => Some([x, y]),
            [_, _, _] => return Err(Error::Unsupported(format!("the 3D work-group of `{name}`"))),
            _ => None,
        };
        let has_barrier = graph.reaches_barrier(name, 0)?;
        Ok(Signature { name: name.to_owned(), parameters, has_barrier, required_group })
    };
    text.lines()
        .filter(|line| line.starts_with("define") && line.contains(" spir_kernel "))
        .map(signature)
        .collect()
}

fn parameter(name: &str, space: &str, ty: &str, qualifiers: &str) -> Result<Parameter, Error> {
    let element = ty.trim_end_matches('*');
    let (element, lanes) = match element.split_once(" __attribute__((ext_vector_type(") {
        Some((element, rest)) => (element, rest.trim_end_matches(')').parse().unwrap_or(1usize)),
        None => (element, 1),
    };
    let scalar = serde_json::from_value::<Scalar>(element.into()).ok();
    let kind = match space {
        _ if !ty.ends_with('*') && scalar.is_some() && lanes == 1 => ParameterKind::Scalar,
        _ if !ty.ends_with('*') => {
            let ty = if lanes > 1 { format!("{element}{lanes}") } else { element.to_owned() };
            return Err(Error::Unsupported(format!("the parameter `{name}`, a `{ty}` by value,")));
        }
        "2" => ParameterKind::Constant,
        "3" => ParameterKind::Local,
        _ if qualifiers.contains("const") => ParameterKind::GlobalConst,
        _ => ParameterKind::Global,
    };
    Ok(Parameter { name: name.to_owned(), kind, scalar, lanes: lanes.next_power_of_two() })
}

/// The first global name on a line.
fn symbol(line: &str) -> Option<&str> {
    Some(line.split_once('@')?.1.split_once('(')?.0)
}

struct CallGraph<'a> {
    callees: BTreeMap<&'a str, Vec<&'a str>>,
    /// For each function that has been entered, the answer once it has been left.
    answers: BTreeMap<String, Option<bool>>,
}

impl<'a> CallGraph<'a> {
    const MAX_DEPTH: usize = 256;

    fn of(text: &'a str) -> Self {
        let (mut callees, mut caller) = (BTreeMap::<_, Vec<_>>::new(), "");
        for line in text.lines() {
            if line.starts_with("define") {
                caller = symbol(line).unwrap_or_default();
            } else if line.contains(" call ") {
                callees.entry(caller).or_default().extend(symbol(line));
            }
        }
        Self { callees, answers: BTreeMap::new() }
    }

    fn reaches_barrier(&mut self, function: &str, depth: usize) -> Result<bool, Error> {
        if let Some(answer) = self.answers.get(function) {
            return answer
                .ok_or_else(|| Error::Unsupported(format!("recursion, as in `{function}`,")));
        }
        if depth == Self::MAX_DEPTH {
            return Err(Error::Unsupported(format!("a chain of over {} calls", Self::MAX_DEPTH)));
        }
        self.answers.insert(function.to_owned(), None);
        let mut reaches = function == BARRIER;
        for callee in self.callees.get(function).cloned().unwrap_or_default() {
            reaches |= self.reaches_barrier(callee, depth + 1)?;
        }
        self.answers.insert(function.to_owned(), Some(reaches));
        Ok(reaches)
    }
}

/// `text` as LLVM's RISC-V back end can take it.
///
/// That has no calling convention for kernels. And the optimiser must expect a barrier to change `local`
/// variables and what `restrict` pointers point to, since other work-items run meanwhile.
pub(super) fn lowered(text: &str, has_barrier: bool) -> String {
    let lower = |line: &str| match line.split(' ').next() {
        Some("define") => {
            let line = line.replacen("dso_local spir_kernel ", "internal ", 1);
            // An `inline` function needs a body wherever it is not inlined.
            let line = line.replacen("define available_externally ", "define internal ", 1);
            if has_barrier { line.replace(" noalias ", " ") } else { line }
        }
        Some("") => line.replacen("call spir_kernel ", "call ", 1),
        _ if line.starts_with('@') => {
            line.replacen(" = internal global ", " = dso_local global ", 1)
        }
        _ => line.to_owned(),
    };
    text.lines().map(|line| lower(line) + "\n").collect()
}
