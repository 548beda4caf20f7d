//! Tracked changes and comments, as Word prints them.

use layout::page::{Item, Tag};

use crate::laid::{BARE, Draft, Laid, MARGIN, filler, p, r};

const ANN: [u8; 3] = [0xB5, 0x08, 0x2E];
const BOB: [u8; 3] = [0x1F, 0x6F, 0xB5];
const BLACK: [u8; 3] = [0; 3];
const LETTER: &str = "<pgSz w=12240 h=15840/><pgMar top=1440 right=1440 bottom=1440 left=1440/>";
const ITEM: &str = "<numPr><ilvl val=0/><numId val=1/></numPr>";
const LIST: &str = "<abstractNum abstractNumId=1><lvl ilvl=0><start val=1/><numFmt val=decimal/>\
    <lvlText val=%1./><suff val=space/></lvl></abstractNum><num numId=1><abstractNumId val=1/></num>";

fn marked(draft: Draft) -> Laid {
    let options = layout::Options {
        markup: true,
        ..Default::default()
    };
    Laid::of(layout::lay_out_with(&draft.document(), &BARE, options).unwrap())
}

fn by(kind: &str, author: &str, text: &str) -> String {
    format!("<{kind} id=1 author={author}>{}</{kind}>", r("", text))
}

fn commented(id: usize, text: &str) -> String {
    let (start, end) = (
        format!("<commentRangeStart id={id}/>"),
        format!("<commentRangeEnd id={id}/>"),
    );
    format!(
        "{start}{}{end}<r><commentReference id={id}/></r>",
        r("", text)
    )
}

fn comment(id: usize, text: &str) -> String {
    format!(
        "<comment id={id} author=\"Ann Lee\">{}</comment>",
        p("", text)
    )
}

impl Laid {
    /// How many lines of a colour cross a text: through it, and under it.
    fn rules(&self, text: &str, color: [u8; 3]) -> [usize; 2] {
        let found = self.find(text);
        let mut rules = self.rectangles(color);
        rules.retain(|[x, y, ..]| (x - found.x).abs() < 0.1 && (y - found.baseline).abs() < 6.0);
        let through = rules.iter().filter(|rule| rule[1] < found.baseline).count();
        [through, rules.len() - through]
    }

    /// The top and the height of each.
    fn bars(&self) -> Vec<[f32; 2]> {
        let bars = self
            .rectangles(BLACK)
            .into_iter()
            .filter(|bar| bar[0] < 0.0);
        bars.map(|[_, top, _, height]| [top, height]).collect()
    }
}

#[test]
fn each_change_has_its_authors_colour_its_lines_and_a_bar() {
    let first = r("", "in ") + &by("del", "Ann", "60") + &by("ins", "Bob", "30");
    let moved = by("moveFrom", "Bob", "here") + &by("moveTo", "Bob", "now");
    let twice = format!("<ins id=2 author=Bob>{}</ins>", by("del", "Ann", "both"));
    let body = [p("", &first), filler(1), p("", &moved), p("", &twice)].concat();
    let laid = marked(Draft::of(&body));
    for (text, color, rules) in [
        ("60", ANN, [1, 0]),
        ("30", BOB, [0, 1]),
        ("here", BOB, [2, 0]),
        ("now", BOB, [0, 2]),
        ("both", ANN, [1, 0]),
        ("in", BLACK, [0, 0]),
    ] {
        assert_eq!(laid.find(text).color, color, "{text}");
        assert_eq!(laid.rules(text, color), rules, "{text}");
    }
    assert_eq!(laid.bars(), [[0.0, 12.0], [24.0, 24.0]]);
    // Without balloons, the page is not scaled.
    assert_eq!(laid.at("60"), (0, 18.0, 0.0));
    assert!(Draft::of(body).laid().bars().is_empty());
}

#[test]
fn a_changed_paragraph_break_stays_and_has_a_bar() {
    let body = p("<rPr><del id=1 author=Ann/></rPr>", "One") + &p("", "two");
    let laid = marked(Draft::of(
        body + &p("<rPr><ins id=2 author=Ann/></rPr>", "") + &filler(1),
    ));
    assert_eq!(laid.lines(), [["One", "two"]]);
    assert_eq!(laid.bars(), [[0.0, 12.0], [24.0, 12.0]]);
}

#[test]
fn a_clause_shows_the_number_that_it_had_and_the_one_that_it_gets() {
    let changed = |kind, text| {
        let mark = format!("{ITEM}<rPr><{kind} id=1 author=Ann/></rPr>");
        p(&mark, &by(kind, "Ann", text))
    };
    let body = [
        p(ITEM, "Terms"),
        changed("moveTo", "Samples"),
        p(ITEM, "Supply"),
        changed("moveFrom", "Samples"),
        p(ITEM, "Payment"),
    ];
    let laid = marked(Draft::of(body.concat()).part("numbering", LIST));
    let lines = [
        "1. Terms",
        "2. Samples",
        "2.3. Supply",
        "3. Samples",
        "4. Payment",
    ];
    assert_eq!(laid.lines(), [lines]);
    assert_eq!(laid.rules("2.3. Supply", ANN), [1, 0]);
    assert_eq!(laid.rules("3. Supply", ANN), [0, 1]);
    assert_eq!(laid.find("4. Payment").color, BLACK);
}

