//! Adds, answers, resolves and removes comments.

use std::collections::BTreeSet;

use super::inline;
use crate::edit::op::Comment;
use crate::edit::place::landmarks::{self, Landmark, annex_id, find_related};
use crate::edit::revisions::track;
use crate::edit::transaction::parts::{self, ensure_part};
use crate::edit::transaction::text_boxes::{is_boxed, paths_of};
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::wml::comments::{self, ANNEXES, THREADS, is_review_part, key, with_replies};
use crate::wml::names::is_comment_mark;
use crate::wml::runs::run_content;
use crate::xml::{Element, Ns, Xml, check_characters, normalize_line_ends, w};
use crate::{Error, ErrorKind, Place};

const DEFAULT_AUTHOR: &str = "docworker";

/// Where the marks of all comments are, in document order.
fn all_anchors(transaction: &Transaction) -> Result<Vec<Span>, Error> {
    let is_anchor =
        |element: &Element| matches!(element.name(), (Ns::W, tag) if is_comment_mark(tag));
    let mut spans = Vec::new();
    for (_, part) in transaction.document().story_parts()? {
        let paths = paths_of(transaction.element(part, &[])?, &is_anchor);
        spans.extend(paths.iter().map(|path| Span::of(part, path)));
    }
    Ok(spans)
}

fn anchors_of(transaction: &Transaction, ids: &BTreeSet<i64>) -> Result<Vec<Span>, Error> {
    let marks = Vec::from_iter(ids.iter().copied().map(Landmark::CommentMark));
    landmarks::find_in_stories(transaction, &marks)
}

/// Some comments and the replies to them.
struct Threads {
    /// Where the comments are in their part, in order.
    comments: Vec<Span>,
    ids: BTreeSet<i64>,
    keys: Vec<String>,
}

impl Threads {
    fn of(transaction: &mut Transaction, mut ids: BTreeSet<i64>) -> Result<Self, Error> {
        let mut wanted = Vec::from_iter(ids.iter().copied().map(Landmark::Annotation));
        let mut replies = Vec::new();
        for span in find_related(transaction, "comments", wanted.clone())? {
            replies.extend(key(transaction.first(&span)?).map(Landmark::ReplyTo));
        }
        for span in find_related(transaction, THREADS, replies)? {
            wanted.extend(annex_id(transaction.first(&span)?, "paraId").map(Landmark::CommentKey));
        }
        let (comments, mut keys) = (find_related(transaction, "comments", wanted)?, Vec::new());
        for span in &comments {
            let comment = transaction.first(span)?;
            ids.extend(comment.w_number("id"));
            keys.extend(key(comment));
        }
        Ok(Self {
            comments,
            ids,
            keys,
        })
    }
}

/// The id and the key of the comment that the one with this key replies to.
fn replied_to(transaction: &mut Transaction, key: &str) -> Result<Option<(i64, String)>, Error> {
    let entry = find_related(transaction, THREADS, [Landmark::CommentKey(key.to_owned())])?.pop();
    let entry = entry.map(|span| transaction.first(&span)).transpose()?;
    let Some(key) = entry.and_then(|entry| annex_id(entry, "paraIdParent")) else {
        return Ok(None);
    };
    let comment = find_related(transaction, "comments", [Landmark::CommentKey(key.clone())])?.pop();
    let comment = comment.map(|span| transaction.first(&span)).transpose()?;
    Ok(comment.and_then(|comment| Some((comment.w_number("id")?, key))))
}

/// A run that holds nothing else goes with its anchor.
fn remove_anchors(transaction: &mut Transaction, anchors: Vec<Span>) -> Result<(), Error> {
    for mut span in anchors.into_iter().rev() {
        let run = transaction.parent(&span)?;
        let content = run
            .children()
            .iter()
            .filter(|child| !child.is(Ns::W, "rPr"));
        if run.is(Ns::W, "r") && content.count() == 1 {
            span = Span::of(&span.part, &span.parent);
        }
        transaction.rewrite(&span, Vec::new())?;
    }
    Ok(())
}

