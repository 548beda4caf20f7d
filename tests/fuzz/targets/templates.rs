//! The targets `field` and `template`: the two languages of a template.

use std::path::PathBuf;

use docx::merge::{MergeOptions, Template};
use docx::{Document, EditContext, Limits};
use serde_json::json;

use super::documents::{exercise, with_main};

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
    with_main(main, Vec::new())
}

/// Field codes. Braces begin and end a field, `|` starts its result and `~` splits a run.
pub fn field(text: &[u8]) -> bool {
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

pub fn fields(_: &[PathBuf]) -> Vec<Vec<u8>> {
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
pub fn template(text: &[u8]) -> bool {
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

pub fn templates(_: &[PathBuf]) -> Vec<Vec<u8>> {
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
