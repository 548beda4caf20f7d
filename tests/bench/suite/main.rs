//! Every scenario against the pool, the in-process mode and the peers, in one run.
//! `docs/performance.md` gives the method. Arguments name the scenarios to run.

mod clients;
mod commands;
mod comparing;
mod converting;
mod editing;
mod fleet;
mod footprint;
mod interfaces;
mod merging;
mod operations;
#[path = "../../support/parts.rs"]
mod parts;
mod report;
mod rig;
mod samples;
#[path = "../../support/service.rs"]
mod service;
mod sizes;
mod subjects;

use report::Report;

type Scenario = (&'static str, fn(&mut Report));

const SCENARIOS: &[Scenario] = &[
    ("create", editing::create),
    ("open", editing::open),
    ("append", editing::append),
    ("replace", editing::replace),
    ("operations", operations::operations),
    ("commands", commands::commands),
    ("busy", editing::beside_conversions),
    ("exports", converting::exports),
    ("markdown", converting::markdown),
    ("pdf", converting::pdf),
    ("real", converting::real),
    ("preview", converting::preview),
    ("sizes", sizes::sizes),
    ("merge", converting::merge),
    ("groups", merging::groups),
    ("invoices", merging::invoices),
    ("headers", merging::headers),
    ("compare", comparing::compare),
    ("interfaces", interfaces::interfaces),
    ("start", footprint::first_replies),
    ("fleet", fleet::under_systemd),
    ("memory", footprint::memory),
    ("conversions", footprint::many_conversions),
    ("pages", footprint::many_pages),
    ("edits", footprint::many_edits),
    ("sessions", footprint::many_sessions),
];

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let names = Vec::from_iter(SCENARIOS.iter().map(|it| it.0));
    for name in &wanted {
        assert!(names.contains(&&**name), "the scenarios are {names:?}");
    }
    let mut report = Report::begin();
    for (name, scenario) in SCENARIOS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            scenario(&mut report);
        }
    }
    report.save(&rig::target().join("bench"));
}