/// Removes every comment's marks, and the parts that hold comments and the names of reviewers.
pub fn remove_all(transaction: &mut Transaction) -> Result<(), Error> {
    remove_anchors(transaction, all_anchors(transaction)?)?;
    let main = transaction.document().main.clone();
    let relations = transaction.document().package.relations(&main)?;
    let going = (relations.iter()).filter(|relationship| is_review_part(relationship));
    let ids = going.map(|relationship| relationship.id.to_string());
    parts::unrelate(transaction, &main, &ids.collect())
}

/// Removes comments with their replies and their marks.
pub fn remove(transaction: &mut Transaction, ids: BTreeSet<i64>) -> Result<(), Error> {
    if ids.is_empty() || parts::related(transaction, "comments")?.is_none() {
        return Ok(());
    }
    let Threads {
        comments,
        ids,
        mut keys,
    } = Threads::of(transaction, ids)?;
    remove_anchors(transaction, anchors_of(transaction, &ids)?)?;
    transaction.remove(&comments)?;
    for (kind, _) in ANNEXES {
        let entries = find_related(
            transaction,
            kind,
            keys.iter().cloned().map(Landmark::CommentKey),
        )?;
        // The last annex knows a comment by the id that the one before gives it.
        for span in &entries {
            keys.extend(annex_id(transaction.first(span)?, "durableId"));
        }
        transaction.remove(&entries)?;
    }
    Ok(())
}

/// Removes all comments, or those of one author with the replies to them. Returns how many went.
fn remove_by(transaction: &mut Transaction, author: Option<&str>) -> Result<usize, Error> {
    let all = comments::all(transaction.document())?;
    let is_meant = |own: Option<&str>| author.is_none() || own == author;
    let meant = (all.iter()).filter(|it| is_meant(it.element.w_attribute("author").as_deref()));
    let ids = BTreeSet::from_iter(meant.map(|comment| comment.id));
    let count = with_replies(&all, &ids).count();
    match author {
        _ if count == 0 => {
            return Err(Error::new(ErrorKind::NoMatch, "there is no such comment")
                .with_hint("read the comments to see which there are"));
        }
        Some(_) => remove(transaction, ids)?,
        None => remove_all(transaction)?,
    }
    Ok(count)
}

fn new_key(transaction: &mut Transaction) -> String {
    format!("{:08X}", transaction.serial())
}

/// Adds a comment without marks. Returns its id and its key.
fn add(transaction: &mut Transaction, op: &Comment) -> Result<(i64, String), Error> {
    let text = normalize_line_ends(op.text.as_deref().unwrap_or_default());
    check_characters(&text)?;
    if text.trim().is_empty() {
        return Err(Error::invalid_operation("give the comment's \"text\""));
    }
    let author = op
        .author
        .as_deref()
        .or(transaction.context.track)
        .unwrap_or(DEFAULT_AUTHOR);
    track::check_author(author)?;
    let part = ensure_part(transaction, "comments", || w("comments"))?;
    let initials: String = author
        .split_whitespace()
        .filter_map(|it| it.chars().next())
        .take(4)
        .collect();
    let mut comment = transaction
        .signed("comment", author)
        .set("initials", initials);
    let mut key = String::new();
    for (index, line) in text.lines().enumerate() {
        key = new_key(transaction);
        let paragraph = w("p").attribute(Ns::W14, "paraId", &key);
        let mark = (index == 0).then(|| w("r").child(w("annotationRef")));
        comment.add(
            paragraph
                .children(mark)
                .child(w("r").children(run_content(line))),
        );
    }
    let id = comment.number("id").expect("it was just signed");
    transaction.push(&part, &[comment])?;
    transaction.result.comments.push(id);
    Ok((id, key))
}

/// Changes what the threads part says about one comment.
fn annotate(
    transaction: &mut Transaction,
    key: &str,
    name: &'static str,
    value: &str,
) -> Result<(), Error> {
    let part = ensure_part(transaction, THREADS, || Xml::new(Ns::W15, "commentsEx"))?;
    let entries = landmarks::find(transaction, &part, [Landmark::CommentKey(key.to_owned())])?;
    let Some(span) = entries.first() else {
        let entry = Xml::new(Ns::W15, "commentEx").set("paraId", key);
        return transaction.push(&part, &[entry.set(name, value)]);
    };
    let entry = Xml::from(transaction.first(span)?).set(name, value);
    transaction.rewrite(span, vec![entry])
}

