//! MCP: the official client and conformance suite, and the tools' own promises.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::parts::{case_path, have_command};
use crate::service::*;
use crate::web::{Web, tool_result};

/// `docworker mcp` with nothing else started, in the folder `work`.
pub struct Agent {
    process: Child,
    replies: BufReader<ChildStdout>,
    home: tempfile::TempDir,
    sent: u64,
}

impl Agent {
    pub fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let work = home.path().join("work");
        fs::create_dir(&work).unwrap();
        fs::copy(case_path("split-runs.docx"), work.join("a.docx")).unwrap();
        let mut command = own_service(&home);
        command.args(["mcp", "--user"]).current_dir(work);
        command.stderr(fs::File::create(home.path().join("log")).unwrap());
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = spawned.unwrap();
        let mut agent = Self {
            replies: BufReader::new(process.stdout.take().unwrap()),
            process,
            home,
            sent: 0,
        };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client});
        agent.send("initialize", hello);
        assert_eq!(agent.receive()["result"]["protocolVersion"], "2024-11-05");
        agent.write(json!({"method": "notifications/initialized"}));
        agent
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    fn write(&mut self, message: Value) {
        let line = format!("{}\n", with(message, json!({"jsonrpc": "2.0"})));
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(line.as_bytes()).unwrap();
    }

    fn send(&mut self, method: &str, params: Value) {
        self.sent += 1;
        self.write(json!({"id": self.sent, "method": method, "params": params}));
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.send("tools/call", json!({"name": name, "arguments": arguments}));
        tool_result(&self.receive())
    }

    fn open(&mut self, file: &str) -> Value {
        self.call("open", json!({"file": file}))["session"].clone()
    }

    fn save(&mut self, session: &Value, output: &str) -> Value {
        self.call(
            "export",
            json!({"session": session, "format": "docx", "output": output}),
        )
    }
}

fn own_service(home: &tempfile::TempDir) -> Command {
    let mut command = Command::new(EXECUTABLE);
    command.env("XDG_STATE_HOME", home.path());
    command.env("XDG_CONFIG_HOME", home.path());
    command
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let ended = self.process.wait().unwrap();
        own_service(&self.home).arg("stop").status().unwrap();
        assert!(ended.success() || std::thread::panicking());
    }
}

#[test]
fn an_agent_inserts_a_file_and_learns_what_changed() {
    let mut agent = Agent::start();
    fs::write(agent.path("annex.md"), "# Annex\n\nNew terms.").unwrap();
    let session = agent.open("a.docx");
    let insert = |name| {
        let op = json!({"op": "insert", "story": "body", "position": "start", "document": name});
        json!({"session": session, "mutation_id": "1", "ops": [op]})
    };
    assert_eq!(
        agent.call("edit", insert("../log"))["error"]["code"],
        "path_not_allowed"
    );
    assert_eq!(agent.call("edit", insert("annex.md"))["ops"][0]["count"], 2);
    let listed = agent.call("compare", json!({"session": session, "revision": 1}));
    assert_eq!(listed["differences"][1]["new"], "New terms.", "{listed}");
    let mut asked = json!({"session": session, "old": "a.docx", "output": "a.docx"});
    assert_eq!(
        agent.call("compare", asked.clone())["error"]["code"],
        "file_exists"
    );
    asked["output"] = json!("redline.docx");
    assert_eq!(agent.call("compare", asked)["total"], 2);
    assert!(agent.path("redline.docx").exists());
}

#[test]
fn an_edit_that_inserts_a_file_keeps_the_pictures_of_its_other_operations() {
    let mut agent = Agent::start();
    fs::write(agent.path("annex.md"), "Annex").unwrap();
    image::RgbImage::new(4, 4)
        .save(agent.path("logo.png"))
        .unwrap();
    let session = agent.call("create", json!({}))["session"].clone();
    let ops = json!([
        {"op": "append", "markdown": "![Logo](logo.png)"},
        {"op": "insert", "story": "body", "position": "start", "document": "annex.md"},
    ]);
    agent.call(
        "edit",
        json!({"session": session, "mutation_id": "1", "ops": ops}),
    );
    let images = agent.call("read", json!({"session": session, "format": "images"}));
    assert_eq!(images["content"].as_array().unwrap().len(), 1, "{images}");
}

