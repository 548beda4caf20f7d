//! Follows a part's tags in order, to list the data that they need and every mistake in them.

use std::collections::HashSet;

use minijinja::{Environment, ErrorKind};

use super::expression::{is_name, words};
use super::outline::{Outline, Tag};
use super::record::TODAY;
use super::values::Kind;
use super::{FieldKind, TemplateField};

const BLOCKS: [&str; 8] = [
    "if",
    "for",
    "with",
    "filter",
    "macro",
    "call",
    "autoescape",
    "set",
];

struct Block {
    keyword: &'static str,
    tag: Tag,
    /// The variables of a loop, each with the path of the items that it stands for.
    variables: Vec<(String, Option<String>)>,
    /// The path of the items, if the block is a region.
    region: Option<String>,
}

pub struct Checker<'a> {
    jinja: &'a Environment<'static>,
    open: Vec<Block>,
    /// Names that the template gives values itself.
    own: HashSet<String>,
    pub fields: Vec<TemplateField>,
}

pub fn keyword(tag: &Tag) -> &str {
    let mut words = tag.source.split(|it: char| !it.is_ascii_alphabetic());
    words
        .next()
        .filter(|_| tag.is_statement)
        .unwrap_or_default()
}

impl<'a> Checker<'a> {
    pub fn new(jinja: &'a Environment<'static>) -> Self {
        let globals = jinja
            .globals()
            .map(|it| it.0)
            .chain(["loop", "caller", TODAY]);
        Self {
            jinja,
            open: Vec::new(),
            own: globals.map(str::to_owned).collect(),
            fields: Vec::new(),
        }
    }

    /// Whether no block or region is open.
    pub fn is_at_top(&self) -> bool {
        self.open.is_empty()
    }

    pub fn see(&mut self, outline: &mut Outline, tag: &Tag) {
        let keyword = keyword(tag);
        let is_typed = !tag.source.contains("_dw_") || tag.source.starts_with("_dw_cell");
        let words = if is_typed {
            words(&tag.source)
        } else {
            Vec::new()
        };
        let is_assignment = keyword == "set" && tag.source.contains('=');
        let opened = BLOCKS
            .into_iter()
            .find(|it| *it == keyword && !is_assignment);
        let within = |wanted: &[&str]| {
            self.open
                .last()
                .is_some_and(|it| wanted.contains(&it.keyword))
        };
        let source = &tag.source;
        // The tag as a template of its own.
        let alone = match (keyword, opened) {
            _ if !tag.is_statement => Ok(format!("{{{{ {source} }}}}")),
            (_, Some(_)) => Ok(format!("{{% {source} %}}{{% end{keyword} %}}")),
            ("elif", _) if within(&["if"]) => {
                Ok(format!("{{% if 0 %}}{{% {source} %}}{{% endif %}}"))
            }
            ("else", _) if within(&["if", "for"]) => Ok(String::new()),
            ("elif" | "else", _) => Err("it is not within an if".to_owned()),
            ("break" | "continue", _) => Ok(String::new()),
            _ if keyword.starts_with("end") => {
                self.close(outline, &keyword[3..]).map(|()| String::new())
            }
            _ => Ok(format!("{{% {source} %}}")),
        };
        let checked = alone.and_then(|it| {
            if is_typed {
                self.typed(&it, keyword, &words)
            } else {
                Ok(())
            }
        });
        if let Err(cause) = checked {
            outline.mistake(tag.spot.run, &tag.shown, cause);
        }

        let mut region = None;
        let slot = tag.slot.map(|index| &outline.slots[index]);
        for (slot, name) in slot
            .into_iter()
            .flat_map(|slot| slot.needs().map(move |name| (slot, name)))
        {
            let outer = self.open.iter().rev().find_map(|it| it.region.as_deref());
            let path = outer.map_or_else(
                || self.resolve(name).unwrap_or(name.clone()),
                |it| format!("{it}.{name}"),
            );
            region = matches!(slot.kind, Kind::RegionStart).then(|| format!("{path}[]"));
            let (kind, choices) = slot.describe();
            self.fields.push(TemplateField {
                name: path,
                kind,
                choices,
            });
        }
        let targets = words
            .iter()
            .skip(1)
            .take_while(|it| **it != "in" && (keyword != "set" || **it != "="));
        let targets = Vec::from_iter(targets.filter(|it| is_name(it)).map(|it| (*it).to_owned()));
        let mut variables = Vec::new();
        match keyword {
            "for" => {
                let list = words
                    .iter()
                    .skip_while(|it| **it != "in")
                    .nth(1)
                    .filter(|it| is_name(it) && targets.len() == 1);
                let items = list.and_then(|it| self.resolve(it)).map(|it| it + "[]");
                variables.extend(targets.into_iter().map(|it| (it, items.clone())));
            }
            "set" => self.own.extend(targets),
            "macro" | "call" => {
                self.own.extend(targets.first().cloned());
                variables.extend(targets.into_iter().map(|it| (it, None)));
            }
            "with" => variables.extend(
                words
                    .windows(2)
                    .filter(|it| it[1] == "=")
                    .map(|it| (it[0].to_owned(), None)),
            ),
            _ => {}
        }
        self.open.extend(opened.map(|keyword| Block {
            keyword,
            tag: tag.clone(),
            variables,
            region,
        }));
    }

