//! The fields that Word's mail merge wizard offers besides `MERGEFIELD` and `IF`.

use super::{Field, Item, comparison, text_of};
use crate::merge::MergeOptions;
use crate::merge::address::Address;
use crate::merge::outline::{Id, Outline, Tag, Token};
use crate::merge::recipients::{Operand, Piece, Test};
use crate::merge::record::{NUMBER, SEQUENCE};
use crate::merge::values::{Kind, Slot, Switches};
use crate::wml::bookmarks::key;
use crate::wml::fields::Instruction;
use crate::wml::fields::barcode::Symbology;
use crate::wml::units::Emu;
use crate::xml::Ns;

/// The source of the tag that stands for a `NEXT`, `NEXTIF` or `SKIPIF` begins with this.
pub const STEP: &str = "_dw_step";

/// The fields that show something of the record.
pub const WITH_DATA: [&str; 6] = [
    "MERGEREC",
    "MERGESEQ",
    "ADDRESSBLOCK",
    "GREETINGLINE",
    "FILLIN",
    "MERGEBARCODE",
];

/// The `ASK` field whose answer a reference shows.
pub fn question<'a>(outline: &'a Outline, reference: &Instruction) -> Option<&'a Instruction> {
    let bookmark = reference.bookmark().filter(|_| reference.is_ref())?;
    outline.setup.questions.get(&key(bookmark))
}

/// The switches that any field may have.
fn general_switches(field: &Instruction) -> Vec<(char, Option<String>)> {
    let general = field
        .switches
        .iter()
        .filter(|(switch, _)| "*#@".contains(*switch));
    general.cloned().collect()
}

fn counter(keyword: &str) -> &'static str {
    if keyword == "MERGEREC" {
        NUMBER
    } else {
        SEQUENCE
    }
}

/// The tag for a field that shows something of the record, or for a reference to an answer.
pub fn value(
    outline: &mut Outline,
    field: &Field,
    shown: &str,
    is_code: bool,
) -> Result<Tag, String> {
    let instruction = Instruction::parse(&field.instruction_with_lines(outline));
    let mut switches = Switches::new(&general_switches(&instruction))?;
    let spot = field.spot(outline, switches.follows_code, is_code);
    switches.language = outline.language(spot.run);
    let (names, kind) = match &*instruction.name {
        keyword @ ("MERGEREC" | "MERGESEQ") => {
            outline.recipients.is_numbered = true;
            (vec![counter(keyword).to_owned()], Kind::Field(switches))
        }
        "ADDRESSBLOCK" | "GREETINGLINE" => {
            let address = Address::new(&instruction, &outline.setup)?;
            let paragraph = outline.enclosing(spot.run, "p").filter(|_| !is_code);
            (
                address.columns().map(str::to_owned).collect(),
                Kind::Address {
                    address,
                    switches,
                    paragraph,
                },
            )
        }
        "MERGEBARCODE" => {
            let [name, symbology] = &instruction.arguments[..] else {
                return Err("write it as MERGEBARCODE Name QR".into());
            };
            Symbology::named(symbology)?;
            (vec![name.clone()], Kind::Barcode(instruction.clone()))
        }
        "INCLUDEPICTURE" => {
            let path = path(outline, field)?;
            outline.recipients.pictures.push(path.clone());
            let width = width_of_stored_picture(outline, field);
            (
                path.names().map(str::to_owned).collect(),
                Kind::Picture { path, width },
            )
        }
        _ => {
            // An `ASK` has its bookmark and then its prompt, and a `FILLIN` only the prompt.
            let question = question(outline, &instruction).unwrap_or(&instruction);
            let mut names = question.arguments.clone();
            if question.name == "FILLIN" {
                names = vec![names.join(" ")];
            }
            if names.concat().trim().is_empty() {
                return Err("give it a prompt, which names its column in the data".into());
            }
            let default = question.value('d').unwrap_or_default();
            let typed = switches
                .apply(default.into(), MergeOptions::default())?
                .to_string();
            (names, Kind::FormText { switches, typed })
        }
    };
    Ok(outline.print(Slot { names, kind }, spot, shown.to_owned()))
}

