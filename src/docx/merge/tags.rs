//! Finds the Jinja tags typed in a part, however Word has split them, and applies docxtpl's forms.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::attributes::with_plain_tags;
use super::outline::{Id, Outline, Spot, Tag, Token};
use crate::wml::names::is_ignorable;

/// How to write a delimiter as text.
const ESCAPES: [(&str, &str); 4] = [("{_{", "{{"), ("}_}", "}}"), ("{_%", "{%"), ("%_}", "%}")];

/// What stands in place of a stretch of a paragraph's text.
enum Found {
    Literal(&'static str),
    Tag(Typed),
}

struct Typed {
    /// The second character of the opening delimiter.
    kind: char,
    /// The element that the tag replaces.
    replaces: Option<&'static str>,
    joins: (bool, bool),
    source: String,
    shown: String,
}

/// What the tags ask of the tokens around them.
#[derive(Default)]
struct Effects {
    /// The tags that stand in place of each paragraph, row or cell.
    replaced: HashMap<Id, Vec<Token>>,
    /// The index of each tag with a `-`, and on which sides.
    joins: Vec<(usize, (bool, bool))>,
}

pub fn find(outline: &mut Outline, mut tokens: Vec<Token>) -> Vec<Token> {
    for token in &mut tokens {
        if let Token::Text(Spot { is_code: true, .. }, code) = token
            && code.contains('%')
        {
            *code = with_plain_tags(code).into_owned();
        }
    }
    let mut paragraphs: BTreeMap<Id, (Id, String)> = BTreeMap::new();
    for token in &tokens {
        if let Token::Text(spot, text) = token
            && !outline.is_stored_result(spot.run)
        {
            let paragraph = outline.enclosing(spot.run, "p").unwrap_or(0);
            paragraphs
                .entry(paragraph)
                .or_insert((spot.run, String::new()))
                .1 += text;
        }
    }
    let mut is_raw = false;
    // For each paragraph, the bytes passed so far and what is still to come, last first.
    let mut pending = HashMap::new();
    for (paragraph, (run, text)) in paragraphs {
        let mut found = scan(&text, &mut is_raw, &mut |shown, cause| {
            outline.mistake(run, shown, cause)
        });
        if !found.is_empty() {
            found.reverse();
            pending.insert(paragraph, (0, found));
        }
    }

    let (mut out, mut effects) = (Vec::new(), Effects::default());
    for token in tokens {
        let (Token::Text(Spot { run: id, .. }, _) | Token::Leaf(id)) = token else {
            out.push(token);
            continue;
        };
        let paragraph = outline.enclosing(id, "p").unwrap_or(0);
        let own = pending.get_mut(&paragraph);
        let Some((passed, found)) = own.filter(|_| !outline.is_stored_result(id)) else {
            out.push(token);
            continue;
        };
        let Token::Text(spot, text) = token else {
            let is_inside = found.last().is_some_and(|it| it.0.start < *passed);
            out.extend((!is_inside || !matches!(outline.tag(id), "br" | "tab")).then_some(token));
            continue;
        };
        let (start, end) = (*passed, *passed + text.len());
        let mut done = start;
        let keep = |range: Range<usize>| {
            let piece = text.get(range.start - start..range.end.max(start) - start);
            piece
                .filter(|it| !it.is_empty())
                .map(|it| Token::Text(spot, it.to_owned()))
        };
        while let Some((range, what)) = found.last().filter(|it| it.0.start < end) {
            if range.start >= start {
                out.extend(keep(done..range.start));
                match what {
                    Found::Literal(text) => out.push(Token::Text(spot, (*text).to_owned())),
                    Found::Tag(typed) => place(outline, typed, spot, &mut out, &mut effects),
                }
            }
            done = range.end.min(end);
            if range.end > end {
                break;
            }
            found.pop();
        }
        out.extend(keep(done..end));
        *passed = end;
    }
    let out = join(outline, out, &effects.joins);
    replace(outline, out, effects.replaced)
}

/// The tokens of a text that stands in no paragraph.
pub fn in_text(outline: &mut Outline, spot: Spot, text: &str) -> Vec<Token> {
    let found = scan(text, &mut false, &mut |shown, cause| {
        outline.mistake(spot.run, shown, cause)
    });
    let (mut out, mut done) = (Vec::new(), 0);
    for (range, what) in found {
        out.push(Token::Text(spot, text[done..range.start].to_owned()));
        done = range.end;
        match what {
            Found::Literal(text) => out.push(Token::Text(spot, text.to_owned())),
            Found::Tag(Typed { kind: '#', .. }) => {}
            Found::Tag(typed) => {
                let mut tag = Tag::statement(spot, typed.source, &typed.shown);
                tag.is_statement = typed.kind == '%';
                out.push(tag.into());
            }
        }
    }
    out.push(Token::Text(spot, text[done..].to_owned()));
    out
}

/// A plain Jinja text in which `change` has had the source of each tag.
pub fn rewrite(text: &str, change: impl Fn(&str) -> String) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (range, found) in scan(text, &mut false, &mut |_, _| {}) {
        if let Found::Tag(Typed {
            kind: '{' | '%',
            joins,
            ..
        }) = found
        {
            let source =
                range.start + 2 + usize::from(joins.0)..range.end - 2 - usize::from(joins.1);
            out.extend([
                &text[done..source.start],
                &change(text.get(source.clone()).unwrap_or_default()),
            ]);
            done = source.end.max(source.start);
        }
    }
    out + &text[done..]
}

