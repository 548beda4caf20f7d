//! What each fuzz target does with its input, and the inputs that it starts from. `cargo fuzz`
//! runs these through `harness.rs`, and `cargo test` through `tests/service/fuzz.rs`.

use std::fs;
use std::io::{Cursor, Read as _, Write};
use std::sync::LazyLock;
use std::time::Duration;

use docworker::internal::SessionKey;
use docworker::internal::frame;
use docworker::internal::store::{self, Store};
use docworker::protocol::{Command, Request, View};
use docx::merge::{MergeOptions, Template};
use docx::{Change, Document, EditContext, Limits, Op, Read};
use layout::fonts::Library;
use serde_json::{Value, from_value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub struct Target {
    pub name: &'static str,
    /// Panics on a fault. Returns whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "frame",
        run: request,
        seeds: requests,
    },
    Target {
        name: "record",
        run: log,
        seeds: || vec![LOG.to_vec()],
    },
    Target {
        name: "package",
        run: package,
        seeds: || CASES.map(Vec::from).into(),
    },
    Target {
        name: "tree",
        run: tree,
        seeds: trees,
    },
    Target {
        name: "field",
        run: field,
        seeds: fields,
    },
    Target {
        name: "template",
        run: template,
        seeds: templates,
    },
    Target {
        name: "layout",
        run: pages,
        seeds: laid_out_parts,
    },
];

macro_rules! case {
    ($($path:expr),*) => { include_bytes!(concat!("../cases/", $($path),*)) };
}
macro_rules! stored {
    ($name:literal) => {
        case!(
            "store-1/state/sessions/0/da138024724351d5766e0f9b7451b187/",
            $name
        )
    };
}

const MAIN: &str = "word/document.xml";
const MINIMAL: &[u8] = case!("minimal.docx");
/// Has a table, a list, a picture, a note, a comment and tracked changes.
const REPORT: &[u8] = case!("store-1/da138024724351d5766e0f9b7451b187.docx");
const CASES: [&[u8]; 6] = [
    MINIMAL,
    REPORT,
    case!("clauses.docx"),
    case!("every-story.docx"),
    case!("link-edge.docx"),
    case!("tracked.docx"),
];
/// Between them they have floating and inline drawings, frames, tables, notes and page fields.
const PAGE_CASES: [&[u8]; 8] = [
    REPORT,
    case!("every-story.docx"),
    case!("pages/crop.docx"),
    case!("pages/letterhead.docx"),
    case!("pages/rtl-template.docx"),
    case!("rules/drop-cap.docx"),
    case!("rules/merged-row.docx"),
    case!("rules/us-clauses.docx"),
];
const LOG: &[u8] = stored!("commits");
const LIMITS: Limits = Limits {
    max_expanded: 1 << 20,
};

type Parts = Vec<(String, Vec<u8>)>;

fn unzip(docx: &[u8]) -> Parts {
    let mut archive = ZipArchive::new(Cursor::new(docx)).unwrap();
    let indexes = 0..archive.len();
    let part = |index| {
        let (mut file, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), bytes)
    };
    indexes.map(part).collect()
}

