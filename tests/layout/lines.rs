//! Word's rules for filling a line.

use crate::laid::*;

fn lines(format: &str, text: &str) -> Vec<String> {
    laid(p(format, text)).lines().concat()
}

#[test]
fn a_line_takes_words_while_they_fit_and_its_last_space_hangs() {
    assert_eq!(
        lines("", "aaaaaaaaa bbbbbbbbbb    cc"),
        ["aaaaaaaaa bbbbbbbbbb", "cc"]
    );
    assert_eq!(
        lines("", "aaaaaaaaaa bbbbbbbbbb"),
        ["aaaaaaaaaa", "bbbbbbbbbb"]
    );
}

#[test]
fn a_line_breaks_after_a_hyphen_and_not_after_a_slash_or_a_fixed_space() {
    assert_eq!(
        lines("", "aaaaaaaaaa bbbbb-ccccc"),
        ["aaaaaaaaaa bbbbb-", "ccccc"]
    );
    assert_eq!(
        lines("", "aaaaaaaaaa bbbbb/ccccc"),
        ["aaaaaaaaaa", "bbbbb/ccccc"]
    );
    assert_eq!(
        lines("", "aaaaaaaaaa bbbbb\u{A0}ccccc"),
        ["aaaaaaaaaa", "bbbbb\u{A0}ccccc"]
    );
}

#[test]
fn a_word_that_no_line_holds_is_cut_where_the_line_ends() {
    assert_eq!(
        lines("", &format!("a {}", "b".repeat(25))),
        ["a", &"b".repeat(20), "bbbbb"]
    );
}

#[test]
fn a_soft_hyphen_shows_only_at_the_end_of_a_line() {
    let word = "<r><t>aaaaa</t><softHyphen/><t>bbbbbbbbbb</t><softHyphen/><t>cccccccc</t></r>";
    assert_eq!(lines("", word), ["aaaaabbbbbbbbbb-", "cccccccc"]);
}

#[test]
fn words_are_hyphenated_only_where_the_document_asks() {
    let text = "a long consideration";
    let with = |settings, format| {
        Draft::of(p(format, &format!("for {text}")))
            .settings(settings)
            .laid()
            .lines()
            .concat()
    };
    assert_eq!(with("", ""), ["for a long", "consideration"]);
    assert_eq!(
        with("<autoHyphenation/>", ""),
        ["for a long consider-", "ation"]
    );
    assert_eq!(
        with("<autoHyphenation/>", "<suppressAutoHyphens/>"),
        ["for a long", "consideration"]
    );
}

#[test]
fn lines_are_aligned_between_their_indents() {
    let start = |alignment| {
        laid(p(
            &format!("<ind left=240 right=480/><jc val={alignment}/>"),
            "abcd ",
        ))
        .x_of("abcd")
    };
    assert_eq!(
        ["left", "center", "right", "both"].map(start),
        [12.0, 42.0, 72.0, 12.0]
    );
    let hanging = laid(p("<ind left=480 hanging=240/>", "first\nsecond"));
    assert_eq!(
        (hanging.x_of("first"), hanging.x_of("second")),
        (12.0, 24.0)
    );
}

#[test]
fn a_justified_line_is_full_unless_it_is_the_last() {
    let page = laid(p("<jc val=both/>", "aaaa bbbb cccc dddddddd ee"));
    assert_eq!(
        (page.find("cccc").right.round(), page.x_of("ee")),
        (120.0, 54.0)
    );
}

#[test]
fn from_word_2013_on_a_justified_line_narrows_its_spaces_to_take_a_word() {
    let count = |settings| {
        Draft::of(p("<jc val=both/>", "a b c d e f g h iiiii j"))
            .settings(settings)
            .laid()
            .lines()
    };
    assert_eq!(count(MODERN).concat(), ["a b c d e f g h iiiii", "j"]);
    assert_eq!(count("").concat(), ["a b c d e f g h", "iiiii j"]);
}

#[test]
fn text_meets_a_tab_stop_as_its_kind_says() {
    let start = |kind| {
        laid(p(
            &format!("<tabs><tab val={kind} pos=1200/></tabs>"),
            "\t12.50",
        ))
        .x_of("12.50")
    };
    assert_eq!(
        ["left", "center", "right", "decimal"].map(start),
        [60.0, 45.0, 30.0, 48.0]
    );
    assert_eq!(laid(p("", "a\tb")).x_of("b"), 36.0);
    assert_eq!(
        laid(p("<ind left=400 hanging=400/>", "a\tb")).x_of("b"),
        20.0
    );
}