fn scan(
    text: &str,
    is_raw: &mut bool,
    mistake: &mut dyn FnMut(&str, &str),
) -> Vec<(Range<usize>, Found)> {
    let (mut found, mut at) = (Vec::new(), 0);
    // Once a delimiter is known to be absent, the rest is not searched for it again.
    let mut absent = Vec::new();
    while let Some(offset) = text[at..].find(['{', '}', '%']) {
        at += offset;
        let rest = &text[at..];
        if let Some((_, meant)) = ESCAPES.iter().find(|it| !*is_raw && rest.starts_with(it.0)) {
            found.push((at..at + 3, Found::Literal(meant)));
            at += 3;
            continue;
        }
        let closer = match rest.get(..2) {
            Some("{%") => "%}",
            Some("{{") if !*is_raw => "}}",
            Some("{#") if !*is_raw => "#}",
            _ => "",
        };
        let is_sought = !closer.is_empty() && !absent.contains(&closer);
        let Some(length) = is_sought.then(|| tag_length(rest, closer)).flatten() else {
            if is_sought {
                let opening = &rest[..rest.floor_char_boundary(30)];
                mistake(
                    opening,
                    &format!("its paragraph has no {closer} to close it"),
                );
                absent.push(closer);
            }
            at += 1;
            continue;
        };
        let typed = Typed::parse(&rest[..length]);
        let range = at..at + length;
        at = range.end;
        match (typed.kind, &*typed.source, *is_raw) {
            ('%', "raw", false) | ('%', "endraw", true) => {
                *is_raw = !*is_raw;
                found.push((range, Found::Tag(Typed { kind: '#', ..typed })));
            }
            (.., true) => {}
            _ => found.push((range, Found::Tag(typed))),
        }
    }
    found
}

/// Undoes Word's typography.
fn straight(character: char) -> char {
    match character {
        '“' | '”' | '„' => '"',
        '‘' | '’' | '‚' => '\'',
        other => other,
    }
}

/// A delimiter within quotation marks closes nothing, unless they are never closed.
fn tag_length(text: &str, closer: &str) -> Option<usize> {
    let first = text[2..].find(closer)? + 4;
    let (mut quote, mut is_escaped) = (None, false);
    for (at, character) in text
        .char_indices()
        .skip(2)
        .take_while(|it| it.0 < first + 1000)
    {
        match (quote, straight(character)) {
            _ if std::mem::take(&mut is_escaped) => {}
            (None, _) if text[at..].starts_with(closer) => return Some(at + 2),
            (None, mark @ ('"' | '\'')) if closer != "#}" => quote = Some(mark),
            (Some(_), '\\') => is_escaped = true,
            (Some(open), mark) if open == mark => quote = None,
            _ => {}
        }
    }
    Some(first)
}

impl Typed {
    fn parse(shown: &str) -> Self {
        let inner = &shown[2..shown.len() - 2];
        let joins = (inner.starts_with('-'), inner.ends_with('-'));
        let inner = inner.strip_prefix('-').unwrap_or(inner);
        let inner = inner.strip_suffix('-').unwrap_or(inner);
        let mut forms = ["p", "tr", "tc", "r"].into_iter().filter_map(|form| {
            let rest = inner
                .strip_prefix(form)?
                .strip_prefix(char::is_whitespace)?
                .trim();
            // In `{{p }}` and `{{r * 2}}`, the letter is a variable.
            let is_operand = rest.is_empty() || rest.starts_with(['|', '*', '+', '/', '~']);
            (!is_operand).then_some((form, rest))
        });
        let (form, source) = forms.next().unzip();
        let mut quote = None;
        let plain = |character| match (quote, straight(character)) {
            (None, mark @ ('"' | '\'')) => *quote.insert(mark),
            (Some(open), mark) if open == mark => quote.take().unwrap_or(mark),
            (None, '\u{A0}') | (_, '\n' | '\r') => ' ',
            (None, '–') => '-',
            (_, other) => other,
        };
        Self {
            kind: char::from(shown.as_bytes()[1]),
            replaces: form.filter(|it| *it != "r"),
            joins,
            source: source.unwrap_or(inner).trim().chars().map(plain).collect(),
            shown: shown.to_owned(),
        }
    }
}