/// The tag for a `NEXT`, `NEXTIF` or `SKIPIF`, whose rule joins those of the recipients.
pub fn step(
    outline: &mut Outline,
    field: &Field,
    shown: &str,
    is_nested: bool,
) -> Result<Tag, String> {
    // Word has the same rule (ECMA-376 17.16.5.38).
    let is_in_body = outline.tag(0) == "document"
        && outline.nodes[field.node].part == 0
        && outline.enclosing(field.node, "txbxContent").is_none();
    if is_nested || !is_in_body {
        return Err(
            "it cannot be in another field, a text box, a header, a footer or a note".into(),
        );
    }
    let keyword = field.keyword();
    let mut test = None;
    if keyword != "NEXT" {
        let (left, operator, right) = comparison(&mut field.words().into_iter().skip(1)).ok_or(
            format!("write it as {keyword} a = b, with one of = <> < <= > >="),
        )?;
        test = Some(Test {
            left: operand(outline, &left)?,
            operator,
            right: operand(outline, &right)?,
        });
    }
    match keyword.as_str() {
        "SKIPIF" => outline.recipients.skips.extend(test),
        _ => outline.recipients.steps.push(test),
    }
    let source = format!("{STEP}({})", outline.recipients.steps.len());
    let mut tag = Tag::statement(field.spot(outline, false, false), source, shown);
    tag.is_statement = false;
    Ok(tag)
}

fn operand(outline: &mut Outline, word: &[Item]) -> Result<Operand, String> {
    let mut pieces = Vec::new();
    for item in word {
        let field = match item {
            Item::Field(field) => field,
            Item::Token(Token::Text(_, text)) => {
                pieces.push(Piece::Text(text.clone()));
                continue;
            }
            Item::Token(Token::Tag(_)) => {
                return Err("use a MERGEFIELD in it, not a Jinja tag".into());
            }
            Item::Token(_) => continue,
        };
        let instruction = Instruction::parse(&field.instruction());
        let name = match &*instruction.name {
            "MERGEFIELD" => instruction.arguments.join(" "),
            keyword @ ("MERGEREC" | "MERGESEQ") => {
                outline.recipients.is_numbered = true;
                counter(keyword).to_owned()
            }
            // `{FILENAME \p}\..\` is how a path is made to start from the template's own folder.
            "FILENAME" => {
                pieces.push(Piece::Text("/".into()));
                continue;
            }
            _ => return Err("it may hold only text, MERGEFIELD, MERGEREC and MERGESEQ".into()),
        };
        let switches = instruction.switches;
        Switches::new(&switches)?;
        pieces.push(Piece::Field { name, switches });
    }
    Ok(Operand(pieces))
}

fn path(outline: &mut Outline, field: &Field) -> Result<Operand, String> {
    let is_switch = |word: &Vec<Item>| text_of(word).len() == 2 && text_of(word).starts_with('\\');
    let mut words = field.words().into_iter().skip(1);
    let word = words.find(|word| !is_switch(word)).unwrap_or_default();
    // Authors wrap the path in `IF TRUE`, which makes Word keep the merge field when it updates.
    if let [Item::Field(wrapper)] = &word[..]
        && let [keyword, condition, path] = &wrapper.words()[..]
        && (text_of(keyword) + &text_of(condition)).eq_ignore_ascii_case("IFTRUE")
    {
        return operand(outline, path);
    }
    operand(outline, &word)
}

/// The width in twips of the picture that a field has as its result.
fn width_of_stored_picture(outline: &Outline, field: &Field) -> Option<i64> {
    let width = |id: Id| {
        let element = &outline.nodes[id].element;
        match element.name() {
            (Ns::WordDrawing, "extent") => Some(
                Emu(element.attribute(Ns::None, "cx")?.parse().ok()?)
                    .twips()
                    .0,
            ),
            (Ns::Vml, "shape") => {
                let style = element.attribute(Ns::None, "style")?;
                crate::edit::values::twips(
                    style
                        .split(';')
                        .find_map(|entry| entry.trim().strip_prefix("width:"))?,
                )
            }
            _ => None,
        }
    };
    let mut widths = field.result.iter().filter_map(|item| match item {
        Item::Token(Token::Enter(id) | Token::Leaf(id)) => width(*id),
        _ => None,
    });
    widths.find(|width| *width > 0)
}
