//! Work that the engine spares itself gives the same pages.

use layout::{Options, Painted};

use crate::laid::*;

fn field(code: &str, stored: &str) -> String {
    format!("<fldSimple instr=\"{code}\">{}</fldSimple>", r("", stored))
}

/// Headings that are kept with their text, and references to their pages all over the document.
fn referring(seed: u64, stored: &str) -> Draft {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut body = String::new();
    for number in 0..30 {
        if number < 2 || random.usize(..12) == 0 {
            body += &p(
                "",
                &field(&format!("PAGEREF b{}", random.usize(..30)), stored),
            );
        }
        let heading = format!(
            "<bookmarkStart id={number} name=b{number}/>{}",
            r("", &format!("h{number}"))
        );
        body += &(p("<pStyle val=H/><keepNext/>", &heading) + &filler(random.usize(1..6)));
    }
    let footer = [
        field("STYLEREF H", "?"),
        r("", "/"),
        field("SECTIONPAGES", "?"),
    ];
    Draft::of(body)
        .styles("<style type=paragraph styleId=H><name val=H/></style>")
        .section("<footerReference type=default r:id=footer/>")
        .part("footer", &p("", &footer.concat()))
}

#[test]
fn pages_do_not_depend_on_the_stored_results_of_page_fields() {
    for seed in 0..20 {
        // The long result takes two lines, so the first pass has other pages than the second.
        let [short, long] = ["0", &"9 ".repeat(15)].map(|stored| referring(seed, stored).laid());
        assert_eq!(short.lines(), long.lines(), "seed {seed}");
    }
}

#[test]
fn a_page_that_is_painted_alone_is_the_same() {
    let table = format!("<tbl><tr><tc>{}</tc></tr></tbl>", p("", "a").repeat(12));
    let documents = [referring(1, "0"), Draft::of(table + &filler(3))].map(Draft::document);
    for document in documents {
        let all = Laid::new(&document, &BARE);
        let options = Options {
            markup: false,
            painted: Painted::Some { first: 1, count: 1 },
        };
        let one = Laid::of(layout::lay_out_with(&document, &BARE, options).unwrap());
        let (all, one) = (all.lines(), one.lines());
        assert_eq!((one.len(), &one[1]), (all.len(), &all[1]));
        assert!(one[0].len() <= 1 && all[0].len() > 1);
    }
}

#[test]
fn a_line_may_have_more_text_than_one_run_of_glyphs() {
    let text = "é".repeat(40_000);
    let page = laid(p("", &r("<spacing val=-200/>", &text)));
    assert!(page.lines().concat().concat() == text);
}
