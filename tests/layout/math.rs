//! Equations.

use layout::Error;
use layout::page::{Item, Role, Tag};

use crate::laid::{BARE, Draft, Laid, laid, p, r, tenths};

const AUTOMATIC: &str = "<spacing line=240 lineRule=auto/>";

fn m(name: &str, content: &str) -> String {
    format!("<m:{name}>{content}</m:{name}>")
}

fn t(text: &str) -> String {
    m("r", &m("t", text))
}

/// An object, from its properties and the text or the objects of its arguments.
fn object(name: &str, properties: &[(&str, &str)], arguments: &[(&str, &str)]) -> String {
    let property = |(name, value): &(&str, &str)| format!(r#"<m:{name} m:val="{value}"/>"#);
    let argument = |&(name, content): &(&str, &str)| {
        let is_markup = content.starts_with('<');
        m(
            name,
            &if is_markup {
                content.into()
            } else {
                t(content)
            },
        )
    };
    let properties = m(
        &format!("{name}Pr"),
        &String::from_iter(properties.iter().map(property)),
    );
    m(
        name,
        &(properties + &String::from_iter(arguments.iter().map(argument))),
    )
}

fn fraction(over: &str, under: &str) -> String {
    object("f", &[], &[("num", over), ("den", under)])
}

fn display(content: &str) -> Laid {
    laid(p(AUTOMATIC, &m("oMathPara", &m("oMath", content))))
}

fn inline(content: &str) -> Laid {
    laid(p(AUTOMATIC, &(r("", "!") + &m("oMath", content))))
}

fn text(laid: &Laid) -> String {
    laid.letters.iter().map(|letter| &*letter.text).collect()
}

fn paths(laid: &Laid) -> usize {
    let mut count = 0;
    (laid.pages.pages[0].frame)
        .visit(&mut |item, _, _| count += usize::from(matches!(item, Item::Shape(_))));
    count
}

#[test]
fn letters_have_cambria_maths_advances_and_copy_as_plain_ones() {
    let x = inline(&t("x")).find("x");
    assert_eq!((tenths(x.x), tenths(x.right - x.x)), (6.0, 5.3));
}

#[test]
fn operators_are_spaced_unless_they_are_signs_or_in_a_number() {
    let laid = inline(&t("1=-2+3,4"));
    let gap = |left, right| tenths(laid.find(right).x - laid.find(left).right);
    let gaps = [gap("1", "="), gap("−", "2"), gap("2", "+"), gap(",", "4")];
    assert_eq!(gaps, [2.8, 0.0, 2.2, 0.0]);
}

#[test]
fn a_fraction_is_large_only_in_a_display() {
    let (large, small) = (display(&fraction("1", "2")), inline(&fraction("1", "2")));
    assert_eq!((large.find("1").size, small.find("1").size), (10.0, 7.0));
    let [_, bar, ..] = large.rectangles([0; 3])[0];
    assert!(large.find("1").baseline < bar && bar < large.find("2").baseline - 6.0);
}

#[test]
fn scripts_stand_after_their_base_and_prescripts_before() {
    let arguments = [("e", "1"), ("sub", "2"), ("sup", "3")];
    for (name, are_after) in [("sSubSup", true), ("sPre", false)] {
        let laid = inline(&object(name, &[], &arguments));
        let [base, lower, upper] = ["1", "2", "3"].map(|it| laid.find(it));
        assert!(upper.baseline < base.baseline && base.baseline < lower.baseline);
        assert_eq!((lower.x > base.x, lower.size), (are_after, 7.0));
    }
}

#[test]
fn a_sum_stacks_its_limits_only_in_a_display() {
    let sum = object(
        "nary",
        &[("chr", "∑")],
        &[("sub", "1"), ("sup", "2"), ("e", "3")],
    );
    let is_stacked = |laid: Laid| laid.find("1").right < laid.find("∑").right;
    assert_eq!([display(&sum), inline(&sum)].map(is_stacked), [true, false]);
}

#[test]
fn a_display_is_centred_on_a_line_of_its_own_unless_it_says_otherwise() {
    let equation = |properties: &str| {
        m(
            "oMathPara",
            &(m("oMathParaPr", properties) + &m("oMath", &t("1"))),
        )
    };
    let centred = laid(p("", &(r("", "a") + &equation("") + &r("", "b"))));
    assert_eq!(centred.lines(), [["a", "1", "b"]]);
    assert_eq!((centred.x_of("1"), centred.x_of("b")), (57.3, 0.0));
    let right = laid(p("", &equation(r#"<m:jc m:val="right"/>"#)));
    assert_eq!(right.find("1").right.round(), 120.0);
}

#[test]
fn a_wide_equation_breaks_before_an_operator_or_else_is_scaled() {
    let broken = display(&t("111111111111+222222222222"));
    assert_eq!(broken.lines(), [["111111111111", "+222222222222"]]);
    let scaled = display(&t(&("1".repeat(40) + "2")));
    assert_eq!(
        (scaled.x_of("1"), scaled.find("2").right.round()),
        (0.0, 120.0)
    );
}

#[test]
fn punctuation_stays_with_the_equation_before_it() {
    let line = r("", "aaaaaaaaaaaaaaaaaa ") + &m("oMath", &t("1")) + &r("", ".");
    assert_eq!(laid(p("", &line)).lines(), [["aaaaaaaaaaaaaaaaaa", "1."]]);
}

#[test]
fn rows_line_up_at_their_ampersands_and_in_their_columns() {
    let array = display(&object(
        "eqArr",
        &[],
        &[("e", "111&amp;=2"), ("e", "3&amp;=444")],
    ));
    assert_eq!(array.x_of("2"), array.x_of("4"));
    let row = |left, right| m("e", &t(left)) + &m("e", &t(right));
    let matrix = display(&object(
        "m",
        &[],
        &[("mr", &row("111", "2")), ("mr", &row("3", "4"))],
    ));
    assert_eq!(matrix.x_of("2"), matrix.x_of("4"));
    assert_eq!(matrix.y_of("2"), matrix.y_of("1"));
}

#[test]
fn a_number_sign_sets_an_equations_number_at_the_margin() {
    let laid = display(&object("eqArr", &[], &[("e", "1#2")]));
    assert_eq!(
        (laid.x_of("1"), laid.find("2").right.round()),
        (57.3, 120.0)
    );
    assert_eq!(text(&laid), "12");
    let rows = display(&object(
        "eqArr",
        &[],
        &[("e", "1#2"), ("e", "3"), ("e", "4#5")],
    ));
    let lines = Vec::from_iter(
        rows.lines()
            .concat()
            .iter()
            .map(|it| it.replace([' ', '\t'], "")),
    );
    assert_eq!(lines, ["12", "3", "45"]);
    assert_eq!(rows.find("5").right.round(), 120.0);
}

#[test]
fn a_phantom_takes_room_and_shows_nothing() {
    let laid = inline(&(object("phant", &[("show", "0")], &[("e", "1")]) + &t("2")));
    assert_eq!((text(&laid).as_str(), laid.x_of("2")), ("!2", 11.5));
}

#[test]
fn every_sign_that_stretches_is_a_path_and_a_delimiter_still_copies() {
    let tall = fraction("1", "2");
    for sign in "()[]{}⌈⌉⌊⌋⟨⟩⟦⟧|‖/".chars().map(String::from) {
        let laid = display(&object(
            "d",
            &[("begChr", &sign), ("endChr", "")],
            &[("e", &tall)],
        ));
        assert_eq!((paths(&laid), text(&laid)), (1, format!("{sign}12")));
    }
    let along =
        "\u{300}\u{301}\u{302}\u{303}\u{305}\u{306}\u{307}\u{30A}\u{30C}\u{311}\u{33F}\u{20D7}";
    for (name, signs) in [
        ("nary", "∑∏∐∫∭∳⋃⋂⋁⋀"),
        ("acc", along),
        ("groupChr", "⏞⏟⏜⏝⎴⎵→⇔"),
    ] {
        for sign in signs.chars().map(String::from) {
            assert!(
                paths(&display(&object(name, &[("chr", &sign)], &[("e", "1")]))) > 0,
                "{sign}"
            );
        }
    }
    assert_eq!(
        text(&display(&object("rad", &[], &[("deg", "3"), ("e", "2")]))),
        "3√2"
    );
}

#[test]
fn changes_are_accepted_in_the_page_and_in_the_formulas_description() {
    let deleted = fraction("7", "8").replace(
        "<m:fPr>",
        "<m:fPr><m:ctrlPr><del id=1 author=A/></m:ctrlPr>",
    );
    let runs = "<m:r><del id=2 author=A><m:t>9</m:t></del></m:r><m:r><ins id=3 author=A><m:t>3</m:t></ins></m:r>";
    let laid = display(&(deleted + runs + &fraction("a+b", "2")));
    assert_eq!(text(&laid), "3a+b2");
    let Tag::Node(node) = laid.find("3").tag else {
        panic!("the equation is an artifact");
    };
    assert_eq!(
        laid.pages.structure[node.0 as usize].role,
        Role::Formula("3(a+b)/2".into())
    );
}

#[test]
fn what_is_not_known_in_an_equation_is_named() {
    let stray = object("f", &[], &[("num", "1"), ("den", "2"), ("e", "3")]);
    for (content, name) in [
        (m("novel", ""), "novel"),
        (stray, "f"),
        (m("r", "<drawing/>"), "drawing"),
    ] {
        let document = Draft::of(p("", &m("oMath", &content))).document();
        let Err(Error::Unknown(names)) = layout::lay_out(&document, &BARE) else {
            panic!("{name} was skipped");
        };
        assert_eq!(names, [format!("the element {name} in an equation")]);
    }
}

#[test]
fn objects_nested_at_random_keep_all_their_text() {
    const KINDS: [(&str, &[&str]); 13] = [
        ("f", &["num", "den"]),
        ("sSubSup", &["e", "sub", "sup"]),
        ("sPre", &["e", "sub", "sup"]),
        ("nary", &["e", "sub", "sup"]),
        ("rad", &["deg", "e"]),
        ("func", &["fName", "e"]),
        ("limUpp", &["e", "lim"]),
        ("d", &["e", "e"]),
        ("eqArr", &["e", "e"]),
        ("acc", &["e"]),
        ("bar", &["e"]),
        ("groupChr", &["e"]),
        ("borderBox", &["e"]),
    ];
    fn grow(random: &mut fastrand::Rng, depth: u8) -> String {
        if depth == 0 {
            return t(["7", "", "+7"][random.usize(..3)]);
        }
        let (name, arguments) = KINDS[random.usize(..KINDS.len())];
        m(
            name,
            &String::from_iter(arguments.iter().map(|it| m(it, &grow(random, depth - 1)))),
        )
    }
    let mut random = fastrand::Rng::with_seed(1);
    let deepest = (0..110).fold(t("7"), |inner, _| m("rad", &m("e", &inner)));
    for source in (0..40).map(|_| grow(&mut random, 4)).chain([deepest]) {
        let laid = display(&source);
        assert_eq!(
            text(&laid).matches('7').count(),
            source.matches('7').count()
        );
        assert!(
            laid.letters
                .iter()
                .all(|it| it.x.is_finite() && it.right < 121.0)
        );
    }
}
