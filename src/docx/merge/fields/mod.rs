//! Turns Word's own fields into tags: MERGEFIELD, IF, the marks of regions, and legacy form fields.

mod wizard;
mod words;

pub use wizard::STEP;

use super::outline::{Id, Outline, Spot, Tag, Token};
use super::record::fold;
use super::values::{Kind, Slot, Switches};
use super::{attributes, controls};
use crate::wml::fields::{FieldPart, Instruction, Nesting};
use crate::xml::Element;

/// How deep fields may be nested. Word's own limit is 20.
const MAX_NESTING: usize = 32;
const OPERATORS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];
/// The fields that keep no result which a value in their instruction would outdate.
const WITHOUT_RESULT: [&str; 5] = ["HYPERLINK", "XE", "TC", "TA", "DISPLAYBARCODE"];

#[derive(Clone)]
enum Item {
    Token(Token),
    Field(Field),
}

#[derive(Clone)]
struct Field {
    /// The `w:fldChar` that begins the field, or the `w:fldSimple`.
    node: Id,
    begin: Token,
    code: Vec<Item>,
    separator: Option<Token>,
    result: Vec<Item>,
    end: Option<Token>,
    /// The instruction of a simple field.
    simple: Option<String>,
    /// Whether the field shows something of the record.
    is_data: bool,
}

pub fn find(outline: &mut Outline, tokens: Vec<Token>) -> Vec<Token> {
    let items = nest(outline, tokens);
    let mut out = Vec::new();
    lower(outline, items, None, &mut out);
    out
}

fn nest(outline: &mut Outline, tokens: Vec<Token>) -> Vec<Item> {
    let (mut open, mut top) = (Nesting::<Field>::default(), Vec::new());
    let mut add = |open: &mut Nesting<Field>, item| match open.innermost() {
        Some(field) if field.is_separated => field.data.result.push(item),
        Some(field) => field.data.code.push(item),
        None => top.push(item),
    };
    for token in tokens {
        let (Token::Enter(node) | Token::Leave(node) | Token::Leaf(node)) = token else {
            add(&mut open, Item::Token(token));
            continue;
        };
        let element = &outline.nodes[node].element;
        let part = match (FieldPart::of(element), &token) {
            (Some(FieldPart::Simple), Token::Leave(_)) => Some(FieldPart::End),
            (part, _) => part,
        };
        match part {
            Some(FieldPart::Begin | FieldPart::Simple) if open.open().len() == MAX_NESTING => {
                let cause = format!("it is nested more than {MAX_NESTING} deep");
                outline.mistake(node, "a field", cause);
                return Vec::new();
            }
            Some(FieldPart::Begin | FieldPart::Simple) => {
                open.begin(Field {
                    node,
                    begin: token,
                    code: Vec::new(),
                    separator: None,
                    result: Vec::new(),
                    end: None,
                    simple: element.w_attribute("instr").map(Into::into),
                    is_data: false,
                });
                if part == Some(FieldPart::Simple) {
                    open.separate();
                }
            }
            Some(FieldPart::Separate) => match open.separate() {
                Some(field) => field.data.separator = Some(token),
                None => add(&mut open, Item::Token(token)),
            },
            Some(FieldPart::End) => match open.end() {
                Some(mut field) => {
                    field.data.end = Some(token);
                    let instruction = Instruction::parse(&field.data.instruction());
                    field.data.is_data = wizard::WITH_DATA.contains(&&*instruction.name)
                        || wizard::question(outline, &instruction).is_some();
                    add(&mut open, Item::Field(field.data));
                }
                None => add(&mut open, Item::Token(token)),
            },
            _ => add(&mut open, Item::Token(token)),
        }
    }
    while let Some(field) = open.end() {
        add(&mut open, Item::Field(field.data));
    }
    top
}

/// The text among some items, with `…` for each field.
fn text_of(items: &[Item]) -> String {
    let texts = items.iter().map(|item| match item {
        Item::Token(Token::Text(_, text)) => text,
        Item::Token(_) => "",
        Item::Field(_) => "…",
    });
    texts.collect()
}

fn first_run(items: &[Item]) -> Option<Id> {
    items.iter().find_map(|item| match item {
        Item::Token(Token::Text(spot, text)) if !text.trim().is_empty() => Some(spot.run),
        _ => None,
    })
}

fn fields(items: &[Item]) -> impl Iterator<Item = &Field> {
    items.iter().filter_map(|item| match item {
        Item::Field(field) => Some(field),
        Item::Token(_) => None,
    })
}

impl Field {
    fn instruction(&self) -> String {
        self.simple.clone().unwrap_or_else(|| text_of(&self.code))
    }

    /// The instruction, with a line feed wherever a line or a paragraph ends in it.
    fn instruction_with_lines(&self, outline: &Outline) -> String {
        let texts = self.code.iter().map(|item| match item {
            Item::Token(Token::Leave(id) | Token::Leaf(id))
                if matches!(outline.tag(*id), "p" | "br" | "cr") =>
            {
                "\n".into()
            }
            _ => text_of(std::slice::from_ref(item)),
        });
        self.simple.clone().unwrap_or_else(|| texts.collect())
    }

