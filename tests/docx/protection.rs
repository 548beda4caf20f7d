//! Enforced protection and locked controls.

use docx::{Document, EditContext};
use serde_json::{Value, json};

use crate::controls::control;
use crate::files::*;

fn protected(edit: &str, body: &str) -> Document {
    let settings = format!(r#"<w:documentProtection w:edit="{edit}" w:enforcement="1"/>"#);
    open(zip(&package_with(body, &[("settings", &settings)])))
}

fn retype(find: &str) -> Value {
    json!({"op": "replace", "find": find, "with": "new"})
}

fn comment(find: &str) -> Value {
    json!({"op": "comment", "find": find, "text": "Why?", "author": "Al"})
}

/// The edit is refused, the refusal names the override, and with the override the edit is made.
#[track_caller]
fn needs_override(document: &Document, op: Value, track: Option<&str>) {
    let mut copy = document.clone();
    let error = attempt(&mut copy, op.clone(), track).expect_err(&op.to_string());
    assert!(error.hint.unwrap().contains("override_protection"), "{op}");
    assert!(saved(&copy) == saved(document));
    let context = EditContext {
        track,
        overrides_protection: true,
        paginate: &crate::design::paragraph_numbers,
        ..EditContext::default()
    };
    copy.edit(&ops(op), &context).unwrap();
    assert!(saved(&copy) != saved(document));
}

#[test]
fn where_tracking_is_enforced_only_tracked_changes_and_comments_are_made() {
    let mut document = open_case("rules/locked-tracking.docx");
    let error = attempt(&mut document, retype("100"), None).unwrap_err();
    assert!(error.hint.unwrap().contains("\"track\""));
    needs_override(&document, retype("100"), None);
    needs_override(&document, retype("fixed"), Some("Al"));
    track(&mut document, retype("100"));
    apply(&mut document, comment("Fee"));
    needs_override(&document, json!({"op": "accept"}), None);
    needs_override(&document, json!({"op": "reject"}), None);
}

#[test]
fn a_read_only_document_changes_only_within_the_ranges_open_to_everyone() {
    let start = |id, who| format!(r#"<w:permStart w:id="{id}" {who}/>"#);
    let everyone = r#"w:edGrp="everyone""#;
    let body = [
        format!(
            "<w:p>{}{}{}</w:p>",
            run("Shut "),
            start(1, everyone),
            run("open")
        ),
        paragraph("middle"),
        format!(
            r#"<w:p>{}<w:permEnd w:id="1"/>{}</w:p>"#,
            run("last"),
            run(" closed")
        ),
        format!(
            r#"<w:p>{}{}<w:permEnd w:id="2"/></w:p>"#,
            start(2, r#"w:ed="al""#),
            run("his")
        ),
    ];
    for kind in ["readOnly", "comments"] {
        let document = protected(kind, &body.concat());
        for op in [
            retype("open"),
            retype("last"),
            comment("middle"),
            json!({"op": "delete", "block": "b2"}),
            json!({"op": "format", "find": "mid", "format": {"bold": true}}),
            json!({"op": "insert", "block": "b2", "markdown": "1. More[^1]\n\n[^1]: Note"}),
        ] {
            after(&document, op);
        }
        for op in [
            retype("Shut"),
            retype("last closed"),
            retype("his"),
            json!({"op": "append", "markdown": "More"}),
            json!({"op": "delete", "block": "b1"}),
            json!({"op": "move", "block": "b2", "after": "b4"}),
            json!({"op": "format", "find": "closed", "format": {"bold": true}}),
            json!({"op": "format", "block": "b4", "format": {"align": "right"}}),
            json!({"op": "format", "find": "Shut", "bookmark": "here"}),
            json!({"op": "style", "name": "Mine", "format": {"bold": true}}),
            json!({"op": "page", "header": "Top"}),
            json!({"op": "properties", "title": "Mine"}),
            json!({"op": "field", "find": "Shut", "name": "who"}),
        ] {
            needs_override(&document, op, None);
        }
        needs_override(&document, retype("Shut"), Some("Al"));
    }
    needs_override(
        &protected("readOnly", &body.concat()),
        comment("Shut"),
        None,
    );
    after(&protected("comments", &body.concat()), comment("Shut"));
}

#[test]
fn a_form_changes_only_in_its_fields_controls_and_unprotected_sections() {
    let name = control(r#"<w:tag w:val="name"/><w:showingPlcHdr/>"#, &run("prompt"));
    let body = format!(
        r#"<w:p><w:pPr><w:sectPr/></w:pPr>{}{}{name}</w:p>{}<w:sectPr><w:formProt w:val="0"/></w:sectPr>"#,
        run("Label "),
        field("FORMTEXT", "typed"),
        paragraph("free")
    );
    let document = protected("forms", &body);
    for op in [
        retype("typed"),
        retype("prompt"),
        retype("free"),
        json!({"op": "append", "markdown": "More"}),
        json!({"op": "merge", "data": {"name": "Al"}}),
    ] {
        after(&document, op);
    }
    needs_override(&document, retype("Label"), None);
    needs_override(&document, json!({"op": "delete", "block": "b1"}), None);
}

#[test]
fn protection_that_is_not_enforced_stops_nothing() {
    let settings = r#"<w:documentProtection w:edit="readOnly" w:enforcement="0"/>"#;
    let document = open(zip(&package_with(
        &paragraph("old"),
        &[("settings", settings)],
    )));
    assert_eq!(text(&after(&document, retype("old"))).trim(), "new");
}

#[test]
fn each_lock_of_a_control_forbids_what_it_does_in_word() {
    let locked = |lock: &str| {
        let content = run("fixed ") + &control("", &run("inner"));
        let own = control(&format!(r#"<w:id w:val="1"/>{lock}"#), &content);
        with_body(&format!(
            "<w:p>{}{own}</w:p>{}",
            run("Beside "),
            paragraph("End")
        ))
    };
    let lock = |kind| format!(r#"<w:lock w:val="{kind}"/>"#);
    for (lock, is_editable, is_deletable) in [
        (lock("unlocked"), true, true),
        (lock("sdtLocked"), true, false),
        (lock("contentLocked"), false, true),
        (lock("sdtContentLocked"), false, false),
        ("<w:group/>".to_owned(), false, true),
    ] {
        let document = locked(&lock);
        for (op, is_allowed) in [
            (retype("Beside"), true),
            (retype("inner"), true),
            (comment("fix"), true),
            (json!({"op": "move", "block": "b1", "after": "b2"}), true),
            (retype("fixed"), is_editable),
            (
                json!({"op": "format", "find": "fix", "format": {"bold": true}}),
                is_editable,
            ),
            (json!({"op": "delete", "block": "b1"}), is_deletable),
        ] {
            if is_allowed {
                after(&document, op);
            } else {
                needs_override(&document, op, None);
            }
        }
    }
}

#[test]
fn a_restriction_is_set_reported_and_lifted() {
    let mut document = create("Fee");
    for allow in ["nothing", "comments", "tracked_changes", "forms"] {
        apply(&mut document, json!({"op": "protect", "allow": allow}));
        let reported = json!({"name": "protection_allows", "value": allow});
        assert_eq!(listing(&document, "properties"), [reported]);
        needs_override(&document, retype("Fee"), None);
        needs_override(&document, json!({"op": "redact", "find": "Fee"}), None);
        needs_override(&document, json!({"op": "watermark", "text": "DRAFT"}), None);
    }
    let lift = json!({"op": "protect", "allow": "everything"});
    apply(&mut document, json!([lift, retype("Fee")]));
    assert!(listing(&document, "properties").is_empty());
    needs_override(&protected("readOnly\" w:hash=\"AAAA", ""), lift, None);
}

#[test]
fn the_refusal_of_a_batch_names_the_operation_that_goes_too_far() {
    let open = format!(
        r#"<w:p><w:permStart w:id="1" w:edGrp="everyone"/>{}<w:permEnd w:id="1"/></w:p>"#,
        run("one two")
    );
    let mut document = protected("comments", &(open + &paragraph("closed")));
    let batch = json!([
        retype("one"),
        retype("closed"),
        comment("two"),
        retype("two")
    ]);
    assert!(refusal(&mut document, batch, None).starts_with("ops[1]: the document is protected"));
    apply(
        &mut document,
        json!([retype("one"), comment("closed"), retype("two")]),
    );
    assert_eq!(text(&document), "new new\nclosed\n");
}