#[test]
fn the_home_folder_and_those_above_it_are_served_only_if_they_are_named() {
    let home = tempfile::tempdir().unwrap();
    for current in [home.path(), "/".as_ref()] {
        for (arguments, code) in [(&["mcp"][..], 64), (&["mcp", "."], 0)] {
            let mut command = own_service(&home);
            command
                .env("HOME", home.path())
                .current_dir(current)
                .arg("--user")
                .args(arguments);
            assert_eq!(command.output().unwrap().status.code(), Some(code));
        }
    }
}

#[test]
fn a_picture_that_is_left_out_is_named_to_the_agent_and_not_in_the_log() {
    let mut agent = Agent::start();
    fs::write(agent.path("a.md"), "![](secret.png)").unwrap();
    let opened = agent.call("open", json!({"file": "a.md"}));
    assert!(opened.to_string().contains("secret.png"), "{opened}");
    let log = fs::read_to_string(agent.home.path().join("log")).unwrap();
    assert!(!log.contains("secret"), "{log}");
}

fn python(script: &str, web: &Web) -> Command {
    let mut python = Command::new("python3");
    python.arg(case_path("../service").join(script));
    python.args([web.port.to_string(), web.token("ann")]);
    python
}

#[cfg(debug_assertions)]
#[test]
fn the_official_client_reviews_a_contract_while_workers_are_killed() {
    if have_command("the Python package mcp", &["python3", "-c", "import mcp"]) {
        let web = Web::start("");
        let mut agent = python("agent.py", &web);
        agent.arg(EXECUTABLE).current_dir(web.service.path(""));
        assert!(agent.status().unwrap().success());
        assert_eq!(web.service.log().matches("recovered a commit").count(), 4);
    }
}

#[test]
fn the_generic_conformance_scenarios_pass() {
    if have_command(
        "@modelcontextprotocol/conformance",
        &["conformance", "--version"],
    ) {
        let web = Web::start("");
        assert!(python("conformance.py", &web).status().unwrap().success());
    }
}

/// The schemas in a schema, itself included.
fn schemas(schema: &Value) -> Vec<&Value> {
    let fields = schema["properties"].as_object().into_iter();
    let inner = (fields.flat_map(|fields| fields.values()))
        .chain(schema["anyOf"].as_array().into_iter().flatten())
        .chain(schema.get("items"))
        .chain(
            schema
                .get("additionalProperties")
                .filter(|inner| inner.is_object()),
        );
    [schema]
        .into_iter()
        .chain(inner.flat_map(schemas))
        .collect()
}

/// Codex's limit is `DEFAULT_COMPACT_TOOL_SCHEMA_BYTES`, in `codex-rs/tools/src/json_schema`.
fn check_fits_every_client(tool: &Value) {
    let (name, schema) = (&tool["name"], &tool["inputSchema"]);
    let mut bytes = schema.to_string().len();
    for inner in schemas(schema) {
        let known = "type description enum properties required additionalProperties items anyOf \
            minLength maxLength pattern";
        for keyword in inner.as_object().unwrap().keys() {
            assert!(
                known.split(' ').any(|it| it == keyword),
                "{name}: {keyword}"
            );
        }
        let is_typed = inner["type"].is_string() || inner["anyOf"].is_array();
        assert!(is_typed, "{name}: {inner}");
        // Codex adds this before it measures.
        if inner["type"] == "object" && inner.get("properties").is_none() {
            bytes += r#","properties":{}"#.len();
        }
    }
    assert!(bytes <= 5000, "{name} has a schema of {bytes} bytes");
}