#[test]
fn a_leader_fills_its_tab_and_a_stop_may_lie_past_the_right_indent() {
    let format = "<tabs><tab val=right leader=dot pos=2400/></tabs><ind right=600/>";
    assert_eq!(
        lines(format, "Pears\t7"),
        [format!("Pears{}7", ".".repeat(13))]
    );
}

#[test]
fn a_label_stands_at_the_first_line_indent_and_its_text_at_the_hanging_one() {
    let level = |alignment| {
        let numbering = format!(
            "<abstractNum abstractNumId=0><lvl ilvl=0><start val=9/><numFmt val=decimal/><lvlText val=%1./><lvlJc val={alignment}/>\
             <pPr><ind left=960 hanging=480/></pPr></lvl></abstractNum><num numId=1><abstractNumId val=0/></num>"
        );
        let page = Draft::of(p("<numPr><numId val=1/></numPr>", "item"))
            .part("numbering", &numbering)
            .laid();
        (page.x_of("9."), page.x_of("item"))
    };
    assert_eq!(
        [level("left"), level("right")],
        [(24.0, 48.0), (12.0, 48.0)]
    );
}

fn distance_between_lines(spacing: &str, second: &str) -> f32 {
    let format = format!("<spacing {spacing}/>");
    let page = laid(p(&format, "a") + &p(&format, &(r("", "b") + second)));
    tenths(page.find("b").baseline - page.find("a").baseline)
}

#[test]
fn a_line_is_as_tall_as_its_tallest_text_times_its_spacing() {
    assert_eq!(distance_between_lines("line=240 lineRule=auto", ""), 11.3);
    assert_eq!(distance_between_lines("line=480 lineRule=auto", ""), 22.7);
    assert_eq!(
        distance_between_lines("line=400 lineRule=atLeast", ""),
        20.0
    );
    assert_eq!(
        distance_between_lines("line=240 lineRule=auto", &r("<sz val=40/>", "c")),
        19.7
    );
    assert_eq!(
        distance_between_lines("line=240 lineRule=auto", &r("<sz val=40/>", " \t")),
        11.3
    );
}

#[test]
fn a_grid_rounds_lines_up_to_its_pitch() {
    let distance = |format| {
        let body = p(
            &format!("{format}<spacing line=240 lineRule=auto/>"),
            "a\nb",
        );
        let page = Draft::of(body)
            .section("<docGrid type=lines linePitch=200/>")
            .laid();
        tenths(page.find("b").baseline - page.find("a").baseline)
    };
    assert_eq!(
        (distance(""), distance("<snapToGrid val=0/>")),
        (20.0, 11.3)
    );
}

#[test]
fn character_formatting_changes_widths_sizes_and_places() {
    let with = |format| laid(p("", &r(format, "abcd")));
    let width = |format| tenths(with(format).letters[3].right);
    assert_eq!(
        [
            "<spacing val=20/>",
            "<w val=50/>",
            "<smallCaps/>",
            "<fitText val=1200/>"
        ]
        .map(width),
        [28.0, 12.0, 19.2, 60.0]
    );
    assert_eq!(with("<caps/>").lines(), [["ABCD"]]);
    assert_eq!(with("<vertAlign val=superscript/>").find("abcd").size, 6.5);
    assert_eq!(with("<position val=8/>").y_of("abcd"), -4.0);
    assert_eq!(with("<vanish/>").letters.len(), 0);
    assert_eq!(
        with("<highlight val=yellow/>")
            .rectangles([255, 255, 0])
            .len(),
        1
    );
    assert_eq!(
        with("<u val=double color=FF0000/>")
            .rectangles([255, 0, 0])
            .len(),
        2
    );
}

#[test]
fn right_to_left_text_begins_at_the_right_and_keeps_its_numbers_in_order() {
    let page = laid(p("<bidi/>", &r("<rtl/>", "אב 12 גד")));
    assert_eq!(page.lines(), [["דג 12 בא"]]);
    assert_eq!(page.find("א").right.round(), 120.0);
}

#[test]
fn a_reading_stands_centred_over_its_base() {
    let (reading, base) = (r("<sz val=10/>", "xy"), r("", "base"));
    let ruby = format!(
        "<r><ruby><rubyPr><hpsRaise val=20/></rubyPr><rt>{reading}</rt><rubyBase>{base}</rubyBase></ruby></r>"
    );
    let page = laid(p("", &ruby));
    assert_eq!(
        (page.at("base"), page.at("xy")),
        ((0, 0.0, 0.0), (0, 9.0, -10.0))
    );
}

