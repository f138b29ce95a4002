//! slang's syntax tree, as scopes with the types of their signals.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cyclane_hdl::Shape;
use cyclane_hdl::netlist::{DataType, TypeKind};
use serde::Deserialize;

use super::notation::{self, Typed};

/// The most typedefs that one type goes through.
const DEEPEST: usize = 64;

/// The instances and the blocks of a design.
#[derive(Default)]
pub struct Scopes {
    pub top: usize,
    all: Vec<Scope>,
    /// The scope of each instance, and of the interface of each modport.
    by_address: HashMap<u64, usize>,
}

#[derive(Default)]
struct Scope {
    /// Those that are more than unsigned vectors.
    types: HashMap<String, Arc<DataType>>,
    children: HashMap<String, usize>,
    /// For each port that takes an interface or an array of them, the address of one.
    interfaces: HashMap<String, u64>,
}

/// What is read of an entry of the dump. A link to another is its address, a space and its name.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Symbol {
    name: String,
    kind: String,
    addr: u64,
    #[serde(rename = "type", alias = "target", alias = "baseType")]
    notation: String,
    #[serde(alias = "range")]
    value: String,
    is_uninstantiated: bool,
    members: Vec<Symbol>,
    body: Option<Box<Symbol>>,
    connections: Vec<Connection>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Connection {
    port: Symbol,
    iface_instance: Option<String>,
    modport: Option<String>,
}

impl Scopes {
    /// Reads what `read_slang --dump-ast` prints.
    pub fn read(dump: &[u8], top: &str) -> Option<Self> {
        let mut json = serde_json::Deserializer::from_slice(dump);
        // The import has limited the nesting of instances and of blocks.
        json.disable_recursion_limit();
        let root = Symbol::deserialize(&mut json).ok()?;
        let mut reader = Reader::default();
        reader.note_types(&root);
        let outermost = reader.scope(&root, "");
        let top = *reader.scopes.all[outermost].children.get(top)?;
        Some(Self { top, ..reader.scopes })
    }

    /// The instance or the block at a dotted `path` below `scope`.
    pub fn scope_at(&self, scope: usize, path: &str) -> Option<usize> {
        self.find(scope, path, &|scope, name| self.child(scope, name))
    }

    /// The type of the signal at a dotted `path` below `scope`.
    pub fn type_at(&self, scope: usize, path: &str) -> Option<&Arc<DataType>> {
        self.find(scope, path, &|scope, name| self.all[scope].types.get(name))
    }

    /// An escaped name may hold dots, so the first part of the path may end at any of them.
    fn find<T>(
        &self,
        scope: usize,
        path: &str,
        get: &impl Fn(usize, &str) -> Option<T>,
    ) -> Option<T> {
        get(scope, path).or_else(|| {
            let mut dots = path.match_indices('.').map(|(dot, _)| dot);
            dots.find_map(|dot| self.find(self.child(scope, &path[..dot])?, &path[dot + 1..], get))
        })
    }

    fn child(&self, scope: usize, name: &str) -> Option<usize> {
        let Scope { children, interfaces, .. } = &self.all[scope];
        let interface = || self.by_address.get(interfaces.get(name.split('[').next()?)?);
        children.get(name).or_else(interface).copied()
    }
}

