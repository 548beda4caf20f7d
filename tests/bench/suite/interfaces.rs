//! What each interface adds to the socket's time, for each command. The interfaces take turns, so
//! that they meet the machine in the same state. The table is saved as `interfaces.md`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::clients::{self, Clients, TENANT};
use crate::report::Report;
use crate::rig;
use crate::service::{ok, with};
use crate::subjects::subjects;

/// A row takes as many rounds as fit in its time. With more, `revert` could not reach revision 1.
const ROUNDS: std::ops::RangeInclusive<usize> = 1..=21;
const ROW_TIME: Duration = Duration::from_millis(800);

const HEAD: &str = "\
Medians in milliseconds. \"Copy\" saves the resulting file and syncs it, as the CLI, MCP and a folder must. \"Start\" is
`docworker --version`. The later columns give what each interface adds to the socket's time; the CLI's leaves out its start.
Where both make one job, the worker's own time is first taken from both, since it varies by more than an interface adds.

| Command | Document | Rounds | Socket | Copy | Start | CLI | HTTP | MCP | Python | Python, HTTP | Folder |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|
";

/// A command's name, then its steps for the socket, the CLI, HTTP, MCP, Python and a folder, as
/// [`Clients`] reads them. An interface that lacks the command has none. `$S` is a session, `$N` a
/// new number, `$E` a kept export, and `$DOCX` and `$PDF` are `a.docx` and `a.pdf` in base64.
type Case = [&'static str; 7];

#[rustfmt::skip]
const WITHOUT_DOCUMENT: &[Case] = &[
    ["create", r#"{"command":"create","payload":{"markdown":"Hello"}}"#, "create --markdown Hello",
        r#"POST /sessions {"markdown":"Hello"}"#, r#"create {"markdown":"Hello"}"#, "create(markdown='Hello')", ""],
    ["list", r#"{"command":"list"}"#, "list", "GET /sessions", "list {}", "call('list')", ""],
    ["status", r#"{"command":"status"}"#, "status", "GET /health/document-workers", "", "", ""],
    ["metrics", r#"{"command":"metrics"}"#, "metrics", "", "", "", ""],
    ["fonts", r#"{"command":"fonts"}"#, "fonts", "", "", "", ""],
];

#[rustfmt::skip]
const WITH_DOCUMENT: &[Case] = &[
    ["open", r#"{"command":"open"} a.docx"#, "open a.docx",
        "POST /sessions/open file=@a.docx", r#"open {"file":"a.docx"}"#, "open('a.docx')", ""],
    ["read", r#"{"command":"read","session":"$S"}"#, "read $S", "GET /sessions/$S", "", "session('$S').read()", ""],
    ["read a piece", r#"{"command":"read","session":"$S","payload":{"max_chars":20000}}"#, "read $S --max-chars 20000",
        "GET /sessions/$S?max_chars=20000", r#"read {"session":"$S"}"#, "session('$S').read(max_chars=20000)", ""],
    ["find", r#"{"command":"find","session":"$S","payload":{"text":"which"}}"#, "find $S which",
        "GET /sessions/$S/matches?text=which", r#"find {"session":"$S","text":"which"}"#, "session('$S').find(text='which')", ""],
    ["edit", r#"{"command":"edit","session":"$S","payload":{"ops":[{"op":"append","markdown":"Total"}]}}"#, "edit $S --append Total",
        r#"POST /sessions/$S/edits {"ops":[{"op":"append","markdown":"Total"}]}"#,
        r#"edit {"session":"$S","mutation_id":"$N","ops":[{"op":"append","markdown":"Total"}]}"#,
        "session('$S').edit(ops=[{'op':'append','markdown':'Total'}])", ""],
    ["history", r#"{"command":"history","session":"$S"}"#, "history $S",
        "GET /sessions/$S/revisions", r#"history {"session":"$S"}"#, "session('$S').history()", ""],
    ["revert", r#"{"command":"revert","session":"$S","payload":{"revision":1}}"#, "revert $S 1",
        r#"POST /sessions/$S/revisions {"revision":1}"#, r#"revert {"session":"$S","mutation_id":"$N","revision":1}"#,
        "session('$S').revert(revision=1)", ""],
    ["export", r#"{"command":"export","session":"$S","payload":{"format":"docx","keep":false}}"#, "export $S out.docx",
        "GET /sessions/$S/export?format=docx", r#"export {"session":"$S","format":"docx","output":"out.docx"}"#,
        "session('$S').export(format='docx')", ""],
    ["fetch", r#"{"command":"fetch","payload":{"export":"$E"}}"#, "fetch $E out.docx", "GET /exports/$E", "", "", ""],
    ["close", r#"{"command":"close","session":"$S"}"#, "close $S",
        "DELETE /sessions/$S", r#"close {"session":"$S"}"#, "session('$S').close()", ""],
    ["convert", r#"{"command":"convert","payload":{"format":"docx","keep":false}} a.docx"#, "convert a.docx out.docx",
        "POST /convert file=@a.docx format=docx", r#"convert {"file":"a.docx","format":"docx","output":"out.docx"}"#,
        "convert('a.docx',format='docx')", "convert a.docx"],
    ["inspect", r#"{"command":"inspect"} a.docx"#, "inspect a.docx",
        "POST /inspect template=@a.docx", r#"inspect {"template":"a.docx"}"#, "inspect('a.docx')", ""],
    ["merge", r#"{"command":"merge","payload":{"data":{"id":1},"keep":false}} a.docx"#, "merge a.docx a.json out.docx",
        "POST /merge template=@a.docx data=@a.json format=docx", r#"merge {"template":"a.docx","data":{"id":1},"output":"out.docx"}"#,
        "merge('a.docx',data={'id':1})", "merge a.json"],
    ["compare", r#"{"command":"compare","payload":{"old":{"base64":"$DOCX"},"new":{"base64":"$DOCX"},"export":{"format":"docx","keep":false}}}"#,
        "compare a.docx a.docx out.docx", "POST /compare old=@a.docx new=@a.docx",
        r#"compare {"old":"a.docx","new":"a.docx","output":"out.docx"}"#, "compare('a.docx','a.docx')", ""],
    ["join", r#"{"command":"join","payload":{"documents":[{"base64":"$DOCX"},{"base64":"SGVsbG8="}],"export":{"format":"docx","keep":false}}}"#,
        "join a.docx a.md out.docx", r#"POST /join {"documents":[{"base64":"$DOCX"},{"base64":"SGVsbG8="}]}"#, "",
        "join(['a.docx','a.md'])", ""],
    ["join_pdfs", r#"{"command":"join_pdfs","payload":{"files":[{"base64":"$PDF"},{"base64":"$PDF"}],"keep":false}}"#, "",
        r#"POST /join-pdfs {"files":[{"base64":"$PDF"},{"base64":"$PDF"}]}"#, "", "join_pdfs(['a.pdf','a.pdf'])", ""],
];

/// How a column is timed, which of a case's steps it takes, and whose sessions it sees.
type Column = (fn(&mut Clients, &str) -> f64, usize, Owner);
/// A tenant, or else the user.
type Owner = Option<&'static str>;

/// The columns that send no request.
const PROBES: [usize; 2] = [1, 2];
const COLUMNS: [Column; 9] = [
    (Clients::socket, 1, None),
    (|clients, _| save(clients), 1, None),
    (|clients, _| clients.cli("--version"), 2, None),
    (Clients::cli, 2, None),
    (Clients::http, 3, Some(TENANT)),
    (Clients::mcp, 4, None),
    (Clients::python, 5, None),
    (Clients::python_over_http, 5, Some(TENANT)),
    (Clients::folder, 6, None),
];

pub fn interfaces(_: &mut Report) {
    print!("{HEAD}");
    let mut table = HEAD.to_owned();
    for (index, subject) in subjects().iter().enumerate() {
        let mut bench = Bench::new(&subject.docx);
        let general = WITHOUT_DOCUMENT.iter().filter(|_| index == 0);
        let cases = general.map(|case| (case, ""));
        for (case, document) in cases.chain(WITH_DOCUMENT.iter().map(|case| (case, subject.name))) {
            let line = format!(
                "| {} | {document} | {} |\n",
                case[0],
                cells(bench.row(case))
            );
            print!("{line}");
            table += &line;
        }
    }
    let folder = rig::target().join("bench");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("interfaces.md"), table).unwrap();
}

#[derive(Clone, Copy)]
struct Sample {
    milliseconds: f64,
    /// The same without the worker's time, if the step made one job.
    outside_worker: Option<f64>,
}

struct Bench {
    clients: Clients,
    /// What `$E`, `$DOCX` and `$PDF` stand for.
    values: [(&'static str, String); 3],
    /// The number of steps so far, which `$N` stands for.
    steps: usize,
}

impl Bench {
    fn new(docx: &[u8]) -> Self {
        let mut clients = Clients::start();
        let path = clients.service.path("a.docx");
        fs::write(&path, docx).unwrap();
        let (kept, _) = (clients
            .wire
            .convert(&path, json!({"format": "docx", "keep": true})))
        .unwrap();
        let (_, pdf) = clients
            .wire
            .convert(&path, json!({"format": "pdf"}))
            .unwrap();
        for (name, content) in [
            ("a.pdf", &pdf[..]),
            ("a.md", b"Hello"),
            ("a.json", br#"{"id":1}"#),
        ] {
            fs::write(clients.service.path(name), content).unwrap();
        }
        let values = [
            ("$E", kept["export"].as_str().unwrap().to_owned()),
            ("$DOCX", BASE64_STANDARD.encode(docx)),
            ("$PDF", BASE64_STANDARD.encode(pdf)),
        ];
        Self {
            clients,
            values,
            steps: 0,
        }
    }

    fn row(&mut self, case: &Case) -> [Vec<Sample>; COLUMNS.len()] {
        let mut samples = COLUMNS.map(|_| Vec::new());
        let mut sessions = HashMap::new();
        // This warms the worker up.
        self.step(case, 0, &mut sessions);
        let start = Instant::now();
        for round in ROUNDS {
            for (column, samples) in samples.iter_mut().enumerate() {
                samples.extend(self.step(case, column, &mut sessions));
            }
            if round % 2 == 1 && start.elapsed() > ROW_TIME {
                break;
            }
        }
        for tenant in [None, Some(TENANT)] {
            self.close_all(tenant);
        }
        samples
    }

    fn step(
        &mut self,
        case: &Case,
        column: usize,
        sessions: &mut HashMap<Owner, String>,
    ) -> Option<Sample> {
        let (time, index, tenant) = COLUMNS[column];
        let step = Some(case[index]).filter(|step| !step.is_empty())?;
        let takes_session = step.contains("$S") && !PROBES.contains(&column);
        let session = takes_session.then(|| {
            sessions
                .remove(&tenant)
                .unwrap_or_else(|| self.open(tenant))
        });
        let step = self.fill(step, session.as_deref().unwrap_or_default());
        let _ = fs::remove_file(self.clients.service.path("out.docx"));
        let before = self.work_done();
        let milliseconds = time(&mut self.clients, &step);
        let [jobs, seconds] = self.work_done();
        sessions.extend(
            session
                .filter(|_| case[0] != "close")
                .map(|session| (tenant, session)),
        );
        if !case[1].contains("$S") {
            self.close_all(tenant);
        }
        let [jobs_before, seconds_before] = before;
        milliseconds.is_finite().then(|| Sample {
            milliseconds,
            outside_worker: (jobs == jobs_before + 1.0)
                .then_some(milliseconds - (seconds - seconds_before) * 1e3),
        })
    }

    /// The number of jobs so far, and the seconds that the workers have spent on them.
    fn work_done(&mut self) -> [f64; 2] {
        let reply = self.clients.wire.call(json!({"command": "metrics"}));
        [
            "docworker_queue_wait_seconds_count",
            "docworker_phase_seconds_sum",
        ]
        .map(|name| {
            let lines = reply["result"]["text"].as_str().unwrap().lines();
            let values = lines.filter_map(|line| line.strip_prefix(name)?.rsplit(' ').next());
            values.map(|value| value.parse::<f64>().unwrap()).sum()
        })
    }

    fn fill(&mut self, step: &str, session: &str) -> String {
        self.steps += 1;
        let step = step
            .replace("$S", session)
            .replace("$N", &self.steps.to_string());
        (self.values.iter()).fold(step, |step, (name, value)| step.replace(name, value))
    }

    fn open(&mut self, tenant: Owner) -> String {
        let Clients { wire, service, .. } = &mut self.clients;
        let file = File::open(service.path("a.docx")).unwrap();
        wire.send_with(json!({"command": "open", "tenant": tenant}), file);
        ok(&wire.receive())["session"].as_str().unwrap().to_owned()
    }

    fn close_all(&mut self, tenant: Owner) {
        let mut call = |request: Value| {
            self.clients
                .wire
                .call(with(request, json!({"tenant": tenant})))
        };
        let listing = call(json!({"command": "list"}));
        for listed in listing["result"]["sessions"].as_array().unwrap() {
            ok(&call(
                json!({"command": "close", "session": listed["session"]}),
            ));
        }
    }
}

/// Saves the file that the socket last gave, if it gave one, so that it would outlast a power cut.
fn save(clients: &Clients) -> f64 {
    let Some(content) = &clients.received else {
        return f64::NAN;
    };
    let path = |name| clients.service.path(name);
    let save = || {
        let mut file = File::create(path("draft"))?;
        file.write_all(content)?;
        file.sync_data()?;
        fs::rename(path("draft"), path("out.docx"))?;
        File::open(path(""))?.sync_all()
    };
    clients::timed(|| save().unwrap()).0
}

fn median(samples: &[Sample], time: fn(&Sample) -> Option<f64>) -> Option<f64> {
    let mut times: Vec<f64> = samples.iter().map(time).collect::<Option<_>>()?;
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied()
}

fn cells([socket, copy, start, cli, others @ ..]: [Vec<Sample>; COLUMNS.len()]) -> String {
    let whole = |samples: &[Sample]| median(samples, |sample| Some(sample.milliseconds));
    let outside = |samples: &[Sample]| median(samples, |sample| sample.outside_worker);
    let added = |samples: &Vec<Sample>| {
        let pair = outside(samples).zip(outside(&socket));
        let (own, socket) = pair.or(whole(samples).zip(whole(&socket)))?;
        Some(own - socket)
    };
    let plain = [&socket, &copy, &start].map(|samples| Some(format!("{:.1}", whole(samples)?)));
    let cli = added(&cli)
        .zip(whole(&start))
        .map(|(added, start)| added - start);
    let added = [cli].into_iter().chain(others.iter().map(added));
    let added = added.map(|time| Some(format!("{:+.1}", time?)));
    let all = [Some(socket.len().to_string())]
        .into_iter()
        .chain(plain)
        .chain(added);
    Vec::from_iter(all.map(Option::unwrap_or_default)).join(" | ")
}
