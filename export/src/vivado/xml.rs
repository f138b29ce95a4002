//! XML as a tree of values, and the elements of IP-XACT's namespace `spirit`.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesStart, BytesText, Event};

#[must_use]
pub struct Element {
    start: BytesStart<'static>,
    text: Option<String>,
    children: Vec<Self>,
}

impl Element {
    pub fn new(name: String) -> Self {
        Self { start: BytesStart::new(name), text: None, children: Vec::new() }
    }

    pub fn attribute(mut self, name: &str, value: &str) -> Self {
        self.start.push_attribute((name, value));
        self
    }

    pub fn text(self, text: impl ToString) -> Self {
        Self { text: Some(text.to_string()), ..self }
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// The text of a file with this as its root.
    pub fn document(&self, comment: &str) -> String {
        let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
        let head = [
            Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)),
            Event::Comment(BytesText::new(comment)),
        ];
        let written = head.into_iter().try_for_each(|event| writer.write_event(event));
        written.and_then(|()| self.write(&mut writer)).expect("memory takes all");
        String::from_utf8(writer.into_inner()).expect("it was given text") + "\n"
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        if self.text.is_none() && self.children.is_empty() {
            return writer.write_event(Event::Empty(self.start.borrow()));
        }
        writer.write_event(Event::Start(self.start.borrow()))?;
        if let Some(text) = &self.text {
            writer.write_event(Event::Text(BytesText::new(text)))?;
        }
        self.children.iter().try_for_each(|child| child.write(writer))?;
        writer.write_event(Event::End(self.start.to_end()))
    }
}

pub fn spirit(name: &str) -> Element {
    Element::new(format!("spirit:{name}"))
}

pub fn leaf(name: &str, text: impl ToString) -> Element {
    spirit(name).text(text)
}

/// An element whose first child gives its `name`.
pub fn named(kind: &str, name: impl ToString) -> Element {
    spirit(kind).with([leaf("name", name)])
}

/// An element around `children`, unless there are none.
pub fn list(name: &str, children: impl IntoIterator<Item = Element>) -> Option<Element> {
    Some(spirit(name).with(children)).filter(|list| !list.children.is_empty())
}
