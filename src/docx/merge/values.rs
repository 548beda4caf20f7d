//! What each of Word's fields and controls makes of a record's value.

use std::sync::Arc;

use minijinja::value::ValueKind;
use minijinja::{State, Value};

use super::address::Address;
use super::date::{self, Language};
use super::outline::Id;
use super::recipients::Operand;
use super::record::{Find, OWN, Scope, fold};
use super::runtime::{missing, refuse};
use super::trace::{self, Event};
use super::{FieldKind, MergeOptions, number};
use crate::wml::controls::Choice;
use crate::wml::fields::barcode::Barcode;
use crate::wml::fields::{Instruction, check_picture, escape, general_format, is_like};
use crate::xml::check_characters;

pub struct Slot {
    /// The names of the data to show. The first that the record has is used, but an address and a
    /// picture use them all.
    pub names: Vec<String>,
    pub kind: Kind,
}

pub enum Kind {
    Field(Switches),
    RegionStart,
    RegionEnd,
    /// A content control. With `has_default`, it holds text of its own, which stays if the data has
    /// none.
    Control {
        node: Id,
        input: Input,
        has_default: bool,
    },
    /// A text form field, or a question. `typed` stands if the data has no value.
    FormText {
        switches: Switches,
        typed: String,
    },
    /// An address block or a greeting. Each of its lines is a copy of `paragraph`.
    Address {
        address: Address,
        switches: Switches,
        paragraph: Option<Id>,
    },
    /// A barcode, with its `MERGEBARCODE` field.
    Barcode(Instruction),
    /// A picture, whose width is in twips.
    Picture {
        path: Operand,
        width: Option<i64>,
    },
}

/// What a control or a form field takes.
pub enum Input {
    Text,
    CheckBox,
    /// A list of choices. An open list also takes any other text.
    List {
        choices: Vec<Choice>,
        is_open: bool,
    },
    Date(String, Language),
    Picture,
}

#[derive(Default)]
pub struct Switches {
    number: Option<String>,
    date: Option<String>,
    /// The arguments of `\*`.
    forms: Vec<String>,
    before: String,
    after: String,
    /// Whether the field has `\* CHARFORMAT`, by which its result is formatted as its code is.
    pub follows_code: bool,
    pub language: Language,
}

impl Switches {
    pub fn new(given: &[(char, Option<String>)]) -> Result<Self, String> {
        let mut switches = Self::default();
        for (switch, argument) in given {
            let argument = argument.clone().filter(|text| !text.is_empty());
            match (switch, argument) {
                ('#', Some(picture)) => check_picture(switches.number.insert(picture))?,
                ('@', Some(picture)) => switches.date = Some(picture),
                ('b', text) => switches.before = text.unwrap_or_default(),
                ('f', text) => switches.after = text.unwrap_or_default(),
                ('m' | 'v' | '!', _) => {}
                ('*', Some(form)) => {
                    general_format("1", &form, None)?;
                    switches.follows_code |= form.eq_ignore_ascii_case("charformat");
                    switches
                        .forms
                        .extend((!form.eq_ignore_ascii_case("mergeformat")).then_some(form));
                }
                ('#' | '@' | '*', None) => return Err(format!("\\{switch} needs an argument")),
                _ => return Err(format!("\"\\{switch}\" is no switch of a MERGEFIELD")),
            }
        }
        Ok(switches)
    }

    pub fn apply(&self, value: Value, options: MergeOptions) -> Result<Value, String> {
        let mut text = text_of(&value)?;
        if text.trim().is_empty() {
            return Ok(Value::from(""));
        }
        if let Some(picture) = &self.number {
            text = number::read(&value, options)?.format(picture)?;
        } else if let Some(picture) = &self.date {
            text = date::format(date::read(&text, options)?, picture, self.language);
        } else if self.forms.is_empty() && self.before.is_empty() && self.after.is_empty() {
            return Ok(value);
        }
        for form in &self.forms {
            text = general_format(&text, form, options.decimal)?;
        }
        Ok(format!("{}{text}{}", self.before, self.after).into())
    }

    fn kind(&self) -> FieldKind {
        match (&self.number, &self.date) {
            (Some(_), _) => FieldKind::Number,
            (_, Some(_)) => FieldKind::Date,
            _ => FieldKind::Text,
        }
    }
}

fn text_of(value: &Value) -> Result<String, String> {
    match value.kind() {
        ValueKind::Seq | ValueKind::Map => {
            Err("its value is a list or an object, which needs a region".to_owned())
        }
        _ => Ok(number::shown(value)),
    }
}

/// Reads what people put in a column of check boxes.
pub fn is_checked(text: &str) -> Result<bool, String> {
    match &*text.trim().to_lowercase() {
        "true" | "yes" | "y" | "x" | "1" | "on" | "checked" | "☒" | "✓" => Ok(true),
        "false" | "no" | "n" | "" | "0" | "off" | "unchecked" | "☐" => Ok(false),
        _ => Err(format!("\"{text:.40}\" is neither yes nor no")),
    }
}

