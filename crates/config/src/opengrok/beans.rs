//! Reads the XML that Java's `XMLEncoder` writes.
//!
//! A property either holds a value, or calls `add` and `put` on the collection that it has already.
//! An object that was written before is named by `idref`.

use roxmltree::Node;

#[derive(Clone, Copy)]
pub struct Bean<'a>(Node<'a, 'a>);

impl<'a> Bean<'a> {
    /// The object that an element stands for.
    pub fn of(node: Node<'a, 'a>) -> Bean<'a> {
        let value = node.first_element_child().filter(|it| it.tag_name().name() != "void");
        let node = value.filter(|_| node.has_tag_name("void")).unwrap_or(node);
        let named = |id| node.document().descendants().find(|it| it.attribute("id") == Some(id));
        let node = node.attribute("idref").and_then(named).unwrap_or(node);
        // Such as `Collections.synchronizedMap(…)`.
        let is_wrapper = node.attribute("class") == Some("java.util.Collections");
        node.first_element_child().filter(|_| is_wrapper).map_or(Bean(node), Bean)
    }

    pub fn class(self) -> &'a str {
        self.0.attribute("class").unwrap_or_default()
    }

    pub fn line(self) -> u32 {
        self.0.document().text_pos_at(self.0.range().start).row
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Bean<'a>)> {
        self.0.children().filter_map(|node| Some((node.attribute("property")?, Bean::of(node))))
    }

    /// The methods that are called on the object, each with its last argument.
    pub fn calls(self) -> impl Iterator<Item = (&'a str, Bean<'a>)> {
        self.0.children().filter_map(|call| {
            Some((call.attribute("method")?, Bean::of(call.last_element_child().unwrap_or(call))))
        })
    }

    /// Files that are written by hand add groups with a method, in place of a property.
    pub fn added_groups(self) -> impl Iterator<Item = Bean<'a>> {
        self.calls().filter(|(name, _)| *name == "addGroup").map(|(_, group)| group)
    }

    pub fn get(self, property: &str) -> Option<Bean<'a>> {
        self.properties().find(|(name, _)| *name == property).map(|(_, value)| value)
    }

    /// A string, a number or a truth value, as it is written.
    pub fn text(self) -> Option<&'a str> {
        self.0.text().filter(|text| !text.trim().is_empty())
    }

    pub fn text_of(self, property: &str) -> Option<&'a str> {
        self.get(property)?.text()
    }

    /// The elements of a collection, or the values of a map, each with its key if it has one.
    pub fn members(self) -> impl Iterator<Item = (Option<&'a str>, Bean<'a>)> {
        let calls =
            self.0.children().filter(|it| matches!(it.attribute("method"), Some("add" | "put")));
        calls.filter_map(|call| {
            let is_put = call.attribute("method") == Some("put");
            let key = call.first_element_child().filter(|_| is_put).and_then(|key| key.text());
            Some((key, Bean::of(call.last_element_child()?)))
        })
    }

    pub fn texts(self) -> Vec<&'a str> {
        self.members().filter_map(|(_, member)| member.text()).collect()
    }
}
