//! Commands that make a file. None is served from a cache.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use base64::prelude::*;
use serde_json::json;

use crate::parts::word_pages;
use crate::report::{Report, Run};
use crate::rig::{self, SUBJECTS, WARM_UP, memory_of, peer, steps};
use crate::samples::{self, size};
use crate::service::{EXECUTABLE, Service, edit};

pub fn exports(report: &mut Report) {
    let file = samples::pages(30);
    for (subject, settings) in SUBJECTS {
        let service = rig::start(settings);
        let sessions = [(); 4].map(|()| service.connect().open(&file));
        let run = steps(&service, 4, 25, |wire, client, _| {
            wire.exports(&sessions[client], "pdf")
        });
        report.add("Four sessions of 30 pages to PDF at once", subject, run);
    }
}

pub fn markdown(report: &mut Report) {
    let file = samples::write("30-pages.md", samples::markdown(30));
    for (subject, settings) in SUBJECTS {
        let run = steps(&rig::start(settings), 1, 200, |wire, _, _| {
            wire.convert(&file, json!({"format": "docx"})).is_some()
        });
        report.add("Markdown to DOCX, 30 pages", subject, run);
    }
    for count in [50, 500, 5000] {
        let picture = |number| {
            let file = BASE64_STANDARD.encode(samples::swatch(number));
            format!("![Swatch {number}](data:image/png;base64,{file})\n\n")
        };
        let file = samples::write("pictures.md", String::from_iter((0..count).map(picture)));
        let run = steps(&rig::start(""), 1, 10, |wire, _, _| {
            wire.convert(&file, json!({"format": "docx"})).is_some()
        });
        report.add(&format!("Markdown to DOCX, {count} pictures"), "pool", run);
    }
}

pub fn pdf(report: &mut Report) {
    for (pages, clients, count) in [(1, 1, 60), (30, 1, 20), (300, 1, 4), (1, 4, 25)] {
        let together = if clients > 1 { ", four clients" } else { "" };
        let scenario = format!("DOCX to PDF, {}{together}", size(pages));
        let file = samples::pages(pages);
        let ours = SUBJECTS.map(|(subject, settings)| (subject, settings, "builtin"));
        for (subject, settings, renderer) in
            [&ours[..], &[("pool, LibreOffice", "", "libreoffice")]].concat()
        {
            // Otherwise a run of single pages is over in a fraction of a second.
            let count = count
                * if pages == 1 && renderer == "builtin" {
                    10
                } else {
                    1
                };
            let run = steps(&rig::start(settings), clients, count, |wire, _, _| {
                let pdf = wire.convert(&file, json!({"format": "pdf", "renderer": renderer}));
                pdf.inspect(|(result, _)| {
                    let drawn = result["page_count"].as_u64().unwrap() as usize;
                    assert!(
                        drawn.abs_diff(pages) * 10 <= pages,
                        "{drawn} pages for {pages}"
                    );
                })
                .is_some()
            });
            report.add(&scenario, subject, run);
        }
        report.add(&scenario, "unoserver", peer("pdf", &file, count, clients));
    }
}