    /// The field as its author knows it, with the name of each merge field within it.
    fn shown(&self) -> String {
        let texts = self.code.iter().map(|item| match item {
            Item::Field(inner) if inner.keyword() == "MERGEFIELD" => {
                format!(
                    "«{}»",
                    Instruction::parse(&inner.instruction()).arguments.join(" ")
                )
            }
            _ => text_of(std::slice::from_ref(item)),
        });
        format!(
            "{{{}}}",
            self.simple
                .clone()
                .unwrap_or_else(|| texts.collect())
                .trim()
        )
    }

    fn keyword(&self) -> String {
        Instruction::parse(&self.instruction().replace('…', " ")).name
    }

    fn uses_data(&self) -> bool {
        self.is_data || self.keyword() == "MERGEFIELD" || fields(&self.code).any(Self::uses_data)
    }

    /// The words of its instruction, each with the formatting and the fields that it has.
    fn words(&self) -> Vec<Vec<Item>> {
        let spot = Spot {
            run: self.node,
            is_code: true,
        };
        let simple = (self.simple.clone()).map(|text| Item::Token(Token::Text(spot, text)));
        words::split(simple.iter().chain(&self.code))
    }

    /// Where the field's value goes: the run whose formatting Word shows.
    fn spot(&self, outline: &mut Outline, follows_code: bool, is_code: bool) -> Spot {
        let around = outline.nodes[self.node].parent.unwrap_or_default();
        let result = first_run(&self.result).filter(|_| !follows_code);
        let run = result.or(first_run(&self.code)).unwrap_or(around);
        if outline.nodes[run].parent == Some(self.node) {
            outline.nodes[run].parent = Some(around);
        }
        Spot { run, is_code }
    }
}

/// `is_code` overrides the texts' own kind: what an IF shows is stored as its instruction.
fn lower(outline: &mut Outline, items: Vec<Item>, is_code: Option<bool>, out: &mut Vec<Token>) {
    for item in items {
        let field = match item {
            Item::Field(field) => field,
            Item::Token(mut token) => {
                match (&mut token, is_code) {
                    (Token::Text(spot, _), Some(is_code)) => spot.is_code = is_code,
                    (Token::Tag(tag), Some(is_code)) => tag.spot.is_code = is_code,
                    _ => {}
                }
                out.push(token);
                continue;
            }
        };
        let keyword = field.keyword();
        let shown = field.shown();
        let in_code = is_code == Some(true);
        let outcome = match &*keyword {
            _ if field.end.is_none() && field.uses_data() => Err("the field has no end".to_owned()),
            "MERGEFIELD" => {
                merge_field(outline, &field, &shown, in_code).map(|tag| out.push(tag.into()))
            }
            "IF" if field.uses_data() => condition(outline, &field, &shown, in_code, out),
            "NEXT" | "NEXTIF" | "SKIPIF" => {
                wizard::step(outline, &field, &shown, is_code.is_some())
                    .map(|tag| out.push(tag.into()))
            }
            // The references to its bookmark show the answer.
            "ASK" => Ok(()),
            _ if field.is_data || keyword == "INCLUDEPICTURE" && field.uses_data() => {
                wizard::value(outline, &field, &shown, in_code).map(|tag| out.push(tag.into()))
            }
            _ if field.uses_data() && !WITHOUT_RESULT.contains(&&*keyword) => Err(
                "this field is not merged; use MERGEFIELD, IF, a region or a Jinja tag".to_owned(),
            ),
            _ => {
                keep(outline, field, is_code, out);
                continue;
            }
        };
        if let Err(cause) = outcome {
            outline.mistake(field.node, &shown, cause);
        }
        // As in Word, a line that holds only empty fields is left out.
        for id in [Some(field.node), field.end_node()].into_iter().flatten() {
            if let Some(paragraph) = outline.enclosing(id, "p") {
                outline.nodes[paragraph].is_optional |= !outline.setup.keeps_blank_lines;
            }
        }
    }
}

impl Field {
    fn end_node(&self) -> Option<Id> {
        match self.end {
            Some(Token::Leaf(id)) => Some(id),
            _ => None,
        }
    }
}

