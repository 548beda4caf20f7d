//! The life of a worker's LibreOffice: warm, confined, replaced, and gone without a trace.

use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use nix::sys::signal::Signal;
use procfs::process::Process;
use serde_json::{Value, json};

use crate::formats::{convert, file_of};
use crate::installed::have_libreoffice;
use crate::parts::case;
use crate::service::{
    ONE_PATIENT_WORKER, Service, Wire, children, fails, is_running, ok, signal, wait_for,
    wait_until, with,
};

fn job() -> Value {
    let options = json!({"format": "pdf", "renderer": "libreoffice"});
    convert(&case("minimal.docx"), options)
}

fn files_below(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let each = entries.flat_map(|entry| {
        if entry.file_type().is_ok_and(|it| it.is_dir()) {
            files_below(entry.path())
        } else {
            vec![entry.path()]
        }
    });
    each.collect()
}

/// One worker, whose LibreOffice has done a job.
struct Warm {
    service: Service,
    worker: u32,
}

impl Warm {
    fn start(render: &str) -> Option<Self> {
        have_libreoffice().then(|| {
            let service = Service::start(&format!("{ONE_PATIENT_WORKER}[render]\n{render}"));
            ok(&service.call(convert(b"Plain", json!({"format": "pdf"}))));
            let worker = service.worker_pids()[0];
            assert_eq!(children(worker), [0; 0], "it starts on first need");
            ok(&service.call(job()));
            Self { service, worker }
        })
    }

    #[track_caller]
    fn child(&self) -> u32 {
        let children = children(self.worker);
        assert_eq!(children.len(), 1);
        children[0]
    }

    fn staged(&self) -> Vec<PathBuf> {
        files_below(self.service.path("state/staging"))
    }

    /// Sends a job, which the child that is there gets but cannot begin.
    fn interrupt(&self) -> (Wire, u32) {
        let (mut wire, child) = (self.service.connect(), self.child());
        signal(child, Signal::SIGSTOP);
        wire.send(job());
        wait_until("the task", || {
            (self.staged().iter()).any(|path| path.ends_with("task/document.docx"))
        });
        (wire, child)
    }
}

#[test]
fn one_that_is_stopped_fails_at_the_deadline_and_the_next_job_succeeds() {
    let Some(warm) = Warm::start("") else { return };
    let stopped = warm.child();
    signal(stopped, Signal::SIGSTOP);
    let late = warm.service.call(with(job(), json!({"deadline_ms": 500})));
    fails(&late, "timeout");
    ok(&warm.service.call(job()));
    assert_ne!(warm.child(), stopped);
    assert_eq!(warm.service.worker_pids(), [warm.worker]);
}

#[test]
fn a_conversion_whose_libreoffice_aborts_is_retried_and_the_batch_finishes() {
    let Some(warm) = Warm::start("") else { return };
    let (mut wire, child) = warm.interrupt();
    wire.send(job());
    signal(child, Signal::SIGABRT);
    signal(child, Signal::SIGCONT);
    for _ in 0..2 {
        assert!(file_of(&wire.receive()).starts_with(b"%PDF"));
    }
    assert_ne!(warm.child(), child);
}

#[test]
fn it_is_retried_only_once() {
    let Some(warm) = Warm::start("") else { return };
    let (mut wire, first) = warm.interrupt();
    signal(first, Signal::SIGKILL);
    let second = wait_for("the second child", || {
        children(warm.worker).into_iter().find(|it| *it != first)
    });
    signal(second, Signal::SIGKILL);
    assert!(fails(&wire.receive(), "unrenderable").contains("crashed twice"));
    assert_eq!(children(warm.worker), [0; 0]);
}

#[test]
fn one_that_has_grown_is_not_kept() {
    if let Some(warm) = Warm::start("libreoffice-memory = \"1MiB\"") {
        assert_eq!(children(warm.worker), [0; 0]);
        wait_until("an empty staging folder", || warm.staged().is_empty());
    }
}

#[test]
fn it_ends_with_its_worker_and_leaves_no_file() {
    let Some(mut warm) = Warm::start("") else {
        return;
    };
    let (mut wire, child) = warm.interrupt();
    let left = Process::new(child.cast_signed()).unwrap().cwd().unwrap();
    signal(warm.worker, Signal::SIGKILL);
    ok(&wire.receive());
    assert!(!is_running(child) && !left.exists());

    warm.worker = warm.service.worker_pids()[0];
    let child = warm.child();
    assert!(warm.service.end(Signal::SIGTERM).success());
    assert!(!is_running(child));
    assert_eq!(warm.service.files_in("state/staging"), 0);
}