#[test]
fn a_link_in_the_contents_is_not_blue() {
    let style = "<style type=character styleId=Hyperlink><rPr><color val=0000FF/></rPr></style>";
    let link = |text| {
        format!(
            "<hyperlink anchor=a>{}</hyperlink>",
            r("<rStyle val=Hyperlink/>", text)
        )
    };
    let body = p(
        "",
        &format!("<fldSimple instr=TOC>{}</fldSimple>", link("entry")),
    ) + &p("", &link("plain"));
    let page = Draft::of(body).styles(style).laid();
    assert_eq!(
        (page.find("entry").color, page.find("plain").color),
        ([0, 0, 0], [0, 0, 255])
    );
}

#[test]
fn a_picture_bullet_is_as_tall_as_its_text() {
    let numbering = r#"<numPicBullet numPicBulletId=0><pict><v:rect xmlns:v="urn:schemas-microsoft-com:vml" style="width:40pt;height:20pt"/></pict></numPicBullet>
        <abstractNum abstractNumId=0><lvl ilvl=0><numFmt val=bullet/><suff val=space/><lvlText val=x/><lvlPicBulletId val=0/></lvl></abstractNum>
        <num numId=1><abstractNumId val=0/></num>"#;
    let page = Draft::of(p("<numPr><numId val=1/></numPr>", "item"))
        .part("numbering", numbering)
        .laid();
    assert_eq!(
        (page.lines(), page.x_of("item")),
        (vec![vec!["item".to_owned()]], 22.0)
    );
}

#[test]
fn combined_text_is_two_small_lines_within_one() {
    let line = laid(p(
        "",
        &(r("<eastAsianLayout combine=1/>", "abcd") + &r("", "e")),
    ));
    let [upper, lower, after] = ["ab", "cd", "e"].map(|text| line.find(text));
    assert_eq!((upper.size, upper.x, tenths(after.x)), (5.0, lower.x, 6.0));
    assert_eq!(tenths(lower.baseline - upper.baseline), 5.0);
}

#[test]
fn a_form_shows_its_boxes_at_their_size_its_choices_and_its_answers() {
    let field = |data: &str, result: &str| {
        format!(
            "<r><fldChar fldCharType=begin><ffData>{data}</ffData></fldChar></r>\
             <r><instrText>FORM</instrText></r><r><fldChar fldCharType=separate/></r>{result}\
             <r><fldChar fldCharType=end/></r>"
        )
    };
    let fields = [
        field("<checkBox><sizeAuto/><default val=0/></checkBox>", ""),
        field(
            "<checkBox><size val=16/><default val=0/><checked/></checkBox>",
            "",
        ),
        field(
            "<ddList><result val=1/><listEntry val=No/><listEntry val=Yes/></ddList>",
            "",
        ),
        field("<textInput/>", &r("", "Ada")),
    ];
    let form = laid(p("", &fields.concat()));
    assert_eq!(form.lines(), [["☐☒YesAda"]]);
    assert_eq!(
        ["☐", "☒", "Yes"].map(|it| form.find(it).size),
        [10.0, 8.0, 10.0]
    );
}

#[test]
fn the_room_that_a_grid_adds_under_a_line_may_overhang_the_margin() {
    let lines_on_first_page = |pitch| {
        let draft = Draft::of(p("<spacing line=240 lineRule=auto/>", "a").repeat(4));
        let draft = draft.section(&format!("<docGrid type=lines linePitch={pitch}/>"));
        draft.laid().lines()[0].len()
    };
    // The text of the third line ends at 58.2 points of the 60, or at 60.7.
    assert_eq!([420, 440].map(lines_on_first_page), [3, 2]);
}

#[test]
fn less_than_a_twip_takes_no_further_line_of_a_grid() {
    let height_of_line = |emu: u32| {
        let picture = format!(
            r#"<r><drawing><wp:inline xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing">
            <wp:extent cx="12700" cy="{emu}"/></wp:inline></drawing></r>"#
        );
        let draft = Draft::of(p("<spacing line=240 lineRule=auto/>", &picture) + &p("", "a"));
        draft
            .section("<docGrid type=lines linePitch=400/>")
            .laid()
            .y_of("a")
    };
    assert_eq!([254_500, 255_000].map(height_of_line), [20.0, 40.0]);
}
