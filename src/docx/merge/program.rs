//! Compiles one part to a Jinja program that prints a [trace](super::trace).

use std::collections::HashMap;

use minijinja::{Environment, Value};

use super::check::{Checker, keyword};
use super::lists::{Numbering, Survey};
use super::outline::{Outline, Tag, Token};
use super::setup::Setup;
use super::trace::{self, Event};
use super::{
    Inspection, MergeOptions, attributes, controls, expression, fields, record, regions, runtime,
    tags,
};
use crate::wml::bookmarks::key;
use crate::wml::fields::codes::{Code, Source};
use crate::xml::Ns;
use crate::{Document, Error};

/// The loop that stands for the records of a combined document.
pub const RECORDS: usize = 0;

pub struct Program {
    pub outline: Outline,
    jinja: Environment<'static>,
    /// The tags in the order of the source, so that an error's place tells the tag.
    tags: Vec<Tag>,
    /// Whether the part has anything to merge.
    pub is_live: bool,
    /// What the part's fields are computed from.
    pub source: Source,
    /// The loop around each loop. [`RECORDS`] is the first, and has none.
    pub loops: Vec<Option<usize>>,
    /// The innermost loop around each bookmark, by its key.
    pub bookmarks: HashMap<String, usize>,
    /// The loop in each round of which a list starts again, by the list's id.
    pub restarts: HashMap<i64, usize>,
}

impl Program {
    /// Adds what the part needs, and its mistakes, to `inspection`.
    pub fn compile(
        document: &Document,
        part: &str,
        numbering: &Numbering,
        setup: &Setup,
        options: MergeOptions,
        inspection: &mut Inspection,
    ) -> Result<Self, Error> {
        let (mut outline, original) = Outline::of(document, part)?;
        outline.setup = setup.clone();
        outline.recipients = std::mem::take(&mut inspection.recipients);
        let tokens = tags::find(&mut outline, original.clone());
        let mut tokens = attributes::find(&mut outline, document, tokens)?;
        for pass in [fields::find, regions::pair, controls::find] {
            tokens = pass(&mut outline, tokens);
        }
        inspection.recipients = std::mem::take(&mut outline.recipients);
        let bare = runtime::environment(options, Vec::new());
        let mut checker = Checker::new(&bare);
        let mut survey = Survey::default();
        let (mut source, mut tags, mut bookmarks) = (String::new(), Vec::new(), HashMap::new());
        let (mut loops, mut around) = (vec![None], vec![RECORDS]);
        // The tokens up to here are within an element that is copied whole.
        let mut copied = 0;
        let (mut has_stepped, mut is_guarded) = (false, false);
        for (index, token) in tokens.iter().enumerate() {
            // On a label that has no record, Word's fields are blank and Jinja's tags are left out.
            if let Token::Tag(tag) = token
                && has_stepped
                && checker.is_at_top()
                && (!tag.source.contains("_dw_") || keyword(tag) == "filter")
            {
                source += "{% if _dw_has_record() %}";
                is_guarded = true;
            }
            let mut write = |event: Event| source += &trace::write(&event);
            match token {
                Token::Enter(id) | Token::Leaf(id) => {
                    let node = &outline.nodes[*id];
                    match outline.tag(*id) {
                        "p" => survey.see(numbering, node, &around),
                        "bookmarkStart" => {
                            let name = node.element.w_attribute("name").unwrap_or_default();
                            bookmarks.insert(key(&name), around[around.len() - 1]);
                        }
                        _ => {}
                    }
                    if index < copied {
                        continue;
                    }
                    if !node.is_open && tokens[index..].starts_with(&original[node.tokens.clone()])
                    {
                        copied = index + node.tokens.len();
                        write(Event::Whole(*id));
                    } else if !node.element.is(Ns::W, "r") {
                        write(Event::Enter(*id));
                    }
                }
                _ if index < copied => {}
                Token::Leave(id) if outline.tag(*id) == "r" => {}
                Token::Leave(id) => write(Event::Leave(*id)),
                Token::Text(spot, text) => {
                    write(Event::At(*spot, false));
                    source += &text.replace('{', "{{ '{' }}");
                }
                Token::Tag(tag) => {
                    if tag.source.starts_with(fields::STEP) {
                        has_stepped = true;
                        if !checker.is_at_top() {
                            let cause = "it cannot be in a region or a Jinja block";
                            outline.mistake(tag.spot.run, &tag.shown, cause);
                        }
                    }
                    checker.see(&mut outline, tag);
                    let code = if tag.source.contains("_dw_") {
                        tag.source.clone()
                    } else {
                        expression::with_types(&tag.source)
                    };
                    if !tag.is_statement || keyword(tag) == "call" {
                        write(Event::At(tag.spot, true));
                    }
                    source += &if tag.is_statement {
                        format!("{{%\n{code} %}}")
                    } else {
                        format!("{{{{\n{code} }}}}")
                    };
                    tags.push((**tag).clone());
                    match keyword(tag) {
                        "for" => {
                            source += &trace::write(&Event::Round(loops.len()));
                            loops.push(around.last().copied());
                            around.push(loops.len() - 1);
                        }
                        "endfor" if around.len() > 1 => {
                            source.extend(around.pop().map(|it| trace::write(&Event::Done(it))))
                        }
                        _ => {}
                    }
                    if checker.is_at_top() && std::mem::take(&mut is_guarded) {
                        source += "{% endif %}";
                    }
                }
            }
        }
        checker.abandon(&mut outline, 0);
        inspection.fields.append(&mut checker.fields);

        let mut jinja = runtime::environment(options, std::mem::take(&mut outline.slots));
        if outline.mistakes.is_empty()
            && let Err(error) = jinja.add_template_owned("", source)
        {
            let (run, shown) =
                tag_at(&tags, &error).map_or((0, "the template"), |it| (it.spot.run, &it.shown));
            outline.mistake(run, shown, runtime::explain(&error));
        }
        inspection.mistakes.append(&mut outline.mistakes);
        let source = source_of(&outline, part == document.main);
        Ok(Self {
            is_live: tokens != original || source > Source::Clock,
            source,
            restarts: survey.restarts(),
            outline,
            jinja,
            tags,
            loops,
            bookmarks,
        })
    }