#[test]
fn every_operation_and_image_reaches_a_model_through_any_client() {
    let mut agent = Agent::start();
    agent.send("tools/list", json!({}));
    let remote = Web::start("").rpc("ann", "tools/list", json!({})).json();
    let local = agent.receive();
    let tools = |list: &Value| list["result"]["tools"].as_array().unwrap().clone();
    let all = [tools(&local), tools(&remote)].concat();
    all.iter().for_each(check_fits_every_client);

    let edit = all.iter().find(|tool| tool["name"] == "edit").unwrap();
    let listed = &edit["inputSchema"]["properties"]["ops"]["items"]["properties"];
    let shown = String::from_iter(edit["description"].as_str().unwrap().chars().take(2048));
    let help = agent.call("help", json!({}));
    let help = help["operations"].as_str().unwrap();
    let settings = schemars::generate::SchemaSettings::default();
    let generator = settings
        .with(|it| it.inline_subschemas = true)
        .into_generator();
    let truth = generator.into_root_schema_for::<docworker::protocol::Op>();
    for variant in truth.get("oneOf").unwrap().as_array().unwrap() {
        let name = &variant["properties"]["op"]["const"];
        assert!(listed["op"]["enum"].as_array().unwrap().contains(name));
        let name = name.as_str().unwrap();
        let opening = format!("{name}(");
        let line = shown.lines().find(|line| line.starts_with(&opening));
        let line = line.unwrap_or_else(|| panic!("{name} is not in {shown}"));
        let place = shown.lines().find(|line| line.starts_with('@')).unwrap();
        for field in variant["properties"].as_object().unwrap().keys() {
            assert!(listed[field].is_object(), "{name}.{field}");
            let is_named = line.contains(field) || line.contains('@') && place.contains(field);
            let is_explained = help.contains(&format!("  {field} ("));
            assert!(field == "op" || is_named && is_explained, "{name}.{field}");
        }
    }

    let session = agent.open("a.docx");
    let arguments = json!({"session": session, "dpi": 10});
    agent.send(
        "tools/call",
        json!({"name": "preview", "arguments": arguments}),
    );
    let seen = agent.receive();
    assert_eq!(seen["result"]["content"][1]["type"], "image");
    assert_eq!(seen["result"].get("structuredContent"), None);
}

#[test]
fn the_tool_list_is_small_and_its_examples_work() {
    let mut agent = Agent::start();
    agent.send("tools/list", json!({}));
    let remote = Web::start("").rpc("ann", "tools/list", json!({})).json();
    let local = agent.receive();
    for list in [&local, &remote].map(|reply| reply["result"].to_string()) {
        // Tokenizers get more than three bytes of such JSON into a token.
        assert!(list.len() / 3 < 8000, "{} bytes", list.len());
    }
    assert!(!remote.to_string().contains("\"output\""));

    let tools = local["result"]["tools"].as_array().unwrap();
    let edit = tools.iter().find(|tool| tool["name"] == "edit").unwrap();
    let lines = edit["description"].as_str().unwrap().lines();
    let mut ops = Vec::from_iter(lines.filter_map(|it| serde_json::from_str::<Value>(it).ok()));
    let markdown = "Pay in 60 days.\n\n|a|b|\n|-|-|\n|Total|1|";
    let session = agent.call("create", json!({"markdown": markdown}))["session"].clone();
    let tables = agent.call("read", json!({"session": session, "format": "tables"}));
    for block in ops.iter_mut().filter_map(|op| op.get_mut("block")) {
        *block = tables["content"][0]["id"].clone();
    }
    let edited = agent.call(
        "edit",
        json!({"session": session, "mutation_id": "m", "ops": ops}),
    );
    assert_eq!(edited["ops"].as_array().map(Vec::len), Some(5), "{edited}");
}

#[test]
fn files_stay_within_the_folder() {
    let mut agent = Agent::start();
    let outside = agent.path("../outside.docx");
    fs::copy(case_path("minimal.docx"), &outside).unwrap();
    symlink(&outside, agent.path("link.docx")).unwrap();
    symlink("../new.docx", agent.path("dangling.docx")).unwrap();
    symlink("..", agent.path("up")).unwrap();
    let session = agent.open("a.docx");
    let outside = outside.to_str().unwrap();
    for path in [
        outside,
        "link.docx",
        "dangling.docx",
        "up/new.docx",
        "no/../../new.docx",
    ] {
        fails(
            &agent.call("open", json!({"file": path})),
            "path_not_allowed",
        );
        fails(&agent.save(&session, path), "path_not_allowed");
    }
    assert!(!agent.path("../new.docx").exists());
    fails(
        &agent.call("open", json!({"file": "absent.docx"})),
        "unreadable_file",
    );

    let picture = case_path("../../docs/examples/orders.png");
    for copy in ["in.png", "../out.png"] {
        fs::copy(&picture, agent.path(copy)).unwrap();
    }
    let created = agent.call("create", json!({"markdown": "![](in.png) ![](../out.png)"}));
    assert!(
        created["warnings"][0]
            .as_str()
            .unwrap()
            .contains("../out.png")
    );
    let images = agent.call(
        "read",
        json!({"session": created["session"], "format": "images"}),
    );
    assert_eq!(images["content"].as_array().unwrap().len(), 1);
}

