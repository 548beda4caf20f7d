//! Writes blocks as Markdown, rebuilding the nesting of lists and quotes from levels and indents.

use super::inline::{self, Place, escape};
use super::{Reader, text};
use crate::Error;
use crate::read::conventions::{DONE_TASK, INDENT, OPEN_TASK, Role};
use crate::story::{Block, Cell, Paragraph, Table};
use crate::wml::numbering::{LEVELS, Label};
use crate::xml::Element;

pub fn write(reader: &mut Reader, blocks: &[Block]) -> Result<String, Error> {
    let mut writer = Writer::default();
    writer.blocks(reader, blocks)?;
    Ok(writer.out)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Quote,
    Item {
        level: usize,
        /// The number and the character after it, in an ordered list.
        number: Option<(u32, char)>,
    },
}

impl Container {
    /// What starts its first line.
    fn opener(self) -> String {
        match self {
            Self::Quote => "> ".into(),
            Self::Item { number: None, .. } => "- ".into(),
            Self::Item {
                number: Some((number, delimiter)),
                ..
            } => format!("{number}{delimiter} "),
        }
    }

    /// What starts its other lines.
    fn margin(self) -> String {
        match self {
            Self::Quote => self.opener(),
            Self::Item { .. } => " ".repeat(self.opener().len()),
        }
    }
}

/// The last block written, as far as it decides whether a blank line follows.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Previous {
    #[default]
    Other,
    TightItem,
    EmptyItem,
}

#[derive(Default)]
struct Writer {
    out: String,
    open: Vec<Container>,
    previous: Previous,
}

/// The number of containers that an indent stands for, if it is one that `append` writes.
fn depth_of(indent: Option<i64>) -> Option<usize> {
    let indent = indent.filter(|indent| indent % INDENT == 0)?;
    usize::try_from(indent / INDENT)
        .ok()
        .filter(|depth| (1..=LEVELS).contains(depth))
}

/// A label that Markdown can express as the marker of an ordered item.
pub fn as_number(label: &Label) -> Option<(u32, char)> {
    let digits = label.text.strip_suffix(['.', ')'])?;
    let number: u32 = digits.parse().ok().filter(|_| digits.len() < 10)?;
    (number.to_string() == digits).then_some((number, label.text.chars().next_back()?))
}

