//! A PDF as the file that is opened or converted.

use std::fs;

use serde_json::{Value, json};

use crate::mcp::Agent;
use crate::parts::case_path;
use crate::service::*;

const CONTRACT: &str = "# Supply agreement\n\nThe seller ships **crates** every week.\n\n\
    ## Duties\n\n- Pack the crates\n- Send the bill\n\n## Prices\n\n\
    | Item | Count | Price |\n|-|-|-|\n| Crate | 4 | 120 |\n| Pallet | 2 | https://example.com/300 |\n\nSigned in York.";

fn print(agent: &mut Agent, markdown: &str, more: Value) {
    let session = agent.call("create", json!({"markdown": markdown}))["session"].clone();
    let export = json!({"session": session, "format": "pdf", "output": "in.pdf"});
    let _ = fs::remove_file(agent.path("in.pdf"));
    let made = agent.call("export", with(export, more));
    assert!(made["path"].is_string(), "{made}");
}

#[test]
fn a_pdf_opens_as_blocks_that_can_be_edited_and_the_reply_says_what_is_lost() {
    let mut agent = Agent::start();
    print(&mut agent, CONTRACT, json!({}));
    let opened = agent.call("open", json!({"file": "in.pdf"}));
    assert!(
        opened["warnings"][0]
            .as_str()
            .unwrap()
            .contains("not its layout"),
        "{opened}"
    );
    let session = &opened["session"];
    let ops = json!([{"op": "replace", "find": "120", "with": "125"}]);
    agent.call(
        "edit",
        json!({"session": session, "mutation_id": "m", "ops": ops}),
    );
    let blocks = agent.call("read", json!({"session": session, "format": "blocks"}));
    let block = |text: &str| {
        let mut all = blocks["content"].as_array().unwrap().iter();
        all.find(|block| block["text"] == text)
            .unwrap_or_else(|| panic!("{text} in {blocks}"))
    };
    assert_eq!(block("Supply agreement")["type"], "heading");
    assert_eq!(
        block("The seller ships crates every week.")["type"],
        "paragraph"
    );
    assert_eq!(block("Send the bill")["type"], "list_item");
    assert_eq!(
        (&block("125")["row"], &block("125")["column"]),
        (&json!(2), &json!(3))
    );

    assert_eq!(block("https://example.com/300")["column"], 3);
    assert_eq!(blocks.to_string().matches("Send the bill").count(), 1);

    let again = json!({"file": "in.pdf", "format": "pdf", "output": "out.pdf"});
    fails(&agent.call("convert", again), "unsupported");
}

#[test]
fn a_scan_a_damaged_pdf_and_a_locked_one_are_refused_by_name() {
    let mut agent = Agent::start();
    let open = |agent: &mut Agent, more| agent.call("open", with(json!({"file": "in.pdf"}), more));
    fs::copy(
        case_path("../../docs/examples/orders.png"),
        agent.path("page.png"),
    )
    .unwrap();
    print(&mut agent, "![](page.png){width=16cm}", json!({}));
    let refused = open(&mut agent, json!({}));
    fails(&refused, "unsupported");
    assert!(
        refused["error"]["message"]
            .as_str()
            .unwrap()
            .contains("is a scan")
    );

    print(&mut agent, "Dear Ada, 1,250.00 by 1 March", json!({}));
    let short = open(&mut agent, json!({}));
    assert_eq!(short["warnings"].as_array().unwrap().len(), 1, "{short}");

    let partly = format!("{CONTRACT}\n\n\\newpage\n\n![](page.png){{width=16cm}}");
    print(&mut agent, &partly, json!({}));
    let opened = open(&mut agent, json!({}));
    assert!(
        opened["warnings"][1]
            .as_str()
            .is_some_and(|it| it.ends_with(": 2")),
        "{opened}"
    );

    print(
        &mut agent,
        "One line.",
        json!({"pdf": {"open_password": "sesame"}}),
    );
    fails(&open(&mut agent, json!({})), "password_required");
    fails(
        &open(&mut agent, json!({"password": "guess"})),
        "wrong_password",
    );
    let session = open(&mut agent, json!({"password": "sesame"}))["session"].clone();
    let read = agent.call("read", json!({"session": session, "format": "text"}));
    assert_eq!(read["content"], "One line.\n");

    fs::write(agent.path("in.pdf"), "%PDF-1.7\n1 0 obj <<").unwrap();
    fails(&open(&mut agent, json!({})), "invalid_document");
}

#[test]
fn a_short_letter_under_a_logo_is_not_taken_for_a_scan() {
    let mut agent = Agent::start();
    let logo = case_path("../../docs/examples/invoice-logo.png");
    fs::copy(logo, agent.path("logo.png")).unwrap();
    let letter = "Dear Ada,\n\nPlease pay 5 euros by March.\n";
    print(&mut agent, &format!("![](logo.png)\n\n{letter}"), json!({}));
    let opened = agent.call("open", json!({"file": "in.pdf"}));
    let warning = opened["warnings"][1].as_str();
    assert!(
        warning.is_some_and(|it| it.contains("little text")),
        "{opened}"
    );
    let read = agent.call(
        "read",
        json!({"session": opened["session"], "format": "text"}),
    );
    let words = read["content"].as_str().unwrap().split_whitespace();
    assert!(words.eq(letter.split_whitespace()), "{read}");
}