#[derive(Default)]
struct Reader<'a> {
    scopes: Scopes,
    /// The typedefs and the enums, by their addresses.
    named: HashMap<u64, &'a Symbol>,
    resolved: HashMap<u64, Option<Typed>>,
    /// The parameters that are types, by their module and their name, as the instances around the
    /// present one have set them. The dump does not say at which addresses they are used.
    parameters: Vec<(&'a str, &'a str, Option<Typed>)>,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn note_types(&mut self, symbol: &'a Symbol) {
        if matches!(&*symbol.kind, "TypeAlias" | "EnumType") {
            self.named.insert(symbol.addr, symbol);
        }
        symbol.members.iter().chain(symbol.body.as_deref()).for_each(|own| self.note_types(own));
    }

    /// Reads the members of `symbol`, which lies in the module or the package `module`.
    fn scope(&mut self, symbol: &'a Symbol, module: &'a str) -> usize {
        let index = self.scopes.all.len();
        self.scopes.all.push(Scope::default());
        symbol.members.iter().for_each(|member| self.member(index, member, &member.name, module));
        index
    }

    fn member(&mut self, scope: usize, member: &'a Symbol, name: &str, module: &'a str) {
        let child = match (&*member.kind, &member.body) {
            ("Instance", Some(body)) => Some(self.instance(member, body)),
            ("Package", _) => Some(self.scope(member, &member.name)),
            ("CompilationUnit" | "GenerateBlock" | "StatementBlock", _) => {
                (!member.is_uninstantiated).then(|| self.scope(member, module))
            }
            ("GenerateBlockArray", _) => {
                for block in member.members.iter().filter(|it| it.kind == "GenerateBlock") {
                    let index = block.members.first().map_or("", |genvar| &genvar.value);
                    self.member(scope, block, &format!("{name}[{index}]"), module);
                }
                None
            }
            ("InstanceArray", _) => {
                let first = notation::range(&member.value).map_or(0, |it| it.left.min(it.right));
                for (index, element) in (first..).zip(&member.members) {
                    self.member(scope, element, &format!("{name}[{index}]"), module);
                }
                None
            }
            _ => {
                self.declaration(scope, member, module);
                None
            }
        };
        self.scopes.all[scope].children.extend(child.map(|child| (name.to_owned(), child)));
    }

    fn instance(&mut self, instance: &'a Symbol, body: &'a Symbol) -> usize {
        let outer = self.parameters.len();
        let scope = self.scope(body, &body.name);
        self.parameters.truncate(outer);
        self.scopes.by_address.insert(instance.addr, scope);
        for Connection { port, iface_instance, modport } in &instance.connections {
            let address = modport.as_ref().or(iface_instance.as_ref());
            let address = address.and_then(|link| link.split(' ').next()?.parse().ok());
            self.scopes.all[scope].interfaces.extend(address.map(|it| (port.name.clone(), it)));
        }
        scope
    }

    fn declaration(&mut self, scope: usize, symbol: &'a Symbol, module: &'a str) {
        match &*symbol.kind {
            "Modport" => self.scopes.by_address.extend([(symbol.addr, scope)]),
            // It may name a parameter, which is only known here.
            "TypeAlias" => drop(self.resolve(symbol.addr, "")),
            "TypeParameter" => {
                let own = self.parse(&symbol.notation);
                self.parameters.push((module, &symbol.name, own));
            }
            "Net" | "Variable" => {
                let own = self.parse(&symbol.notation).map(|typed| typed.data_type);
                let own =
                    own.filter(|it| it.shape.signed || !matches!(it.kind, TypeKind::Vector(_)));
                self.scopes.all[scope].types.extend(own.map(|own| (symbol.name.clone(), own)));
            }
            _ => {}
        }
    }

    fn parse(&mut self, text: &str) -> Option<Typed> {
        if self.depth == DEEPEST {
            return None;
        }
        self.depth += 1;
        let typed = notation::parse(text, &mut |address, name| self.resolve(address, name));
        self.depth -= 1;
        typed
    }

    /// The type at `address`, whose `name` is such as `fifo.item_t` or `types::item_t`.
    fn resolve(&mut self, address: u64, name: &str) -> Option<Typed> {
        if let Some(known) = self.resolved.get(&address) {
            return known.clone();
        }
        let typed = match self.named.get(&address).copied() {
            Some(symbol) if symbol.kind == "EnumType" => self.enumeration(symbol),
            Some(symbol) => self.parse(&symbol.notation),
            None => {
                let module = name.split_once(['.', ':']).map_or("", |(module, _)| module);
                let wanted = (module, name.rsplit(['.', ':']).next()?);
                self.parameters
                    .iter()
                    .rfind(|&&(module, name, _)| (module, name) == wanted)?
                    .2
                    .clone()
            }
        };
        self.resolved.insert(address, typed.clone());
        typed
    }

    fn enumeration(&mut self, symbol: &Symbol) -> Option<Typed> {
        let width = self.parse(&symbol.notation)?.data_type.shape.width;
        let variant = |it: &Symbol| Some((notation::number(&it.value, width)?, it.name.clone()));
        let names: BTreeMap<_, _> = symbol.members.iter().filter_map(variant).collect();
        Some(Typed::leaf(DataType {
            shape: Shape::unsigned(width),
            kind: TypeKind::Enum(names.into()),
        }))
    }
}
