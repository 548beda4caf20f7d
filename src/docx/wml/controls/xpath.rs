//! The XPaths that bind controls: from the root, by names, positions and values of attributes.

use crate::xml::{Element, Ns};

/// Where an XPath leads.
pub struct Target<'a> {
    /// The path to the element from the top of its part.
    pub path: Vec<usize>,
    pub element: &'a Element,
    pub attribute: Option<String>,
}

/// `prefixes` is a list of `xmlns:` declarations. An XPath of any other form leads nowhere.
pub fn follow<'a>(top: &'a Element, xpath: &str, prefixes: &str) -> Option<Target<'a>> {
    let mut target = Target {
        path: Vec::new(),
        element: top,
        attribute: None,
    };
    let steps = xpath.trim().strip_prefix('/')?;
    for step in steps.strip_suffix("/text()").unwrap_or(steps).split('/') {
        let (name, tests) = step.split_at(step.find('[').unwrap_or(step.len()));
        if let Some(attribute) = name.strip_prefix('@') {
            target.attribute = Some(attribute.to_owned());
            break;
        }
        let (uri, local) = match name.split_once(':') {
            Some((prefix, local)) => (namespace(prefixes, prefix)?, local),
            None => ("", name),
        };
        let (mut position, mut wanted) = (1, Vec::new());
        for test in tests.split(['[', ']']).filter(|test| !test.is_empty()) {
            match test.strip_prefix('@').and_then(|test| test.split_once('=')) {
                Some((name, value)) => wanted.push((name.trim(), unquote(value)?)),
                None => position = test.trim().parse::<usize>().ok()?,
            }
        }
        let fits = |child: &Element| {
            (name == "*" || child.local() == local && child.namespace_uri() == uri)
                && (wanted.iter())
                    .all(|&(name, value)| child.attribute(Ns::None, name).as_deref() == Some(value))
        };
        let children = target.element.children().iter().enumerate();
        let mut fitting = children.filter(|(_, child)| fits(child));
        let (index, child) = fitting.nth(position.checked_sub(1)?)?;
        target.path.push(index);
        target.element = child;
    }
    Some(target)
}

fn namespace<'a>(prefixes: &'a str, prefix: &str) -> Option<&'a str> {
    let mut declarations = prefixes.split("xmlns:").filter_map(|it| it.split_once('='));
    let (_, uri) = declarations.find(|(declared, _)| declared.trim() == prefix)?;
    unquote(uri)
}

fn unquote(text: &str) -> Option<&str> {
    let quoted = text.trim().strip_prefix(['\'', '"'])?;
    quoted.strip_suffix(['\'', '"'])
}