/// Each real document once, in the order of their names.
pub fn real(report: &mut Report) {
    const SCENARIO: &str = "Real documents to PDF";
    let Some(files) = word_pages() else {
        return;
    };
    let ours = |format| {
        let bytes = AtomicUsize::new(0);
        let run = steps(&rig::start(""), 1, files.len(), |wire, _, number| {
            let pdf = wire.convert(&files[number % files.len()], json!({"format": format}));
            let counted = pdf.as_ref().filter(|_| number >= WARM_UP);
            bytes.fetch_add(counted.map_or(0, |(_, pdf)| pdf.len()), Ordering::Relaxed);
            pdf.is_some()
        });
        let output_bytes = bytes.into_inner();
        Some(Run {
            output_bytes,
            ..run
        })
    };
    let theirs = |name| peer(name, files[0].parent().unwrap(), files.len(), 1);
    let runs = [
        ("pool", ours("pdf")),
        ("pool, PDF/A", ours("pdfa")),
        ("jubarte", theirs("real-jubarte")),
        ("unoserver", theirs("real-unoserver")),
    ];
    let plain = runs[0].1.as_ref().unwrap().milliseconds.clone();
    for (subject, run) in runs {
        if let Some(run) = &run {
            let (seconds, megabytes) = (run.seconds, run.output_bytes as f64 / 1e6);
            let mut figure = format!("{seconds:.2} s and {megabytes:.1} MB in all");
            // A failure leaves a gap, after which the times are no longer of the same documents.
            if run.milliseconds.len() == files.len() && plain.len() == files.len() {
                let pairs = run.milliseconds.iter().zip(&plain);
                let mut ratios = Vec::from_iter(pairs.map(|(theirs, ours)| theirs / ours));
                ratios.sort_by(f64::total_cmp);
                let (least, median) = (ratios[0], ratios[ratios.len() / 2]);
                figure += &format!("; median ratio to the pool {median:.2}, least {least:.2}");
            }
            report.figure(format!("{SCENARIO}, {subject}"), figure);
        }
        report.add(SCENARIO, subject, run);
    }
}

/// What an agent does to see its edit. The page is the one in the middle, where the word is.
pub fn preview(report: &mut Report) {
    for pages in [1, 300] {
        let service = rig::start("");
        let session = service.connect().open(&samples::pages(pages));
        let run = steps(&service, 1, 40, |wire, _, number| {
            let [old, new] = [number, number + 1].map(|it| format!("REF-{it}."));
            let payload = json!({"format": "png", "pages": pages.div_ceil(2).to_string()});
            wire.succeeds(edit(
                &session,
                json!([{"op": "replace", "find": old, "with": new}]),
            )) && wire.exports_with(&session, payload)
        });
        report.add(
            &format!("Edit a word and draw its page, {}", size(pages)),
            "pool",
            run,
        );
    }
}

pub fn merge(report: &mut Report) {
    for (format, name, peer_count) in [
        ("docx", "docxtpl", 1000),
        ("pdf", "docxtpl and unoserver", 200),
    ] {
        let scenario = |records| format!("Merge {records} letters to {}", format.to_uppercase());
        let template = samples::letter(1000);
        for (subject, settings) in SUBJECTS {
            report.add(
                &scenario(1000),
                subject,
                letters(&rig::start(settings), &template, format, 1000),
            );
        }
        report.add(
            &scenario(1000),
            name,
            peer(&format!("merge-{format}"), &template, peer_count, 1),
        );
        let template = samples::letter(10_000);
        report.add(
            &scenario(10_000),
            "pool",
            letters(&rig::start(""), &template, format, 10_000),
        );
    }
}

fn letters(service: &Service, template: &Path, format: &str, records: usize) -> Run {
    let output = format!("out/{{{{ id }}}}.{format}");
    merged(
        service,
        [template, &template.with_extension("csv")],
        &output,
        &[],
        records,
    )
}

/// The whole command, from workers that are not yet running. The memory is the most that it and
/// the service held together at any of the looks, which are a tenth of a second apart.
pub fn merged(
    service: &Service,
    inputs: [&Path; 2],
    output: &str,
    options: &[&str],
    files: usize,
) -> Run {
    let start = Instant::now();
    let mut command = Command::new(EXECUTABLE)
        .args(["merge", "--socket", "router.sock"])
        .args(inputs)
        .arg(output)
        .args(options)
        .current_dir(service.path(""))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let pids = [service.pid(), command.id()];
    let (seconds, memory_bytes) = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| command.wait().map(|_| start.elapsed().as_secs_f64()));
        let mut most = None;
        while !waiting.is_finished() {
            most = most.max(Some(pids.map(memory_of).iter().sum()));
            std::thread::sleep(Duration::from_millis(100));
        }
        (waiting.join().unwrap().unwrap(), most)
    });
    let untimed = service.files_in("out");
    Run {
        untimed,
        failures: files - untimed,
        seconds,
        memory_bytes,
        ..Run::default()
    }
}