#[test]
fn only_a_file_that_the_session_opened_and_nobody_changed_is_replaced() {
    let mut agent = Agent::start();
    let (first, second) = (agent.open("a.docx"), agent.open("./a.docx"));
    let ops = json!([{"op": "replace", "find": "Acme", "with": "Globex"}]);
    agent.call(
        "edit",
        json!({"session": first, "mutation_id": "m", "ops": ops}),
    );
    for output in ["a.docx", "a.docx", "new/folder/b.DOCX"] {
        assert!(
            agent.save(&first, output)["path"]
                .as_str()
                .unwrap()
                .ends_with(output)
        );
    }
    fails(&agent.save(&second, "a.docx"), "file_changed");
    fails(&agent.save(&second, "new/folder/b.DOCX"), "file_exists");
    fails(&agent.save(&first, "a.pdf"), "invalid_request");
    let convert = json!({"file": "a.docx", "format": "text", "output": "a.txt"});
    agent.call("convert", convert.clone());
    assert!(
        fs::read_to_string(agent.path("a.txt"))
            .unwrap()
            .contains("Globex")
    );
    fs::write(agent.path("a.txt"), "mine").unwrap();
    fails(&agent.call("convert", convert), "file_changed");
    assert_eq!(fs::read_to_string(agent.path("a.txt")).unwrap(), "mine");

    fs::copy(case_path("encrypted.docx"), agent.path("e.docx")).unwrap();
    let opened = agent.call("open", json!({"file": "e.docx", "password": "sesame"}));
    fails(&agent.save(&opened["session"], "e.docx"), "file_exists");
}

#[test]
fn reads_are_bounded_and_say_how_to_go_on() {
    let mut agent = Agent::start();
    let markdown = format!("Word {}\n\n", "and more ".repeat(40)).repeat(70);
    let session = agent.call("create", json!({"markdown": markdown}))["session"].clone();
    let first = agent.call("read", json!({"session": session, "from": null}));
    assert!(
        first["more"]
            .as_str()
            .unwrap()
            .ends_with(first["next"].as_str().unwrap())
    );
    let rest = agent.call("read", json!({"session": session, "from": first["next"]}));
    let words = |part: &Value| part["content"].as_str().unwrap().matches("Word").count();
    assert_eq!((words(&first) + words(&rest), rest.get("more")), (70, None));

    for (skip, count, more) in [(0, 50, true), (50, 20, false)] {
        let found = agent.call(
            "find",
            json!({"session": session, "text": "Word", "skip": skip}),
        );
        assert_eq!(found["matches"].as_array().unwrap().len(), count);
        assert_eq!(found["more"].is_string(), more);
    }
    let seen = agent.call(
        "preview",
        json!({"session": session, "count": 99, "dpi": 10}),
    );
    assert_eq!(seen["pages"], json!([1, 2, 3, 4]));
    assert!(seen["more"].as_str().unwrap().ends_with("page: 5"));
}