/// A field that stays one. If it is a form field, it is filled in.
fn keep(outline: &mut Outline, mut field: Field, is_code: Option<bool>, out: &mut Vec<Token>) {
    let element: Element = outline.nodes[field.node].element.clone();
    let typed = text_of(&field.result);
    if let Some(slot) = controls::form_field(&element, field.node, &typed) {
        let shown = format!("form field \"{}\"", slot.names[0]);
        let is_text = matches!(slot.kind, Kind::FormText { .. });
        let around = outline.nodes[field.node].parent.unwrap_or_default();
        let runs = field.result.iter().filter_map(|item| match item {
            Item::Token(Token::Text(spot, _)) => Some(spot.run),
            _ => None,
        });
        let run = runs.take(1).next().unwrap_or(around);
        let tag = outline
            .print(
                slot,
                Spot {
                    run,
                    is_code: false,
                },
                shown,
            )
            .into();
        match (is_text, &field.separator) {
            (true, Some(_)) => field.result = vec![Item::Token(tag)],
            (true, None) => {
                let cause = "it has no result to fill in; open and save the file in Word";
                outline.mistake(field.node, "a form field", cause);
            }
            (false, _) => field.begin = tag,
        }
    }
    if field.keyword() == "HYPERLINK" {
        attributes::encode_values(field.code.iter_mut().filter_map(|item| match item {
            Item::Token(token) => Some(token),
            Item::Field(_) => None,
        }));
    }
    out.push(field.begin);
    let has_fields = fields(&field.code).next().is_some();
    lower(outline, field.code, has_fields.then_some(true), out);
    out.extend(field.separator);
    lower(outline, field.result, is_code, out);
    out.extend(field.end);
}

fn merge_field(
    outline: &mut Outline,
    field: &Field,
    shown: &str,
    is_code: bool,
) -> Result<Tag, String> {
    if fields(&field.code).next().is_some() {
        return Err("a field within a MERGEFIELD is not merged".to_owned());
    }
    let code = field.instruction();
    let instruction = Instruction::parse(&code);
    let before_switches = Instruction::parse(code.split('\\').next().unwrap_or_default());
    if let Some(word) = instruction.arguments.get(before_switches.arguments.len()) {
        return Err(format!(
            "\"{word:.40}\" is no switch; put a text with spaces in quotation marks"
        ));
    }
    let name = instruction.arguments.join(" ");
    if name.is_empty() {
        return Err("it names no field".to_owned());
    }
    let mut switches = Switches::new(&instruction.switches)?;
    let spot = field.spot(outline, switches.follows_code, is_code);
    switches.language = outline.language(spot.run);
    // With `\m` it names one of Word's address fields, which the wizard has matched with a column.
    let matched = outline
        .setup
        .columns
        .get(&fold(&name))
        .filter(|_| instruction.has('m'));
    let name = matched.cloned().unwrap_or(name);
    let (prefix, region) = name.split_once(':').unwrap_or_default();
    let mut print =
        |name: &str, kind| outline.print(Slot::new(name.trim(), kind), spot, shown.to_owned());
    Ok(match &*prefix.to_ascii_lowercase() {
        "tablestart" | "begingroup" => print(region, Kind::RegionStart),
        "tableend" | "endgroup" => print(region, Kind::RegionEnd),
        _ => print(&name, Kind::Field(switches)),
    })
}

/// Takes two operands and the operator between them.
fn comparison(
    words: &mut impl Iterator<Item = Vec<Item>>,
) -> Option<(Vec<Item>, String, Vec<Item>)> {
    let mut word = || words.next().unwrap_or_default();
    let (left, operator, right) = (word(), text_of(&word()), word());
    OPERATORS
        .contains(&&*operator)
        .then_some((left, operator, right))
}

fn condition(
    outline: &mut Outline,
    field: &Field,
    shown: &str,
    is_code: bool,
    out: &mut Vec<Token>,
) -> Result<(), String> {
    let mut words = field.words().into_iter().skip(1);
    let (left, operator, right) = comparison(&mut words)
        .ok_or("write it as IF a = b \"then\" \"else\", with one of = <> < <= > >=")?;
    if !fields(&left).chain(fields(&right)).all(Field::uses_data) {
        return Err("it compares a field that only Word can compute".to_owned());
    }
    let is_switch = |word: &[Item]| text_of(word).starts_with("\\*");
    let mut rest = Vec::from_iter(words.take_while(|it| !is_switch(it)));
    if rest.len() > 2 {
        return Err("put each of its two texts in quotation marks".to_owned());
    }
    rest.resize(2, Vec::new());

    let spot = field.spot(outline, false, is_code);
    let statement = |source: String| Token::from(Tag::statement(spot, source, shown));
    let names = ["left", "right"].map(|side| format!("_dw_{side}{}", field.node));
    for (name, operand) in names.iter().zip([left, right]) {
        let mut tokens = Vec::new();
        lower(outline, operand, Some(false), &mut tokens);
        tokens.retain(|it| matches!(it, Token::Text(..) | Token::Tag(_)));
        match &mut tokens[..] {
            // A value on its own keeps its type.
            [Token::Tag(tag)] => {
                (tag.source, tag.is_statement) = (format!("set {name} = {}", tag.source), true);
                out.extend(tokens);
            }
            _ => {
                out.push(statement(format!("set {name}")));
                out.extend(tokens);
                out.push(statement("endset".into()));
            }
        }
    }
    out.push(statement(format!(
        "if _dw_compare({}, '{operator}', {})",
        names[0], names[1]
    )));
    for (text, closer) in rest.into_iter().zip(["else", "endif"]) {
        lower(outline, text, Some(is_code), out);
        out.push(statement(closer.into()));
    }
    Ok(())
}