impl Input {
    /// The state to store, and the text to show.
    fn fill(&self, text: String, options: MergeOptions) -> Result<(String, String), String> {
        Ok(match self {
            Self::CheckBox => (u8::from(is_checked(&text)?).to_string(), String::new()),
            _ if text.trim().is_empty() => Default::default(),
            Self::Text | Self::Picture => (String::new(), text),
            Self::Date(picture, language) => {
                let date = date::read(&text, options)?;
                (date.to_string(), date::format(date, picture, *language))
            }
            Self::List { choices, is_open } => {
                let same = |label: &str| label.trim().to_lowercase() == text.trim().to_lowercase();
                let by_value = choices.iter().position(|it| it.value == text);
                match by_value.or(choices
                    .iter()
                    .position(|it| same(&it.value) || same(&it.label)))
                {
                    Some(index) => (index.to_string(), choices[index].label.clone()),
                    None if *is_open => (String::new(), text),
                    None => {
                        let labels = Vec::from_iter(choices.iter().map(|it| &*it.label)).join(", ");
                        return Err(format!(
                            "\"{text:.40}\" is not one of its choices: {labels:.200}"
                        ));
                    }
                }
            }
        })
    }
}

impl Slot {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self {
            names: vec![name.to_owned()],
            kind,
        }
    }

    /// The names that inspection lists.
    pub fn needs(&self) -> impl Iterator<Item = &String> {
        let uses_all = matches!(self.kind, Kind::Address { .. } | Kind::Picture { .. });
        let names = self
            .names
            .iter()
            .take(if uses_all { usize::MAX } else { 1 });
        names.filter(|name| !name.starts_with(OWN))
    }

    /// What inspection calls the slot, and its choices.
    pub fn describe(&self) -> (FieldKind, Vec<String>) {
        let kind = match &self.kind {
            Kind::Field(switches) | Kind::FormText { switches, .. } => switches.kind(),
            Kind::RegionStart | Kind::RegionEnd => FieldKind::List,
            Kind::Address { .. } | Kind::Barcode(_) => FieldKind::Text,
            Kind::Picture { .. } => FieldKind::Image,
            Kind::Control { input, .. } => match input {
                Input::Text => FieldKind::Text,
                Input::CheckBox => FieldKind::Boolean,
                Input::Date(..) => FieldKind::Date,
                Input::Picture => FieldKind::Image,
                Input::List { choices, .. } => {
                    return (
                        FieldKind::Text,
                        choices.iter().map(|it| it.label.clone()).collect(),
                    );
                }
            },
        };
        (kind, Vec::new())
    }

    pub fn evaluate(
        &self,
        state: &State,
        options: MergeOptions,
    ) -> Result<Value, minijinja::Error> {
        let scope = Scope::of(state)?;
        let find = |name: &str| scope.find(name, state);
        if let Some(printed) = self
            .compose(&find, scope.has_record(), options)
            .map_err(refuse)?
        {
            return Ok(printed.into());
        }
        let mut found = self.names.iter().map(|name| find(name));
        let value = found
            .find_map(Result::transpose)
            .transpose()
            .map_err(refuse)?;
        let has_default = match &self.kind {
            Kind::Control { has_default, .. } => *has_default,
            Kind::FormText { typed, .. } => !typed.trim().is_empty(),
            _ => false,
        };
        if value.is_none() && !has_default && !options.blanks {
            return Err(missing(&self.names[0]));
        }
        self.format(value, &scope, options).map_err(refuse)
    }

    /// What a field that takes several values prints. `None` for any other.
    fn compose(
        &self,
        find: &Find,
        has_record: bool,
        options: MergeOptions,
    ) -> Result<Option<String>, String> {
        Ok(Some(match &self.kind {
            Kind::Address { .. } if !has_record => String::new(),
            Kind::Address {
                address,
                switches,
                paragraph,
            } => {
                let lines = address.lines(find, options.blanks)?.into_iter();
                let lines = lines.map(|line| Ok(switches.apply(line.into(), options)?.to_string()));
                let between = paragraph.map_or(", ".into(), |paragraph| {
                    trace::write(&Event::Leave(paragraph))
                });
                lines.collect::<Result<Vec<_>, String>>()?.join(&between)
            }
            Kind::Picture { path, width } => match &*path.picture(find, options)? {
                "" => String::new(),
                source => trace::write(&Event::Image {
                    source,
                    alt: "",
                    width: *width,
                    height: None,
                }),
            },
            _ => return Ok(None),
        }))
    }

    fn format(
        &self,
        value: Option<Value>,
        scope: &Arc<Scope>,
        options: MergeOptions,
    ) -> Result<Value, String> {
        Ok(match (&self.kind, value) {
            (Kind::Field(switches), value) => switches.apply(value.unwrap_or_default(), options)?,
            (Kind::FormText { switches, .. }, Some(value)) => switches.apply(value, options)?,
            (Kind::FormText { typed, .. }, None) => typed.into(),
            (Kind::Barcode(field), value) => barcode(field, &text_of(&value.unwrap_or_default())?)?,
            (Kind::Address { .. } | Kind::Picture { .. }, _) => unreachable!("they are composed"),
            (Kind::RegionStart | Kind::RegionEnd, value) => {
                let value = value.unwrap_or_default();
                let items = match value.kind() {
                    ValueKind::Map => vec![value],
                    ValueKind::Seq => value.try_iter().into_iter().flatten().collect(),
                    _ if text_of(&value)?.is_empty() => Vec::new(),
                    _ => return Err("its value is not a list".to_owned()),
                };
                let name = fold(&self.names[0]);
                items
                    .into_iter()
                    .map(|item| scope.enter(&name, item))
                    .collect()
            }
            (Kind::Control { node, .. }, None) => trace::write(&Event::Whole(*node)).into(),
            (Kind::Control { node, input, .. }, Some(value)) => {
                let (state, text) = input.fill(text_of(&value)?, options)?;
                trace::write(&Event::Fill {
                    node: *node,
                    state: &state,
                    text: &trace::plain(&text),
                })
                .into()
            }
        })
    }
}