#[test]
fn calls_sent_at_once_land_in_order_and_mistakes_say_what_to_try() {
    let mut agent = Agent::start();
    let session = agent.call("create", json!({"markdown": "0"}))["session"].clone();
    for step in 0..5 {
        let [find, with] = [step, step + 1].map(|number: u8| number.to_string());
        let ops = json!([{"op": "replace", "find": find, "with": with}]);
        let arguments = json!({"session": session, "mutation_id": with, "ops": ops});
        agent.send(
            "tools/call",
            json!({"name": "edit", "arguments": arguments}),
        );
    }
    (0..5).for_each(|_| assert!(tool_result(&agent.receive())["revision"].is_u64()));

    let edit =
        json!({"session": session, "mutation_id": "m", "ops": [{"op": "delete", "find": "0"}]});
    for (mistake, code, advice) in [
        (json!({}), "no_match", "`find`"),
        (json!({"session": "contract"}), "not_found", "`list`"),
        (json!({"session": "0".repeat(32)}), "not_found", "`list`"),
        (
            json!({"expected_revision": 1}),
            "revision_conflict",
            "`read`",
        ),
        (
            json!({"mutation_id": "1"}),
            "mutation_conflict",
            "mutation_id",
        ),
        (json!({"tracked": true}), "invalid_request", "ops, track"),
    ] {
        let refused = agent.call("edit", with(edit.clone(), mistake));
        fails(&refused, code);
        assert!(
            refused["error"]["next"].as_str().unwrap().contains(advice),
            "{refused}"
        );
    }
    assert_eq!(
        agent.call("list", json!({}))["sessions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_template_is_inspected_and_merged() {
    let mut agent = Agent::start();
    for name in ["letter-fields.docx", "letters.csv"] {
        fs::copy(case_path(name), agent.path(name)).unwrap();
    }
    let template = json!({"template": "letter-fields.docx"});
    let fields = agent.call("inspect", template.clone())["fields"].clone();
    assert_eq!(fields.as_array().unwrap().len(), 5);
    let mut merge = |more| agent.call("merge", with(template.clone(), more));
    let each =
        json!({"data_file": "letters.csv", "names": "{{ Postcode }}.docx", "output": "all.zip"});
    assert_eq!(merge(each)["merged"], 2);
    let good = json!({"First Name": "Al", "Amount": 5, "Due": "2027-01-02", "Member": "no", "Postcode": "1"});
    let merged = merge(json!({"data": [good, {}], "format": "text", "output": "all.txt"}));
    assert_eq!(
        (&merged["merged"], &merged["failed"]),
        (&json!(1), &json!(1)),
        "{merged}"
    );
    assert!(
        merged["failures"][0]
            .as_str()
            .unwrap()
            .starts_with("record 2: ")
    );
    fails(
        &merge(json!({"data": good, "output": "letter-fields.docx"})),
        "file_exists",
    );
    fails(&merge(json!({"output": "b.docx"})), "invalid_request");
    assert!(
        fs::read_to_string(agent.path("all.txt"))
            .unwrap()
            .contains("Dear AL,")
    );
}

#[test]
fn the_first_reply_of_an_outline_holds_headings_and_a_deep_one_is_given_whole_but_shallow() {
    let mut agent = Agent::start();
    fs::copy(
        case_path("review/long-preamble.docx"),
        agent.path("long.docx"),
    )
    .unwrap();
    let session = agent.open("long.docx");
    let first = agent.call("read", json!({"session": session, "format": "outline"}));
    assert_eq!(first["content"][0]["id"], "b61", "{first}");

    let markdown = format!("# Part\n\n{}", "## Clause\n\n".repeat(20)).repeat(3);
    let session = agent.call("create", json!({"markdown": markdown}))["session"].clone();
    let whole = agent.call(
        "read",
        json!({"session": session, "format": "outline", "max_chars": 500}),
    );
    assert_eq!(whole["content"].as_array().unwrap().len(), 3);
    assert!(whole["more"].as_str().unwrap().contains("depth 1") && whole["next"].is_null());
}

#[test]
fn a_scrubbed_and_redacted_file_leaves_without_the_name_and_with_its_watermark() {
    let mut agent = Agent::start();
    fs::copy(case_path("review/dirty.docx"), agent.path("dirty.docx")).unwrap();
    let session = agent.open("dirty.docx");
    let export = |agent: &mut Agent, output: &str| {
        agent.call(
            "export",
            json!({"session": session, "format": "pdf", "output": output}),
        );
        let mut pdf = lopdf::Document::load(agent.path(output)).unwrap();
        pdf.decompress();
        let mut bytes = Vec::new();
        pdf.save_to(&mut bytes).unwrap();
        let text = Command::new("pdftotext")
            .arg(agent.path(output))
            .arg("-")
            .output();
        bytes.extend(text.unwrap().stdout);
        // Strings may be UTF-16.
        bytes.retain(|byte| *byte != 0);
        String::from_utf8_lossy(&bytes).to_lowercase()
    };
    if !have_command("pdftotext", &["pdftotext", "-v"]) {
        return;
    }
    assert!(export(&mut agent, "before.pdf").contains("mailto:zorblatt"));
    let ops = json!([{"op": "redact", "find": "Zorblatt"}, {"op": "watermark", "text": "DRAFT"}]);
    let edited = agent.call(
        "edit",
        json!({"session": session, "mutation_id": "r", "ops": ops}),
    );
    assert_eq!(edited["revision"], 2, "{edited}");
    let pdf = export(&mut agent, "after.pdf");
    assert!(pdf.contains("the buyer is [redacted]") && !pdf.contains("zorblatt"));

    let listed = json!({"session": session, "format": "scrub"});
    assert_eq!(
        agent.call("read", listed.clone())["content"][0]["kind"],
        "comments"
    );
    agent.call(
        "edit",
        json!({"session": session, "mutation_id": "s", "ops": [{"op": "scrub"}]}),
    );
    assert_eq!(agent.call("read", listed)["content"], json!([]));
    let sections = agent.call("read", json!({"session": session, "format": "sections"}));
    assert_eq!(sections["content"][0]["header"]["watermark"], "DRAFT");
}

#[test]
fn markdown_is_converted_with_a_reference_and_the_page_numbers_of_its_contents() {
    let mut agent = Agent::start();
    fs::copy(case_path("review/dirty.docx"), agent.path("look.docx")).unwrap();
    fs::write(agent.path("a.md"), "[TOC]\n\n# One\n\n\\newpage\n\n# Two").unwrap();
    let convert =
        json!({"file": "a.md", "styles_from": "look.docx", "format": "text", "output": "a.txt"});
    agent.call("convert", convert.clone());
    let text = fs::read_to_string(agent.path("a.txt")).unwrap();
    assert!(
        text.starts_with("One\t1\nTwo\t2\n") && text.ends_with("Zorblatt header\n"),
        "{text}"
    );
    let refused = agent.call("convert", with(convert, json!({"file": "a.docx"})));
    assert_eq!(refused["error"]["path"], "reference", "{refused}");

    let mut command = own_service(&agent.home);
    let arguments = [
        "convert",
        "--user",
        "a.md",
        "-",
        "--format",
        "text",
        "--reference",
        "look.docx",
    ];
    let printed = command
        .args(arguments)
        .current_dir(agent.path(""))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&printed.stdout), text);
}