    fn close(&mut self, outline: &mut Outline, keyword: &str) -> Result<(), String> {
        let depth = self.open.iter().rposition(|it| it.keyword == keyword);
        let depth = depth.ok_or(format!("there is no {keyword} for it to end"))?;
        self.abandon(outline, depth + 1);
        self.open.pop();
        Ok(())
    }

    /// Reports the blocks that are still open beyond `depth`.
    pub fn abandon(&mut self, outline: &mut Outline, depth: usize) {
        for Block { keyword, tag, .. } in self.open.drain(depth..) {
            outline.mistake(tag.spot.run, &tag.shown, format!("it has no end{keyword}"));
        }
    }

    fn typed(&mut self, alone: &str, keyword: &str, words: &[&str]) -> Result<(), String> {
        let template = self.jinja.template_from_str(alone);
        let template =
            template.map_err(|it| it.detail().unwrap_or("it is not Jinja").to_owned())?;
        let undeclared = template.undeclared_variables(false);
        for (index, &word) in words.iter().enumerate().filter(|it| is_name(it.1)) {
            let before = index.checked_sub(1).map_or("", |it| words[it]);
            let after = |offset: usize| words.get(index + offset).copied().unwrap_or_default();
            if before == "|" {
                let outcome = self.jinja.empty_state().apply_filter(word, &[]);
                if outcome.is_err_and(|it| it.kind() == ErrorKind::UnknownFilter) {
                    return Err(format!("there is no filter \"{word}\""));
                }
                continue;
            }
            let root = word.split(['.', '[']).next().unwrap_or_default();
            let Some(mut name) = self.resolve(word).filter(|_| undeclared.contains(root)) else {
                continue;
            };
            let kind = match (before, after(1), after(2)) {
                (_, "(", _) => {
                    let method = name
                        .rfind('.')
                        .ok_or(format!("there is no function \"{word}\""))?;
                    name.truncate(method);
                    FieldKind::Text
                }
                ("in", ..) if keyword == "for" => FieldKind::List,
                (_, "|", "number") => FieldKind::Number,
                (_, "|", "date" | "add_days") => FieldKind::Date,
                (_, "|", "image") => FieldKind::Image,
                (_, "|", "markdown") => FieldKind::Markdown,
                (_, "|", "yes")
                | ("if" | "elif" | "not" | "and" | "or", "" | "and" | "or" | "else", _) => {
                    FieldKind::Boolean
                }
                _ => FieldKind::Text,
            };
            self.fields.push(TemplateField {
                name,
                kind,
                choices: Vec::new(),
            });
        }
        Ok(())
    }

    /// Where in the data a name leads, unless it is the template's own.
    fn resolve(&self, name: &str) -> Option<String> {
        let (root, rest) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
        let mut variables = self.open.iter().rev().flat_map(|it| &it.variables);
        match variables.find(|it| it.0 == root) {
            Some((_, items)) => Some(items.clone()? + rest),
            None => (!self.own.contains(root)).then(|| name.to_owned()),
        }
    }
}