/// As in Word, a `MERGEBARCODE` becomes a `DISPLAYBARCODE` with the same switches.
fn barcode(field: &Instruction, text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok("".into());
    }
    check_characters(text).map_err(|error| error.message)?;
    let quoted = escape(text);
    let mut code = format!(" DISPLAYBARCODE \"{quoted}\" {} ", field.arguments[1]);
    for (switch, argument) in &field.switches {
        code += &format!("\\{switch} ");
        code.extend(argument.iter().flat_map(|argument| [argument, " "]));
    }
    Barcode::of(&Instruction::parse(&code))?;
    Ok(trace::write(&Event::Field(&code)).into())
}

/// The test of an IF field. Two numbers or dates are compared as such; `?` and `*` on the right are wildcards.
pub fn compare(
    left: &Value,
    operator: &str,
    right: &Value,
    options: MergeOptions,
) -> Result<bool, String> {
    let plain = |value: &Value| match value.as_str() {
        Some(text) => Value::from(trace::plain(text)),
        None if value.is_none() => Value::from(""),
        None => value.clone(),
    };
    let (left, right) = (plain(left), plain(right));
    let texts = [left.to_string(), right.to_string()];
    let is_equality = matches!(operator, "=" | "<>");
    // As a workbook's dates come. Two texts such as 1.2.10 may well be no dates.
    let is_iso = |text: &String| date::is_iso(text);
    let order = if texts[0] == texts[1] {
        std::cmp::Ordering::Equal
    } else if number::is_number(&left) && number::is_number(&right) {
        number::read(&left, options)?.compare(&number::read(&right, options)?)
    } else if left.kind() == ValueKind::Bool {
        left.is_true().cmp(&is_checked(&texts[1])?)
    } else if let [Ok(left), Ok(right)] =
        texts.each_ref().map(|it| it.to_lowercase().parse::<bool>())
    {
        left.cmp(&right)
    } else if texts.iter().all(|it| date::is_date(it)) && (!is_equality || texts.iter().any(is_iso))
    {
        date::read(&texts[0], options)?.cmp(&date::read(&texts[1], options)?)
    } else if let Some(text) = stray_beside_date(&texts, is_equality) {
        return Err(date::unreadable(text));
    } else if is_equality {
        return Ok(is_like(&texts[0], &texts[1]) == (operator == "="));
    } else if number::is_number(&right) {
        // As in Word, an empty field counts as zero.
        let left = if texts[0].trim().is_empty() {
            0.0
        } else {
            number::read(&left, options)?.to_f64()
        };
        left.total_cmp(&number::read(&right, options)?.to_f64())
    } else {
        texts[0].cmp(&texts[1])
    };
    Ok(match operator {
        "=" => order.is_eq(),
        "<>" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        _ => order.is_ge(),
    })
}

/// The text that is compared with a date and is none, such as the number that Excel keeps a date as.
fn stray_beside_date(texts: &[String; 2], is_equality: bool) -> Option<&str> {
    let is_number = |text: &str| number::is_number(&text.into());
    let is_day = |text: &str| date::is_date(text) && !is_number(text);
    let mut sides = [(&texts[0], &texts[1]), (&texts[1], &texts[0])].into_iter();
    let (_, stray) = sides
        .find(|(own, other)| is_day(own) && !date::is_date(other) && !other.trim().is_empty())?;
    // A word is simply not equal to a date.
    (!is_equality || is_number(stray) && texts.iter().any(|text| date::is_iso(text)))
        .then_some(stray)
}