#[test]
fn an_svg_file_is_stored_with_a_bitmap_that_shows_all_of_it() {
    let mut agent = Agent::start();
    let svg = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10">
        <rect width="20" height="10" fill="red"/><rect x="10" y="5" width="10" height="5" fill="blue"/></svg>"#;
    fs::write(agent.path("a.svg"), svg).unwrap();
    let created = agent.call("create", json!({"markdown": "![](a.svg)"}));
    assert!(created["session"].is_string(), "{created}");
    agent.save(&created["session"], "out.docx");
    let mut zip = zip::ZipArchive::new(fs::File::open(agent.path("out.docx")).unwrap()).unwrap();
    let mut file = |ending: &str| {
        let mut entries = 0..zip.len();
        let index = entries.find(|at| zip.by_index(*at).unwrap().name().unwrap().ends_with(ending));
        let mut bytes = Vec::new();
        std::io::copy(&mut zip.by_index(index.unwrap()).unwrap(), &mut bytes).unwrap();
        bytes
    };
    assert_eq!(file(".svg"), svg.as_bytes());
    let bitmap = image::load_from_memory(&file(".png")).unwrap().to_rgb8();
    assert_eq!(bitmap.dimensions(), (1600, 800));
    assert_eq!(
        (bitmap[(2, 2)].0, bitmap[(1597, 797)].0),
        ([255, 0, 0], [0, 0, 255])
    );

    fs::write(agent.path("a.svg"), "<svg><g></svg>").unwrap();
    let refused = agent.call("create", json!({"markdown": "![](a.svg)"}));
    assert!(
        refused["error"]["message"]
            .as_str()
            .unwrap()
            .contains("a.svg"),
        "{refused}"
    );
}

#[test]
fn the_ending_of_the_output_gives_the_format() {
    let mut agent = Agent::start();
    let session = agent.open("a.docx");
    for (tool, arguments) in [
        ("export", json!({"session": session})),
        ("convert", json!({"file": "a.docx"})),
        ("compare", json!({"session": session, "revision": 1})),
        ("merge", json!({"template": "a.docx", "data": {}})),
    ] {
        let output = format!("{tool}.pdf");
        let made = agent.call(tool, with(arguments, json!({"output": output})));
        let file = fs::read(agent.path(&output)).unwrap_or_default();
        assert!(file.starts_with(b"%PDF"), "{tool}: {made}");
    }
    agent.send("tools/list", json!({}));
    let listed = agent.receive();
    let mut tools = listed["result"]["tools"].as_array().unwrap().iter();
    let export = tools.find(|tool| tool["name"] == "export").unwrap();
    assert_eq!(
        export["inputSchema"]["required"],
        json!(["session", "output"])
    );
}
