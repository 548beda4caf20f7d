//! The fonts that workers see: `render.font-folders`, `docworker fonts` and `doctor`.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::cli::User;
use crate::installed::have_libreoffice;
use crate::parts::have;
use crate::service::{Service, ok};

const ORIGINAL: &str = "/usr/share/fonts/truetype/crosextra/Carlito-Regular.ttf";

/// A folder with a font of a family that no machine has.
fn folder_with_quokkas() -> Option<tempfile::TempDir> {
    have("fonts-crosextra-carlito", Path::new(ORIGINAL).exists()).then_some(())?;
    let wide = |name: &str| Vec::from_iter(name.encode_utf16().flat_map(u16::to_be_bytes));
    let mut font = fs::read(ORIGINAL).unwrap();
    for (old, new) in [
        (wide("Carlito"), wide("Quokkas")),
        (b"Carlito".into(), b"Quokkas".into()),
    ] {
        while let Some(at) = memchr::memmem::find(&font, &old) {
            font[at..at + new.len()].copy_from_slice(&new);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("own.ttf"), font).unwrap();
    Some(folder)
}

fn ask(service: &Service, args: &[&str]) -> String {
    let socket = service.socket();
    let args = [args, &["--socket", socket.to_str().unwrap()]].concat();
    String::from_utf8(User::new().feed(&args, b"").stdout).unwrap()
}

#[test]
fn both_renderers_draw_with_a_font_from_a_configured_folder() {
    let Some(folder) = folder_with_quokkas().filter(|_| have_libreoffice()) else {
        return;
    };
    let service = Service::start(&format!("[render]\nfont-folders = [{:?}]", folder.path()));
    let session = service.create("Text");
    let ops = json!([{"op": "format", "find": "Text", "format": {"font": "Quokkas"}}]);
    ok(&service.call(crate::service::edit(&session, ops)));
    for renderer in ["builtin", "libreoffice"] {
        let payload = json!({"format": "pdf", "renderer": renderer, "inline": true});
        let reply =
            service.call(json!({"command": "export", "session": session, "payload": payload}));
        let result = &ok(&reply)["result"];
        assert_eq!(result["warnings"], json!([]));
        let pdf = BASE64_STANDARD.decode(result["base64"].as_str().unwrap());
        let objects = lopdf::Document::load_mem(&pdf.unwrap()).unwrap().objects;
        assert!(format!("{objects:?}").contains("+Quokkas"), "{renderer}");
    }
}

#[test]
fn the_listing_is_the_workers_and_names_a_folder_that_it_cannot_read() {
    let Some(folder) = folder_with_quokkas() else {
        return;
    };
    let (present, absent) = (folder.path(), folder.path().join("absent"));
    fs::write(present.join("cut.ttf"), "no font").unwrap();
    let service = Service::start(&format!(
        "[render]\nfont-folders = [{present:?}, {absent:?}]"
    ));

    let reply: Value = serde_json::from_str(&ask(&service, &["fonts", "--json"])).unwrap();
    let listed = |list: &str, entry: Value| {
        ok(&reply)["result"][list]
            .as_array()
            .unwrap()
            .contains(&entry)
    };
    let file = present.join("own.ttf");
    assert!(listed("families", json!({"name": "Quokkas", "file": file})));
    assert!(listed("folders", json!({"path": present})));
    assert!(listed(
        "stand_ins",
        json!({"family": "Calibri", "drawn_with": "Carlito"})
    ));

    let table = ask(&service, &["fonts"]);
    let has_row = |row: &[&str]| {
        table
            .lines()
            .any(|line| line.split_whitespace().eq(row.iter().copied()))
    };
    assert!(has_row(&["Quokkas", file.to_str().unwrap()]), "{table}");
    assert!(has_row(&["Calibri", "Carlito"]), "{table}");

    let findings = ask(&service, &["doctor"]);
    for path in [absent, present.join("cut.ttf")] {
        let complaint = format!("a worker cannot read {}", path.display());
        assert!(findings.contains(&complaint), "{findings}");
    }
}

#[test]
fn a_font_is_used_as_soon_as_it_is_installed() {
    let Some(source) = folder_with_quokkas().filter(|_| have_libreoffice()) else {
        return;
    };
    let service = Service::start("workers = 1\n[render]\nfont-folders = [\"$DIR/later\"]");
    let session = service.create("Text");
    let ops = json!([{"op": "format", "find": "Text", "format": {"font": "Quokkas"}}]);
    ok(&service.call(crate::service::edit(&session, ops)));
    let export = |format: &str, renderer: &str| {
        let payload = json!({"format": format, "renderer": renderer, "inline": true});
        service.call(json!({"command": "export", "session": session, "payload": payload}))
    };
    let has_font = || {
        let pdf = crate::formats::file_of(&export("pdf", "libreoffice"));
        let objects = lopdf::Document::load_mem(&pdf).unwrap().objects;
        [
            ok(&export("png", "builtin"))["result"]["warnings"] == json!([]),
            format!("{objects:?}").contains("+Quokkas"),
        ]
    };
    assert_eq!(has_font(), [false; 2]);
    fs::create_dir(service.path("later")).unwrap();
    fs::copy(source.path().join("own.ttf"), service.path("later/own.ttf")).unwrap();
    assert_eq!(has_font(), [true; 2]);
}