#[test]
fn many_conversions_some_of_truncated_files_leave_nothing_behind() {
    let Some(warm) = Warm::start("") else { return };
    let docx = case("every-story.docx");
    let rtf = file_of(&warm.service.call(convert(&docx, json!({"format": "rtf"}))));
    let child = warm.child();
    let status = Process::new(child.cast_signed()).unwrap().status().unwrap();
    assert_eq!((status.seccomp, status.nonewprivs), (Some(2), Some(1)));

    let mut random = fastrand::Rng::with_seed(4);
    let mut round = || {
        for file in [&docx, &rtf] {
            for format in ["pdf", "odt"] {
                let call = |file| warm.service.call(convert(file, json!({"format": format})));
                ok(&call(file));
                fails(
                    &call(&file[..random.usize(50..file.len() - 1)]),
                    "invalid_document",
                );
            }
        }
        wait_until("the router to clear up", || {
            warm.service.files_in("state/staging") == 1
        });
        let descriptors = |pid: u32| Process::new(pid.cast_signed()).unwrap().fd_count().unwrap();
        let mut files = warm.staged();
        // LibreOffice writes its settings when it likes.
        files.retain(|path| !path.to_string_lossy().contains("/profile/"));
        ([warm.worker, child].map(descriptors), files.len())
    };
    let first = round();
    for _ in 0..3 {
        round();
    }
    assert_eq!(round(), first);
    assert_eq!((warm.child(), children(child)), (child, vec![]));
    assert_eq!(children(warm.service.pid()), [warm.worker]);
}

#[test]
fn a_child_serves_one_owner_and_ends_once_it_has_been_told_a_password() {
    let Some(warm) = Warm::start("") else { return };
    let own = warm.child();
    let for_tenant = |request| warm.service.call(with(request, json!({"tenant": "ann"})));
    ok(&for_tenant(job()));
    let anns = warm.child();
    assert!(anns != own && !is_running(own));
    ok(&for_tenant(job()));
    assert_eq!(warm.child(), anns);
    let options = json!({"format": "text", "password": "wrong"});
    let refused = for_tenant(convert(&case("encrypted.odt"), options));
    fails(&refused, "wrong_password");
    assert_eq!(children(warm.worker), [0; 0]);
}

#[test]
fn a_font_that_one_document_embeds_is_in_no_later_pdf() {
    let Some(warm) = Warm::start("") else { return };
    let listed = warm.service.call(json!({"command": "fonts"}));
    let mut families = ok(&listed)["result"]["families"].as_array().unwrap().iter();
    let family = families.find(|it| it["name"] == "Liberation Mono").unwrap();
    let mut font = fs::read(family["file"].as_str().unwrap()).unwrap();
    // Under another name, in both of the encodings that a font's names have.
    let wide = |name: &str| Vec::from_iter(name.bytes().flat_map(|byte| [0, byte]));
    let (old, new) = ("Liberation", "Privileged");
    for (old, new) in [(old.into(), new.into()), (wide(old), wide(new))] {
        for at in Vec::from_iter(memmem::find_iter(&font, &old)) {
            font[at..at + new.len()].copy_from_slice(&new);
        }
    }
    let has_font = |source: &str| {
        let namespaces = ["office", "style", "text"]
            .map(|it| format!(r#"xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{it}:1.0" "#));
        let file = format!(
            r#"<?xml version="1.0"?><office:document {}
            xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
            office:mimetype="application/vnd.oasis.opendocument.text"><office:font-face-decls>
            <style:font-face style:name="F" svg:font-family="Privileged Mono">{source}</style:font-face>
            </office:font-face-decls><office:styles><style:default-style style:family="paragraph">
            <style:text-properties style:font-name="F"/></style:default-style></office:styles>
            <office:body><office:text><text:p>Text</text:p></office:text></office:body></office:document>"#,
            namespaces.concat()
        );
        let options = json!({"format": "pdf", "renderer": "libreoffice"});
        let pdf = file_of(&warm.service.call(convert(file.as_bytes(), options)));
        let objects = lopdf::Document::load_mem(&pdf).unwrap().objects;
        format!("{objects:?}").contains("+Privileged")
    };
    let embedded = format!(
        "<svg:font-face-src><svg:font-face-uri><office:binary-data>{}</office:binary-data>\
         </svg:font-face-uri></svg:font-face-src>",
        BASE64_STANDARD.encode(font)
    );
    assert!(has_font(&embedded));
    let is_font = |path: &PathBuf| path.to_string_lossy().contains("Privileged");
    assert!(!warm.staged().iter().any(is_font));
    assert!(!has_font(""));
}

#[test]
fn it_is_killed_when_its_client_leaves_and_its_worker_is_not() {
    let Some(warm) = Warm::start("") else { return };
    let (wire, child) = warm.interrupt();
    drop(wire);
    wait_until("the child's end", || !is_running(child));
    ok(&warm.service.call(job()));
    assert_eq!(warm.service.worker_pids(), [warm.worker]);
}
