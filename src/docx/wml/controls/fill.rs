//! Changes drafts of controls: what they show, and what they store besides.

use jiff::civil::DateTime;

use super::{Control, ControlKind, count_rich};
use crate::wml::names::{Edge, is_bookmark_mark, is_comment_mark, range_mark};
use crate::xml::{Ns, Xml, w};

/// What a control stores apart from its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Text,
    Placeholder,
    Checked(bool),
    Date(DateTime),
}

fn remove_properties(control: &mut Xml, is_unwanted: impl Fn((Ns, &str)) -> bool) {
    if let Some(properties) = control.w_mut("sdtPr") {
        (properties.nodes_mut()).retain(|property| !is_unwanted(property.name()));
    }
}

/// Frees a control from its data, which Word would put back in place of new content.
pub fn unbind(control: &mut Xml) {
    remove_properties(control, |name| {
        matches!(name, (Ns::W | Ns::W15, "dataBinding"))
    });
}

pub fn set_state(control: &mut Xml, state: State) {
    remove_properties(control, |name| name == (Ns::W, "showingPlcHdr"));
    let Some(properties) = control.w_mut("sdtPr") else {
        return;
    };
    if let Some(settings) = properties.w_mut("date") {
        let date = match state {
            State::Date(date) => Some(format!("{date}Z")),
            _ => None,
        };
        settings.assign_in(Ns::W, "fullDate", date);
    }
    let properties = properties.nodes_mut();
    let find = |name: &str| properties.iter().position(|it| it.name().1 == name);
    match (state, find("dataBinding"), find("checkbox")) {
        (State::Placeholder, binding, _) => {
            properties.insert(binding.unwrap_or(properties.len()), w("showingPlcHdr"));
        }
        (State::Checked(is_checked), _, Some(check_box)) => {
            let settings = properties[check_box].nodes_mut();
            settings.retain(|setting| setting.name() != (Ns::W14, "checked"));
            let checked = Xml::new(Ns::W14, "checked");
            settings.insert(0, checked.attribute(Ns::W14, "val", u8::from(is_checked)));
        }
        _ => {}
    }
}

/// Replaces all that a control shows with one run that has `content`. `draft` must not have been
/// changed yet. The ends of bookmarks and comments in it stay, around the run.
pub fn fill(draft: &mut Xml, content: Vec<Xml>, state: State) {
    let Some(element) = draft.origin().cloned() else {
        return;
    };
    let control = Control(&element);
    let mut run = w("r").children(content);
    if let Some(format) = control.value_format() {
        run.add(format.into()).remove("rPrChange");
    }
    if let State::Checked(is_checked) = state
        && let (_, Some(font)) = control.box_symbol(is_checked)
    {
        let slots = ["ascii", "eastAsia", "hAnsi"].into_iter();
        let fonts = slots.fold(w("rFonts"), |fonts, slot| fonts.set(slot, &font));
        run.ensure("rPr").put(fonts);
    }
    set_state(draft, state);
    let mut holder = draft.ensure("sdtContent");
    // A control may be around a row, a cell or paragraphs, of which the first is kept.
    for tag in ["tr", "tc"] {
        if holder.w(tag).is_some() {
            holder = holder.ensure(tag);
        }
    }
    let (starts, ends) = take_marks(holder);
    if holder.is("tc") || holder.descendants().any(|node| node.is("p")) {
        let paragraph = holder.remove("p").unwrap_or_else(|| w("p"));
        holder.nodes_mut().retain(|node| node.is("tcPr"));
        holder = holder.add(paragraph);
    }
    holder.nodes_mut().retain(|node| node.is("pPr"));
    holder
        .nodes_mut()
        .extend([starts, vec![run], ends].concat());
}

/// Whether this element is an end of a bookmark or a comment, or a comment's mark.
pub fn is_mark(name: (Ns, &str)) -> bool {
    name.0 == Ns::W && (is_bookmark_mark(name.1) || is_comment_mark(name.1))
}

/// Takes the marks out: those that start a range, and the others.
fn take_marks(holder: &mut Xml) -> (Vec<Xml>, Vec<Xml>) {
    let mut marks = Vec::new();
    holder.walk(&mut |node| {
        for mut child in std::mem::take(node.nodes_mut()) {
            if is_mark(child.name()) {
                marks.push(child);
                continue;
            }
            if let Some(reference) = child
                .is("r")
                .then(|| child.remove("commentReference"))
                .flatten()
            {
                marks.push(w("r").children(child.w("rPr").cloned()).child(reference));
                if child.nodes().iter().all(|rest| rest.is("rPr")) {
                    continue;
                }
            }
            node.nodes_mut().push(child);
        }
        !node.is("r")
    });
    (marks.into_iter()).partition(|mark| matches!(range_mark(mark.tag()), Some((_, Edge::Start))))
}

/// Moves the marks of bookmarks and comments out of a plain-text control, and returns the control
/// with those marks around it. A control that is around a paragraph moves into that paragraph,
/// which reads and prints the same.
pub fn with_marks_outside(mut control: Xml) -> Vec<Xml> {
    let content = control.ensure("sdtContent");
    let paragraphs = content.descendants().filter(|node| node.is("p")).count();
    if paragraphs > 1 {
        return vec![control];
    }
    let (starts, ends) = take_marks(content);
    if paragraphs == 0 {
        return [starts, vec![control], ends].concat();
    }
    let mut blocks = std::mem::take(content.nodes_mut());
    for block in &mut blocks {
        block.walk(&mut |node| {
            if !node.is("p") {
                return true;
            }
            let runs = node.nodes_mut().extract_if(.., |child| !child.is("pPr"));
            *control.ensure("sdtContent").nodes_mut() = runs.collect();
            (node.nodes_mut()).extend([&starts[..], &[control.clone()], &ends].concat());
            false
        });
    }
    blocks
}

/// Makes a plain-text control that has been given more than plain text a rich-text control.
pub fn widen_to_fit(control: &mut Xml) {
    let below = control
        .w("sdtContent")
        .into_iter()
        .flat_map(Xml::descendants);
    if count_rich(below.map(Xml::name)) > 0 {
        remove_properties(control, |name| {
            ControlKind::given_by(name).is_some_and(ControlKind::is_plain)
        });
    }
}