fn mark(tag: &str, id: i64) -> Xml {
    match tag {
        "commentRangeStart" => w("commentRangeStart").set("id", id),
        "commentRangeEnd" => w("commentRangeEnd").set("id", id),
        _ => w("r").child(w("commentReference").set("id", id)),
    }
}

/// Acts on the comment with this id.
fn follow_up(transaction: &mut Transaction, op: &Comment, id: i64) -> Result<(), Error> {
    let found = find_related(transaction, "comments", [Landmark::Annotation(id)])?;
    let Some(span) = found.first() else {
        return Err(
            Error::new(ErrorKind::NoMatch, format!("there is no comment {id}"))
                .with_path("id")
                .with_hint("read the comments for their ids"),
        );
    };
    if op.delete {
        return remove(transaction, BTreeSet::from([id]));
    }
    let own = transaction.modify(&span.part, &span.path(), |transaction, comment| {
        if let Some(key) = comment.origin().and_then(key) {
            return Ok(key);
        }
        let key = new_key(transaction);
        if comment.nodes().last().is_none_or(|it| !it.is("p")) {
            comment.add(w("p"));
        }
        if let Some(last) = comment.nodes_mut().last_mut() {
            last.assign_in(Ns::W14, "paraId", Some(key.clone()));
        }
        Ok(key)
    })?;
    // Word's threads are flat: a reply answers, and resolving closes, the first comment.
    let (first, head) = replied_to(transaction, &own)?.unwrap_or((id, own));
    if let Some(resolved) = op.resolved {
        annotate(transaction, &head, "done", if resolved { "1" } else { "0" })?;
    }
    if op.text.is_some() {
        let thread = Threads::of(transaction, BTreeSet::from([first]))?.ids;
        let (reply, key) = add(transaction, op)?;
        annotate(transaction, &head, "paraId", &head)?;
        annotate(transaction, &key, "paraIdParent", &head)?;
        let mut placed = BTreeSet::new();
        for mut span in anchors_of(transaction, &thread)?.into_iter().rev() {
            let tag = transaction.elements(&span)?[0].local().to_owned();
            if tag == "commentReference" {
                span = Span::of(&span.part, &span.parent);
            }
            if placed.insert(tag.clone()) {
                transaction.insert(
                    &span.part,
                    &span.parent,
                    span.range.end,
                    &[mark(&tag, reply)],
                )?;
            }
        }
    }
    Ok(())
}

/// Returns the number of comments made or acted on.
pub fn comment(transaction: &mut Transaction, op: &Comment) -> Result<usize, Error> {
    let changes = op.text.is_some() || op.resolved.is_some();
    let is_for_all = op.place
        == Place {
            all: true,
            ..Place::default()
        };
    match op.id {
        None if is_for_all && op.delete && !changes => remove_by(transaction, op.author.as_deref()),
        Some(id) if op.place == Place::default() && changes != op.delete => {
            follow_up(transaction, op, id).map(|()| 1)
        }
        None if op.resolved.is_none() && !op.delete => {
            inline::enclose(transaction, &op.place, &mut |transaction, span| {
                if matches!(
                    transaction.element(&span.part, ROOT)?.local(),
                    "hdr" | "ftr"
                ) || is_boxed(transaction, span)?
                {
                    return Err(Error::unsupported(
                        "Word has no comments in headers, footers or text boxes",
                    )
                    .with_hint("add \"story\": \"body\""));
                }
                let (id, _) = add(transaction, op)?;
                Ok((
                    vec![mark("commentRangeStart", id)],
                    vec![mark("commentRangeEnd", id), mark("commentReference", id)],
                ))
            })
        }
        _ => Err(Error::invalid_operation(
            "give a place and \"text\" for a new comment, or an \"id\" with \"text\", \"resolved\" or \"delete\", \
            or \"all\" with \"delete\"",
        )),
    }
}