    pub fn run(&self, context: &Value) -> Result<String, Error> {
        runtime::run(&self.jinja, context).map_err(|cause| {
            let mut error = runtime::explain(&cause);
            if let Some(tag) = tag_at(&self.tags, &cause) {
                error = error.at(format_args!("{:.120}", tag.shown));
            }
            match record::place(context) {
                Some(place) => error.at(format_args!("record {place} of the sheet")),
                None => error,
            }
        })
    }
}

fn source_of(outline: &Outline, is_body: bool) -> Source {
    let of_code = |Code { instruction, .. }: &Code| match &*instruction.name {
        // In a header it depends on the page, and is computed when that is laid out.
        "STYLEREF" if !is_body => Source::Nothing,
        "PAGEREF" => Source::Content,
        _ => Source::of(instruction),
    };
    let sources = outline.codes.all.iter().map(of_code);
    sources.max().unwrap_or_default()
}

fn tag_at<'a>(tags: &'a [Tag], error: &minijinja::Error) -> Option<&'a Tag> {
    // A tag's code is on the line after its opening delimiter.
    let offset = error.range()?.start;
    let before = error.template_source()?.get(..offset)?;
    let lines = before.matches("{{\n").count() + before.matches("{%\n").count();
    tags.get(lines.checked_sub(1)?)
}

/// A text outside the stories, such as the title, with tags in it.
pub struct Phrase(pub(super) Environment<'static>);

impl Phrase {
    pub fn compile(text: &str, options: MergeOptions) -> Result<Self, Error> {
        Self::compile_in(runtime::environment(options, Vec::new()), text.to_owned())
    }

    pub fn compile_in(mut jinja: Environment<'static>, text: String) -> Result<Self, Error> {
        let added = jinja.add_template_owned("", text);
        added.map_err(|error| runtime::explain(&error))?;
        Ok(Self(jinja))
    }

    /// The names that the program takes from the record.
    pub fn fields(&self) -> Vec<String> {
        let template = self.0.get_template("").expect("it was compiled");
        let mut names = Vec::from_iter(template.undeclared_variables(false));
        names.retain(|name| name != record::TODAY);
        names.sort();
        names
    }

    pub fn run(&self, context: &Value) -> Result<String, Error> {
        let trace = runtime::run(&self.0, context).map_err(|error| runtime::explain(&error))?;
        Ok(trace::plain(&trace))
    }
}