#[test]
fn all_that_a_deleted_row_holds_is_struck() {
    let row = |change, content: &str| {
        format!("<tr><trPr>{change}</trPr><tc>{}</tc></tr>", p("", content))
    };
    let deleted = row(
        "<del id=1 author=Ann/>",
        &(r("", "Old") + &by("ins", "Bob", "er")),
    );
    let rows = deleted + &row("", "Kept");
    let laid = marked(Draft::of(format!(
        "<tbl><tblGrid><gridCol w=2000/></tblGrid>{rows}</tbl>"
    )));
    assert_eq!([laid.rules("Old", ANN), laid.rules("er", ANN)], [[1, 0]; 2]);
    assert_eq!(laid.find("Kept").color, BLACK);
    assert_eq!(laid.rectangles([0xFD, 0xE6, 0xE9]).len(), 1);
}

#[test]
fn a_changed_equation_is_shown_as_it_was_and_as_it_is() {
    let run = |text| format!("<m:r><m:t>{text}</m:t></m:r>");
    let (old, new) = (run("7"), run("9"));
    let changes = format!("<del id=1 author=Ann>{old}</del><ins id=2 author=Ann>{new}</ins>");
    let equation = format!("{}<m:oMath>{}{changes}</m:oMath>", r("", "a"), run("1"));
    let laid = marked(Draft::of(p("", &equation)));
    assert_eq!(laid.lines(), [["a1719"]]);
    assert_eq!(
        [laid.rules("17", ANN), laid.rules("19", ANN)],
        [[1, 0], [0, 1]]
    );
}

#[test]
fn a_comment_stands_in_the_margin_of_a_page_that_is_scaled_as_words_is() {
    let body = p(
        "",
        &(r("", "The ") + &commented(0, "price") + &r("", " is due")),
    ) + &p("<pageBreakBefore/>", "Second");
    let laid = marked(
        Draft::of(body)
            .section(LETTER)
            .part("comments", &comment(0, "Why?")),
    );
    let (text, balloon) = (
        laid.find("The price is due"),
        laid.find("Commented [AL1]: Why?"),
    );
    // In Word's PDFs of this paper, the text begins at 54.65 and a balloon's at 437.26.
    for (letter, x) in [
        (&text, 54.65),
        (&laid.find("Second"), 54.65),
        (&balloon, 437.26),
    ] {
        assert!((letter.x + MARGIN - x).abs() < 0.2, "{}", letter.x + MARGIN);
    }
    assert!((balloon.baseline - text.baseline).abs() < 3.0);
    assert!(matches!(balloon.tag, Tag::Node(_)));
    let mut leaders = 0;
    laid.pages.pages[0].frame.visit(&mut |item, _, _| {
        let Item::Shape(shape) = item else { return };
        leaders += shape
            .stroke
            .iter()
            .filter(|it| !it.dashes.is_empty())
            .count();
    });
    assert_eq!(leaders, 1);
    assert!(laid.bars().is_empty());
}

#[test]
fn a_change_of_formatting_has_one_balloon_for_its_runs() {
    let bold = "<b/><rPrChange id=1 author=Ann><rPr><i/></rPr></rPrChange>";
    let laid = marked(Draft::of(p("", &(r(bold, "One ") + &r(bold, "two")))).section(LETTER));
    let all = String::from_iter(laid.letters.iter().map(|letter| &*letter.text));
    assert_eq!(all, "One twoFormatted: Bold, Not Italic");
    assert_eq!(laid.bars().len(), 1);
}

#[test]
fn however_many_comments_a_page_has_each_is_shown_once_and_none_over_another() {
    for (count, words) in [(5, 1), (12, 60), (90, 1), (1, 1500)] {
        let body = String::from_iter((0..count).map(|id| commented(id, "x ")));
        let text = |id| format!("{}end{id}.", "word ".repeat(words));
        let comments = String::from_iter((0..count).map(|id| comment(id, &text(id))));
        let laid = marked(
            Draft::of(p("", &body))
                .section(LETTER)
                .part("comments", &comments),
        );
        let all = String::from_iter(laid.letters.iter().map(|letter| &*letter.text));
        assert_eq!(all.matches("word").count(), count * words);
        assert!((0..count).all(|id| all.matches(&format!("end{id}.")).count() == 1));
        assert_eq!(laid.pages.pages.len() > 1, count != 5, "{count}");

        let in_margin = laid
            .letters
            .iter()
            .filter(|it| it.page == 0 && it.x > 380.0);
        let mut baselines = Vec::from_iter(in_margin.map(|letter| letter.baseline + MARGIN));
        baselines.dedup();
        assert!(baselines.windows(2).all(|pair| pair[1] - pair[0] > 6.0));
        assert!(baselines[0] > 96.0 && baselines[baselines.len() - 1] < 696.0);
    }
}