fn place(
    outline: &mut Outline,
    typed: &Typed,
    spot: Spot,
    out: &mut Vec<Token>,
    effects: &mut Effects,
) {
    let mut tag = Tag::statement(spot, &typed.source, &typed.shown);
    tag.is_statement = typed.kind == '%';
    let (keyword, argument) = typed.source.split_once(' ').unwrap_or((&typed.source, ""));
    let for_cell = match (typed.kind, keyword) {
        ('%', "cellbg" | "colspan") => Some(format!("_dw_cell('{keyword}', {argument})")),
        ('%', "vm") => Some("_dw_cell('vm', loop.index0)".to_owned()),
        ('%', "hm") => Some("_dw_cell('hm', loop.length if loop.first else 0)".to_owned()),
        _ => None,
    };
    let table = outline.enclosing(spot.run, "tbl");
    if table.is_none() && (for_cell.is_some() || matches!(typed.replaces, Some("tr" | "tc"))) {
        outline.mistake(spot.run, &typed.shown, "it must be in a table");
    }
    let reshapes =
        typed.replaces == Some("tc") || for_cell.is_some() && matches!(keyword, "colspan" | "hm");
    if let Some(table) = table.filter(|_| reshapes) {
        outline.nodes[table].is_reshaped = true;
    }
    if let Some(source) = for_cell {
        (tag.source, tag.is_statement) = (source, false);
    }
    let token = (typed.kind != '#').then(|| Token::from(tag));
    match typed
        .replaces
        .and_then(|form| outline.enclosing(spot.run, form))
    {
        Some(node) if typed.kind == '{' => {
            outline.nodes[node].is_optional = true;
            out.extend(token);
        }
        Some(node) => effects.replaced.entry(node).or_default().extend(token),
        None if token.is_none() => {}
        None => {
            effects.joins.push((out.len(), typed.joins));
            out.extend(token);
        }
    }
}

/// A `-` takes away the white space beside its tag or, if the text ends there, the breaks of
/// lines and paragraphs up to the next text.
fn join(outline: &Outline, mut tokens: Vec<Token>, joins: &[(usize, (bool, bool))]) -> Vec<Token> {
    let mut gone = HashSet::new();
    for &(at, (before, after)) in joins {
        for (forward, _) in [(false, before), (true, after)]
            .into_iter()
            .filter(|it| it.1)
        {
            let step = |index: usize| if forward { index + 1 } else { index - 1 };
            let mut index = step(at);
            if let Token::Text(_, text) = &mut tokens[index] {
                let trimmed = if forward {
                    text.trim_start_matches(' ')
                } else {
                    text.trim_end_matches(' ')
                };
                *text = trimmed.to_owned();
                if !text.is_empty() {
                    continue;
                }
                index = step(index);
            }
            let mut passed = Vec::new();
            while let Token::Enter(id) | Token::Leave(id) | Token::Leaf(id) = tokens[index] {
                match outline.tag(id) {
                    "p" | "r" | "br" | "tab" => passed.push(index),
                    "bookmarkStart" | "bookmarkEnd" => {}
                    tag if is_ignorable(tag) => {}
                    _ => break,
                }
                index = step(index);
            }
            if matches!(tokens[index], Token::Text(..) | Token::Tag(_)) {
                gone.extend(passed);
            }
        }
    }
    let kept = tokens
        .into_iter()
        .enumerate()
        .filter(|it| !gone.contains(&it.0));
    kept.map(|it| it.1).collect()
}

/// Puts each `{%p`, `{%tr` and `{%tc` tag in place of its element.
fn replace(
    outline: &Outline,
    tokens: Vec<Token>,
    mut replaced: HashMap<Id, Vec<Token>>,
) -> Vec<Token> {
    let (mut out, mut skipped) = (Vec::new(), None);
    for token in tokens {
        match (skipped, &token) {
            (Some(node), Token::Leave(id)) if node == *id => skipped = None,
            (Some(_), _) => {}
            (None, &Token::Enter(id)) if replaced.contains_key(&id) => {
                out.extend(replaced.remove(&id).into_iter().flatten());
                skipped = Some(id);
                let properties = outline.nodes[id].element.w("pPr");
                if properties.is_some_and(|it| it.w("sectPr").is_some()) {
                    out.extend([Token::Enter(id), Token::Leave(id)]);
                }
            }
            _ => out.push(token),
        }
    }
    out
}