impl Writer {
    fn blocks(&mut self, reader: &mut Reader, blocks: &[Block]) -> Result<(), Error> {
        for block in blocks {
            match block {
                Block::Paragraph(paragraph) => self.paragraph(reader, paragraph)?,
                Block::Table(table) => {
                    let indent = table
                        .properties
                        .and_then(|it| it.w("tblInd")?.w_length("w"));
                    let depth = depth_of(indent).unwrap_or(0).min(self.open.len());
                    let containers = self.open[..depth].to_vec();
                    self.emit(containers, depth, &pipe_table(reader, table)?, false);
                }
                Block::TextBox(blocks) => self.blocks(reader, blocks)?,
                Block::Graphic(part) => {
                    for line in reader.graphic_lines(part)? {
                        self.emit(Vec::new(), 0, &escape(line.trim(), Place::Paragraph), false);
                    }
                }
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, reader: &mut Reader, paragraph: &Paragraph) -> Result<(), Error> {
        let properties = paragraph.properties;
        let property = |name| properties.and_then(|it| it.w(name));
        let bordered = |side| {
            let line = property("pBdr").and_then(|it| it.value_of(side));
            line.is_some_and(|line| line != "nil" && line != "none")
        };
        let role = Role::of(&reader.styles, properties);
        let mut label = reader.label(paragraph)?;
        let depth =
            depth_of(property("ind").and_then(|it| it.w_length("left").or(it.w_length("start"))));
        let quoted = role == Role::Quote || depth.is_some() && bordered("left");

        let content = match role {
            Role::Code => fenced(&text::plain(reader, paragraph)?),
            Role::Heading(level) => {
                let number = label.take_if(|label| !label.bullet);
                let number =
                    number.map_or(String::new(), |it| escape(&it.text, Place::Heading) + " ");
                match number + &inline::write(reader, paragraph, Place::Heading)? {
                    text if text.is_empty() => text,
                    text => format!("{} {}", "#".repeat(level.min(6)), text.trim_end()),
                }
            }
            Role::Text | Role::Quote => inline::write(reader, paragraph, Place::Paragraph)?,
        };
        match label {
            Some(label) => {
                let tight = properties.and_then(|it| it.switch("contextualSpacing"));
                self.item(&label, &content, quoted.then(|| depth.unwrap_or(2)));
                if content.is_empty() {
                    self.previous = Previous::EmptyItem;
                } else if tight != Some(false) {
                    self.previous = Previous::TightItem;
                }
            }
            None if !content.is_empty() => self.place(&content, depth, quoted),
            None if bordered("bottom") => self.place("---", depth, quoted),
            None => {}
        }
        Ok(())
    }

    /// The open containers, at most `depth` of them, that a block can be inside.
    fn continued(&self, depth: usize, quoted: bool) -> Vec<Container> {
        let open = self.open.iter().copied().take(depth);
        open.take_while(|&it| quoted || it != Container::Quote)
            .collect()
    }

    /// Writes a block that is not the start of an item.
    fn place(&mut self, content: &str, depth: Option<usize>, quoted: bool) {
        let depth = depth.unwrap_or(usize::from(quoted));
        let mut containers = self.continued(depth, quoted);
        if quoted && !containers.contains(&Container::Quote) {
            containers.truncate(depth - 1);
        }
        let kept = containers.len();
        if quoted {
            containers.resize(depth, Container::Quote);
        }
        self.emit(containers, kept, content, false);
    }

    /// `quoted_depth` counts the item itself, and is given only inside a quote.
    fn item(&mut self, label: &Label, content: &str, quoted_depth: Option<usize>) {
        let around = quoted_depth.map(|depth| depth - 1);
        let mut containers = self.continued(around.unwrap_or(usize::MAX), around.is_some());
        let is_inner =
            |it: &Container| matches!(it, Container::Item { level, .. } if *level >= label.level);
        containers.truncate(containers.iter().position(is_inner).unwrap_or(usize::MAX));
        let kept = containers.len();
        containers.resize(around.unwrap_or(kept), Container::Quote);

        let mut number = as_number(label);
        let sibling = self.open.get(kept).filter(|_| kept == containers.len());
        let continues = match (sibling, &mut number) {
            (Some(Container::Item { number: None, .. }), None) => true,
            (
                Some(Container::Item {
                    number: Some(last), ..
                }),
                Some((own, delimiter)),
            ) => {
                // Markdown counts on from the first item, and only a new delimiter starts a new list.
                let follows = last.0 + 1 == *own;
                *delimiter = if follows == (last.1 == '.') { '.' } else { ')' };
                follows
            }
            _ => false,
        };
        let prefix = match (&*label.text, number) {
            (OPEN_TASK, _) => "[ ] ".into(),
            (DONE_TASK, _) => "[x] ".into(),
            (text, None) if !label.bullet => escape(text, Place::Paragraph) + " ",
            _ => String::new(),
        };
        // Only such a list can follow a line of text without being taken for more of it.
        let interrupts = !content.is_empty() && number.is_none_or(|(number, _)| number == 1);
        let nested = kept == self.open.len();
        let inner = self.open[..kept].iter().any(|&it| it != Container::Quote);
        let tight = self.previous == Previous::TightItem
            && (continues || if nested { interrupts } else { inner });

        let level = label.level;
        containers.push(Container::Item { level, number });
        let tight = tight || continues && self.previous == Previous::EmptyItem;
        self.emit(containers, kept, &(prefix + content), tight);
    }

    /// Writes a block inside `containers`, of which the first `kept` are already open.
    fn emit(&mut self, containers: Vec<Container>, kept: usize, content: &str, tight: bool) {
        let margin = |containers: &[Container]| -> String {
            containers.iter().map(|it| it.margin()).collect()
        };
        let outer = margin(&containers[..kept]);
        // A blank line would end an item that has nothing in it yet.
        let fills_item = self.previous == Previous::EmptyItem && kept == self.open.len();
        if !self.out.is_empty() && !tight && !fills_item {
            self.out.extend([outer.trim_end(), "\n"]);
        }
        let first = (containers[kept..].iter()).fold(outer, |prefix, it| prefix + &it.opener());
        let others = margin(&containers);
        for (index, line) in content.split('\n').enumerate() {
            let prefix = if index == 0 { &first } else { &others };
            let prefix = if line.is_empty() {
                prefix.trim_end()
            } else {
                prefix
            };
            self.out.extend([prefix, line, "\n"]);
        }
        self.open = containers;
        self.previous = Previous::Other;
    }
}

pub fn fenced(code: &str) -> String {
    let fence = "`".repeat(inline::longest_backtick_run(code).max(2) + 1);
    format!("{fence}\n{code}\n{fence}")
}

/// Markdown wants a header, so the first row is one.
fn pipe_table(reader: &mut Reader, table: &Table) -> Result<String, Error> {
    let columns = table.columns();
    let mut lines = Vec::new();
    for row in &table.rows {
        let (mut cells, mut rules) = (Vec::new(), Vec::new());
        for cell in row {
            // The table is split at bars before anything else is parsed, even code.
            cells.push(
                cell_lines(reader, &cell.blocks)?
                    .join("<br>")
                    .replace('|', "\\|"),
            );
            cells.resize(cells.len() + cell.span - 1, String::new());
            rules.resize(cells.len(), alignment_rule(cell));
        }
        if lines.is_empty() {
            cells.resize(columns, String::new());
            rules.resize(columns, "---");
            lines.extend([cells.join(" | "), rules.join(" | ")]);
        } else {
            lines.push(cells.join(" | "));
        }
    }
    Ok(format!("| {} |", lines.join(" |\n| ")))
}

fn alignment_rule(cell: &Cell) -> &'static str {
    let properties: Option<&Element> = match cell.blocks.first() {
        Some(Block::Paragraph(paragraph)) => paragraph.properties,
        _ => None,
    };
    match properties.and_then(|it| it.value_of("jc")).as_deref() {
        Some("left" | "start") => ":--",
        Some("center") => ":-:",
        Some("right" | "end") => "--:",
        _ => "---",
    }
}

/// A cell holds only one line of Markdown, so its blocks are flattened.
fn cell_lines(reader: &mut Reader, blocks: &[Block]) -> Result<Vec<String>, Error> {
    let mut lines = Vec::new();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => {
                let label = reader.label(paragraph)?.map_or(String::new(), |label| {
                    let task = [OPEN_TASK, DONE_TASK].contains(&&*label.text);
                    let text = if label.bullet && !task {
                        "•"
                    } else {
                        &label.text
                    };
                    escape(text, Place::Cell) + " "
                });
                lines.push(label + &inline::write(reader, paragraph, Place::Cell)?);
            }
            Block::Table(table) => {
                for row in &table.rows {
                    let mut cells = Vec::new();
                    for cell in row {
                        cells.push(cell_lines(reader, &cell.blocks)?.join(" "));
                    }
                    lines.push(cells.join("; "));
                }
            }
            Block::TextBox(blocks) => lines.append(&mut cell_lines(reader, blocks)?),
            Block::Graphic(part) => {
                let words = reader.graphic_lines(part)?;
                lines.extend(words.iter().map(|line| escape(line, Place::Cell)));
            }
        }
    }
    lines.retain(|line| !line.is_empty());
    Ok(lines)
}
