//! The figures, as a table, as JSON and as a chart.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

const HEAD: &str = "| Scenario | Subject | Runs | p50, ms | p95, ms | Per second | Failures | Memory, MB |\n\
                    |---|---|--:|--:|--:|--:|--:|--:|\n";

/// One subject's attempts at one scenario.
#[derive(Default, Deserialize)]
pub struct Run {
    /// Of each step that succeeded, if they were timed singly.
    pub milliseconds: Vec<f64>,
    /// The steps that succeeded and were not timed singly.
    #[serde(default)]
    pub untimed: usize,
    pub failures: usize,
    pub seconds: f64,
    pub memory_bytes: Option<u64>,
    /// The size of all the files that the steps made, where that is counted.
    #[serde(default)]
    pub output_bytes: usize,
}

impl Run {
    /// In milliseconds. A run in which a step failed has none.
    pub fn median(&self) -> Option<f64> {
        let mut times = self.milliseconds.clone();
        times.sort_by(f64::total_cmp);
        times
            .get(times.len() / 2)
            .copied()
            .filter(|_| self.failures == 0)
    }
}

/// A table of times in milliseconds, which is saved in a file of its own.
pub struct Table<'a> {
    markdown: &'a mut String,
    columns: usize,
}

impl Table<'_> {
    /// A time that is `None` is shown as a failure.
    pub fn row(&mut self, name: &str, times: impl Iterator<Item = Option<f64>>) {
        let mut cells = Vec::from_iter(times.map(|time| time.map_or("failed".into(), rounded)));
        cells.resize(self.columns - 1, String::new());
        let line = format!("| {name} | {} |\n", cells.join(" | "));
        print!("{line}");
        self.markdown.push_str(&line);
    }
}

/// With three significant digits.
fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}

#[derive(Serialize)]
struct Row {
    scenario: String,
    subject: String,
    runs: usize,
    p50_ms: Option<f64>,
    p95_ms: Option<f64>,
    per_second: Option<f64>,
    failures: usize,
    memory_bytes: Option<u64>,
}

#[derive(Default, Serialize)]
pub struct Report {
    rows: Vec<Row>,
    /// Figures that fit no column, each with its name.
    figures: Vec<(String, String)>,
    /// The Markdown of each further table, by the name of its file.
    #[serde(skip)]
    tables: BTreeMap<&'static str, String>,
}

impl Report {
    pub fn begin() -> Self {
        print!("{HEAD}");
        Self::default()
    }

    /// A peer that is not installed has no run.
    pub fn add(&mut self, scenario: &str, subject: &str, run: impl Into<Option<Run>>) {
        let Some(mut run) = run.into() else {
            return eprintln!("skipped {subject}: `tests/bench/run` installs it");
        };
        run.milliseconds.sort_by(f64::total_cmp);
        let times = &run.milliseconds;
        let done = times.len() + run.untimed;
        let row = Row {
            scenario: scenario.to_owned(),
            subject: subject.to_owned(),
            runs: done + run.failures,
            p50_ms: times.get(times.len() / 2).copied(),
            p95_ms: times.get(times.len() * 95 / 100).copied(),
            per_second: (done > 0).then(|| done as f64 / run.seconds),
            failures: run.failures,
            memory_bytes: run.memory_bytes,
        };
        print!("{}", row.line());
        self.rows.push(row);
    }

    pub fn memory(&mut self, scenario: &str, subject: &str, bytes: u64) {
        let memory_bytes = Some(bytes);
        self.add(
            scenario,
            subject,
            Run {
                memory_bytes,
                ..Run::default()
            },
        );
    }

    pub fn figure(&mut self, name: impl Into<String>, value: String) {
        let name = name.into();
        println!("{name}: {value}");
        self.figures.push((name, value));
    }

    pub fn table(&mut self, name: &'static str, headings: &[&str]) -> Table<'_> {
        let columns = headings.len();
        let rule = "--:|".repeat(columns - 1);
        let markdown = self.tables.entry(name).or_default();
        *markdown = format!("| {} |\n|---|{rule}\n", headings.join(" | "));
        print!("{markdown}");
        Table { markdown, columns }
    }

    pub fn save(&self, folder: &Path) {
        let table = String::from_iter(self.rows.iter().map(Row::line));
        let line = |(name, value): &(String, String)| format!("| {name} | {value} |\n");
        let figures = String::from_iter(self.figures.iter().map(line));
        let table = format!("{table}\n| Measure | Value |\n|---|--:|\n{figures}");
        let json = serde_json::to_string_pretty(self).unwrap();
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("results.md"), format!("{HEAD}{table}")).unwrap();
        fs::write(folder.join("results.json"), json).unwrap();
        fs::write(folder.join("chart.svg"), self.chart()).unwrap();
        for (name, markdown) in &self.tables {
            fs::write(folder.join(format!("{name}.md")), markdown).unwrap();
        }
        eprintln!("saved in {}", folder.display());
    }

    /// For each peer's row, the pool's throughput as a multiple of the peer's.
    fn chart(&self) -> String {
        let is_peer = |row: &&Row| {
            ["python-docx", "docxtpl", "unoserver", "jubarte"]
                .iter()
                .any(|it| row.subject.starts_with(it))
        };
        let bars = Vec::from_iter(self.rows.iter().filter(is_peer).filter_map(|peer| {
            let ours = (self.rows.iter())
                .find(|it| it.scenario == peer.scenario && it.subject == "pool")?;
            Some((peer, ours.per_second? / peer.per_second?))
        }));
        let height = 70 + 22 * bars.len();
        let x = |ratio: f64| 520.0 + 130.0 * ratio.log10();
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 900 {height}' font-family='sans-serif' font-size='13'>\n\
             <rect width='900' height='{height}' fill='white'/>\n\
             <text x='10' y='20' font-weight='bold'>Throughput as a multiple of the peer's (logarithmic)</text>\n"
        );
        for ratio in [1.0, 10.0, 100.0] {
            let (x, bottom) = (x(ratio), height - 22);
            let _ = writeln!(
                svg,
                "<path d='M{x} 32V{bottom}' stroke='#ccc'/><text x='{x}' y='{}' text-anchor='middle'>{ratio}×</text>",
                bottom + 15
            );
        }
        for (index, (peer, ratio)) in bars.into_iter().enumerate() {
            let y = 50 + 22 * index;
            let (left, right) = (x(ratio.min(1.0)), x(ratio.max(1.0)));
            let colour = if ratio < 1.0 { "#b3261e" } else { "#1f3864" };
            let _ = writeln!(
                svg,
                "<text x='10' y='{y}'>{} <tspan fill='#666'>against {}</tspan></text>\
                 <rect x='{left:.0}' y='{}' width='{:.0}' height='15' fill='{colour}'/>\
                 <text x='{:.0}' y='{y}'>{ratio:.1}×</text>",
                peer.scenario,
                peer.subject,
                y - 12,
                right - left,
                right + 5.0
            );
        }
        svg + "</svg>\n"
    }
}

impl Row {
    fn line(&self) -> String {
        let shown = |value: Option<f64>| value.map(rounded).unwrap_or_default();
        let megabytes = self.memory_bytes.map(|it| it as f64 / 1e6);
        let [p50, p95, rate, memory] =
            [self.p50_ms, self.p95_ms, self.per_second, megabytes].map(shown);
        let [runs, failures] = [self.runs, self.failures].map(|it| match self.runs {
            0 => String::new(),
            _ => it.to_string(),
        });
        format!(
            "| {} | {} | {runs} | {p50} | {p95} | {rate} | {failures} | {memory} |\n",
            self.scenario, self.subject
        )
    }
}