/// `docx` with other content in one of its parts.
fn with_part(docx: &[u8], name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (part, bytes) in unzip(docx) {
        archive.start_file(&part, options).unwrap();
        archive
            .write_all(if part == name { content } else { &bytes })
            .unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn sorted_parts(document: &Document) -> Parts {
    let mut parts = unzip(&document.to_docx().unwrap());
    parts.sort();
    parts
}

/// An edit that is accepted gives a file that opens, and can be replayed and taken back. One that
/// is refused changes nothing.
fn edit(original: &Document, ops: &[Op], track: Option<&str>) {
    let context = EditContext {
        track,
        ..EditContext::default()
    };
    let mut document = original.clone();
    if let Ok(edited) = document.edit(ops, &context) {
        Document::from_snapshot(document.to_snapshot().unwrap()).unwrap();
        let change: Change = from_value(json!(edited.change)).unwrap();
        let mut replayed = original.clone();
        replayed.replay(&change).unwrap();
        assert!(sorted_parts(&replayed) == sorted_parts(&document));
        document.replay(&change.inverse()).unwrap();
    }
    assert!(sorted_parts(&document) == sorted_parts(original));
}

/// Reads a document in every way, then edits it in one that `choice` picks.
fn exercise(document: &Document, choice: usize) {
    let view = [View::Final, View::Original, View::Markup][choice % 3];
    let formats = "markdown text outline blocks styles tables images sections footnotes comments \
                   changes fields controls bookmarks properties";
    for format in formats.split_whitespace() {
        let format = from_value(json!(format)).unwrap();
        let _ = document.excerpt(&Read {
            format,
            view,
            ..Read::default()
        });
    }
    let _ = document.to_html(view);
    let ops = [
        json!({"op": "append", "markdown": "# New\n\n1. [a](b)"}),
        json!({"op": "replace", "find": "e", "with": "f\tg", "all": true}),
        json!({"op": "format", "find": "t", "all": true, "format": {"bold": true}}),
        json!({"op": "comment", "find": "e", "occurrence": 1, "text": "?", "author": "A"}),
        json!({"op": "delete", "block": "b2"}),
        json!({"op": "accept"}),
        json!({"op": "reject"}),
    ];
    let op = from_value(ops[choice % ops.len()].clone()).unwrap();
    edit(document, &[op], choice.is_multiple_of(2).then_some("B"));
}

/// A frame's body. What the router accepts, it must be able to pass on, and a worker to run.
fn request(body: &[u8]) -> bool {
    static DOCUMENT: LazyLock<Document> =
        LazyLock::new(|| Document::open(REPORT.to_vec(), LIMITS).unwrap());
    let Ok(request) = Request::parse(body) else {
        return false;
    };
    let passed_on = frame::encode(&request.command);
    let (header, json) = passed_on.split_first_chunk().unwrap();
    assert_eq!(frame::length(*header), json.len());
    let command: Command = frame::decode(json).unwrap();
    assert_eq!(frame::encode(&command), passed_on);
    match command {
        Command::Edit(it) => edit(&DOCUMENT, &it.ops, it.track.as_ref().map(|it| &*it.author)),
        Command::Read(read) => drop(DOCUMENT.excerpt(&read)),
        Command::Find(find) => drop(DOCUMENT.search(&find)),
        _ => {}
    }
    true
}

fn requests() -> Vec<Vec<u8>> {
    let on_session = |command: &str, payload: Value| {
        let session = "0".repeat(32);
        json!({"version": 1, "id": "", "command": command, "session": session, "payload": payload})
    };
    let examples = concat!(
        include_str!("../../docs/editing.md"),
        include_str!("../../docs/review.md")
    )
    .lines()
    .filter(|line| line.starts_with("{\"op\""));
    let ops = examples.filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let edits = ops.map(|op| on_session("edit", json!({"ops": [op]})));
    let exchanges = serde_json::Deserializer::from_slice(case!("store-1/exchanges.jsonl"));
    let recorded = exchanges
        .into_iter::<Value>()
        .map(|it| it.unwrap()[0].take());
    let others = [
        on_session(
            "read",
            json!({"format": "blocks", "block": "b1", "through": "b2", "max_chars": 9}),
        ),
        on_session(
            "find",
            json!({"text": "A(c|d)+me", "regex": true, "context": 4}),
        ),
        on_session(
            "export",
            json!({"format": "png", "pages": "1-2,4", "dpi": 50}),
        ),
    ];
    let all = edits.chain(recorded).chain(others);
    all.map(|request| request.to_string().into()).collect()
}

/// A session's log. Damage is left as it is, and otherwise at most a tail is cut off.
fn log(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    // The checksums would stop every mutation at the door.
    if bytes.iter().fold(0, |sum, byte| sum ^ byte) % 4 > 0 {
        let mut rest = &mut bytes[..];
        while let Some((header, after)) = rest.split_first_chunk_mut::<12>() {
            let length = u32::from_le_bytes(*header[4..].first_chunk().unwrap());
            let Some((body, after)) = after.split_at_mut_checked(length as usize) else {
                break;
            };
            let checksum = crc32fast::hash(&[&header[4..8], body].concat());
            header[8..].copy_from_slice(&checksum.to_le_bytes());
            rest = after;
        }
    }
    let root = tempfile::tempdir_in("/dev/shm").unwrap();
    let (owner, id) = ("0".parse().unwrap(), "0".repeat(32).parse().unwrap());
    let (key, store) = (SessionKey { owner, id }, Store::new(root.path().into()));
    let path = root.path().join(format!("sessions/{owner}/{id}"));
    fs::create_dir_all(&path).unwrap();
    fs::write(path.join("state.json"), stored!("state.json")).unwrap();
    fs::write(path.join("document.docx"), stored!("document.docx")).unwrap();
    fs::write(path.join("commits"), &bytes).unwrap();

    let _ = store.summary(key);
    let loaded = store.lock(key, Duration::ZERO).unwrap().load();
    let kept = fs::read(path.join("commits")).unwrap();
    let (log, contents) = match loaded {
        Ok(loaded) => loaded,
        Err(error) => {
            assert!(matches!(error, store::Error::Damaged(_)) && kept == bytes);
            return false;
        }
    };
    assert!(bytes.starts_with(&kept));
    log.recent(log.oldest_reachable()).unwrap();
    contents.is_some_and(|contents| {
        let mut document = Document::from_snapshot(contents.snapshot).unwrap();
        contents.changes.iter().all(|change| {
            serde_json::from_slice(change).is_ok_and(|change| document.replay(&change).is_ok())
        })
    })
}

/// A whole file.
fn package(bytes: &[u8]) -> bool {
    let opened = Document::open(bytes.to_vec(), LIMITS);
    opened.inspect(|it| exercise(it, bytes.len())).is_ok()
}

/// Reads two bytes that choose one of `cases` and a part, then that part's XML. Returns the
/// document, and the part as it should be in it.
fn with_chosen_part(bytes: &[u8], cases: &[&[u8]]) -> Option<(Document, (String, Vec<u8>))> {
    let [case, part, xml @ ..] = bytes else {
        return None;
    };
    let case = cases[usize::from(*case) % cases.len()];
    let parts = unzip(case);
    let (name, _) = &parts[usize::from(*part) % parts.len()];
    let document = Document::open(with_part(case, name, xml), LIMITS).ok()?;
    Some((document, (name.clone(), xml.to_vec())))
}

/// The input that chooses each part whose name is wanted, and leaves it as it is.
fn chosen_parts(cases: &[&[u8]], is_wanted: fn(&str) -> bool) -> Vec<Vec<u8>> {
    let parts_of = |(case, docx): (u8, &&[u8])| {
        let parts = (0..).zip(unzip(docx));
        let wanted = parts.filter(|(_, (name, _))| is_wanted(name));
        wanted.map(move |(part, (_, xml))| [&[case, part], &xml[..]].concat())
    };
    (0..).zip(cases).flat_map(parts_of).collect()
}

fn tree(bytes: &[u8]) -> bool {
    let Some((document, part)) = with_chosen_part(bytes, &CASES) else {
        return false;
    };
    assert!(sorted_parts(&document).contains(&part));
    exercise(&document, bytes.len());
    true
}

fn trees() -> Vec<Vec<u8>> {
    chosen_parts(&CASES, |_| true)
}

/// A document is refused, or else it has pages that can be written or refused. Only the built-in
/// fonts are used, so that an input does the same on every machine.
fn pages(bytes: &[u8]) -> bool {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::scan(&[]));
    let Some((document, _)) = with_chosen_part(bytes, &PAGE_CASES) else {
        return false;
    };
    let Ok(pages) = layout::lay_out(&document, &LIBRARY) else {
        return false;
    };
    let picture = layout::raster::png(&pages.pages[bytes.len() % pages.pages.len()], 10);
    layout::pdf::write(&pages, &Default::default()).is_ok() && picture.is_ok()
}

fn laid_out_parts() -> Vec<Vec<u8>> {
    chosen_parts(&PAGE_CASES, |name| {
        name.starts_with("word/") && name.ends_with(".xml")
    })
}

/// A document of this text, in which each of `marks` stands for some XML between two runs.
fn document_of(text: &[u8], element: &str, marks: &[(char, &str)]) -> Option<Document> {
    let mut text = quick_xml::escape::escape(str::from_utf8(text).ok()?).into_owned();
    let (open, close) = (
        format!("<w:r><w:{element} xml:space='preserve'>"),
        format!("</w:{element}></w:r>"),
    );
    for (mark, xml) in marks {
        text = text.replace(*mark, &format!("{close}{xml}{open}"));
    }
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let main = format!(
        "<w:document xmlns:w='{namespace}'><w:body><w:p>{open}{text}{close}</w:p></w:body></w:document>"
    );
    Document::open(with_part(MINIMAL, MAIN, main.as_bytes()), LIMITS).ok()
}

/// Field codes. Braces begin and end a field, `|` starts its result and `~` splits a run.
fn field(text: &[u8]) -> bool {
    let mark = |kind| format!("<w:r><w:fldChar w:fldCharType='{kind}'/></w:r>");
    let result = mark("separate") + "<w:r><w:t>the result</w:t></w:r>";
    let marks = [
        ('{', &*mark("begin")),
        ('|', &result),
        ('}', &mark("end")),
        ('~', ""),
        ('\n', "</w:p><w:p>"),
    ];
    let Some(document) = document_of(text, "instrText", &marks) else {
        return false;
    };
    exercise(&document, text.len());
    merge(document, text.len())
}

fn fields() -> Vec<Vec<u8>> {
    let seeds = [
        r#"{ HYPERLINK "https://example.org/a b" \l "top" \o "A tip" |}"#,
        "{ TOC \\o \"1-3\" \\h |\n{ PAGEREF _Toc1 \\h |}\n}",
        r#"{ MERGE~FIELD name \b "Dear " \f "," \* Upper \* MERGEFORMAT |}"#,
        r##"{ MERGEFIELD total \# "#,##0.00;(0);'none'" |}{ MERGEFIELD day \@ "dddd d MMMM yyyy HH:mm" |}"##,
        r#"{ IF { MERGEFIELD total |} >= 10 "many { MERGEFIELD name }" "few" |}{ NEXT }"#,
        "{ MERGEFIELD TableStart:items |}\n{ MERGEFIELD price |}\n{ MERGEFIELD TableEnd:items |}",
    ];
    seeds.map(Vec::from).into()
}

/// Template tags. `~` splits a run, and a line ends a paragraph. `^`, `@` and `$` begin a table, a
/// row and a cell, and a backtick ends the table.
fn template(text: &[u8]) -> bool {
    let marks = [
        ('~', ""),
        ('\n', "</w:p><w:p>"),
        ('^', "</w:p><w:tbl><w:tr><w:tc><w:p>"),
        ('@', "</w:p></w:tc></w:tr><w:tr><w:tc><w:p>"),
        ('$', "</w:p></w:tc><w:tc><w:p>"),
        ('`', "</w:p></w:tc></w:tr></w:tbl><w:p>"),
    ];
    document_of(text, "t", &marks).is_some_and(|document| merge(document, text.len()))
}

fn templates() -> Vec<Vec<u8>> {
    let seeds = [
        "Dear {{ na~me | upper }}, {# a remark #}{_{ {{ total * 2 }} }_}",
        "{% if total > 10 and not missing %}many{% elif name %}\nsome{% else %}none{% endif %}",
        "{%p for item in items %}\n{{ loop.index }}. {{ item.name }}\n{%p endfor %}",
        "^Item$Price@{%tr for item in items %}@{{ item.name }}${{ item['price'] }}@{%tr endfor %}`",
        "^{%tc for item in items %}${% colspan 2 %}{% vm %}{{ item.name }}${%tc endfor %}`",
        r##"{{ total | number("#,##0.00") }} {{ day | date("d MMMM yyyy") }} {{r name }}"##,
        "{{ notes | markdown }}\n{% set n = items | length %}{{- n -}}\n{% raw %}{{ x }}{% endraw %}",
        "{% macro m(a) %}{{ a[1:3] }}{% endmacro %}{% for i in range(3) %}{{ m(name) }}{% endfor %}",
    ];
    seeds.map(Vec::from).into()
}

/// Whatever a merge gives is a file that opens.
fn merge(document: Document, choice: usize) -> bool {
    let options = MergeOptions {
        blanks: choice.is_multiple_of(2),
        ..MergeOptions::default()
    };
    let Ok(template) = Template::new(document, options) else {
        return false;
    };
    let record = json!({
        "name": "Zoë <b>&", "total": -1234.5, "day": "2027-01-31T09:30:00", "notes": "# A\n\n- b",
        "items": [{"name": "a\nb", "price": 1}, {"name": "", "price": "2.50"}],
    });
    let (records, context) = (vec![record; choice % 3 / 2 + 1], EditContext::default());
    let Ok((Some(merged), _)) = template.combine(&records, &context, None) else {
        return false;
    };
    Document::open(merged.to_docx().unwrap(), Limits::default()).unwrap();
    Document::from_snapshot(merged.to_snapshot().unwrap()).unwrap();
    true
}
