//! Documents that other converters draw wrongly. Each is also compared with a picture of its pages
//! in `tests/cases/pages/expected`, which `DOCWORKER_ACCEPT=1` writes anew.

use image::{GrayImage, imageops};

use crate::laid::*;
use crate::packages::open_case;
use crate::parts::{case_path, have};

const DPI: u16 = 30;
/// Of 255. Rasterisers round differently on different processors.
const TOLERANCE: u8 = 24;

fn picture(laid: &Laid) -> GrayImage {
    let draw = |page| {
        image::load_from_memory(&layout::raster::png(page, DPI).unwrap())
            .unwrap()
            .to_luma8()
    };
    let pages: Vec<_> = laid.pages.pages.iter().map(draw).collect();
    let (width, height) = pages[0].dimensions();
    let mut all = GrayImage::new((width + 1) * pages.len() as u32, height);
    for (index, page) in (0..).zip(&pages) {
        imageops::replace(&mut all, page, index * i64::from(width + 1), 0);
    }
    all
}

#[track_caller]
fn case(path: &str) -> Laid {
    let laid = Laid::new(&open_case(&format!("{path}.docx")), &BARE);
    let name = path.rsplit('/').next().unwrap();
    let (drawn, path) = (
        picture(&laid),
        case_path(&format!("pages/expected/{name}.png")),
    );
    if std::env::var_os("DOCWORKER_ACCEPT").is_some() {
        drawn.save(&path).unwrap();
    }
    let expected = image::open(&path).unwrap().to_luma8();
    let is_near = |(left, right): (&u8, &u8)| left.abs_diff(*right) <= TOLERANCE;
    if drawn.dimensions() != expected.dimensions()
        || !drawn.iter().zip(expected.iter()).all(is_near)
    {
        let kept = format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"));
        drawn.save(&kept).unwrap();
        panic!("{kept} differs from {}", path.display());
    }
    laid
}

#[test]
fn automatic_text_is_white_on_a_dark_paragraph_cell_or_box() {
    let page = case("pages/auto-colour-on-dark");
    assert_eq!(
        ["Heading", "Item", "YES"].map(|text| page.find(text).color),
        [[255; 3]; 3]
    );
    assert_eq!(page.find("Pears").color, [0; 3]);
}

#[test]
fn a_skipped_list_level_has_the_labels_that_its_text_names() {
    for line in case("rules/skipped-list-level").lines().concat() {
        let (label, named) = line.split_once("should be ").unwrap();
        assert_eq!(label.trim_end_matches('.'), named);
    }
}

#[test]
fn a_style_separator_joins_a_heading_to_its_text() {
    let lines = case("rules/us-clauses").lines().concat();
    assert!(
        lines
            .iter()
            .any(|line| line.ends_with("Notices. They are given in writing.")),
        "{lines:?}"
    );
}

#[test]
fn a_label_stands_at_its_levels_first_line_indent() {
    let page = case("rules/us-clauses");
    // Its left margin is 90 points.
    let indents = ["3.1", "3.4"].map(|label| tenths(page.find(label).x + MARGIN - 90.0));
    assert_eq!(indents, [72.0; 2]);
}

#[test]
fn a_chain_of_keeps_that_no_page_holds_starts_on_the_first() {
    for name in ["pages/keep-with-next-chain", "pages/keep-next-60"] {
        let lines = case(name).lines();
        assert!(lines.len() == 2 && !lines[0].is_empty(), "{name}");
    }
}

#[test]
fn a_paragraph_that_is_longer_than_a_page_is_whole() {
    for name in [
        "pages/paragraph-over-two-pages",
        "pages/long-first-paragraph",
    ] {
        let words = |text: &str| text.split_whitespace().collect::<String>();
        let lines = case(name).lines();
        assert!(lines.len() > 1);
        assert_eq!(
            words(&lines.concat().concat()),
            words(
                &open_case(&format!("{name}.docx"))
                    .read(docx::ReadFormat::Text, docx::View::Final)
                    .unwrap()
            )
        );
    }
}

#[test]
fn a_leader_is_drawn_before_text_in_another_font() {
    assert!(
        case("pages/leader-before-other-font").lines()[0][0]
            .matches('.')
            .count()
            > 50
    );
}

#[test]
fn tabs_after_a_break_and_a_space_line_up() {
    let page = case("pages/space-tab-after-break");
    assert_eq!(
        [page.x_of("pears"), page.x_of("plums")],
        [page.x_of("apples"); 2]
    );
}

#[test]
fn cambria_has_its_own_advances() {
    let ones = case("pages/cambria-widths").find("1111111111");
    assert_eq!(tenths((ones.right - ones.x) / ones.size), 5.5);
}

#[test]
fn japanese_lines_are_as_tall_as_in_word() {
    if have(
        "fonts-noto-cjk",
        INSTALLED.family("Noto Serif CJK JP").is_some(),
    ) {
        let page = Laid::new(&open_case("pages/japanese-line-height.docx"), &INSTALLED);
        let first = &page.letters[0];
        let second = page
            .letters
            .iter()
            .find(|letter| letter.baseline > first.baseline)
            .unwrap();
        assert_eq!(tenths((second.baseline - first.baseline) / first.size), 1.3);
    }
}

#[test]
fn restarting_page_numbers_adds_no_page() {
    assert_eq!(case("pages/page-number-restart").pages.pages.len(), 3);
}

#[test]
fn a_running_head_names_the_part_on_its_page() {
    let heads: Vec<_> = case("pages/running-head")
        .lines()
        .into_iter()
        .map(|page| page[0].clone())
        .collect();
    assert!(
        heads.len() == 3
            && heads[0].contains("Alpha")
            && heads[1..].iter().all(|head| head.contains("Beta")),
        "{heads:?}"
    );
}

#[test]
fn a_table_style_fills_its_cells() {
    let mut fills = 0;
    case("pages/table-style-fill").pages.pages[0].frame.visit(&mut |item, _, _| {
        fills += usize::from(matches!(item, layout::page::Item::Rectangle(size, _) if size.width > 9.0 && size.height > 9.0));
    });
    assert_eq!(fills, 2);
}

#[test]
fn text_runs_upward_in_its_cell() {
    let page = case("pages/upward-cell-text");
    assert!(
        page.find("F").baseline > page.find("st").baseline && page.find("F").x == page.find("st").x
    );
    page.find("totals");
}

#[test]
fn a_floating_table_that_overruns_its_page_starts_on_it() {
    let page = case("pages/floating-table-over-a-page");
    assert!(page.page_of("Row 1") == 0 && page.pages.pages.len() > 1);
}

/// The bounds of every picture and filled shape, with its page.
fn figures(laid: &Laid) -> Vec<(usize, kurbo::Rect)> {
    use kurbo::Shape;
    let mut found = Vec::new();
    for (index, page) in laid.pages.pages.iter().enumerate() {
        page.frame.visit(&mut |item, transform, _| {
            let bounds = match item {
                layout::page::Item::Picture(picture) => {
                    kurbo::Size::new(picture.size.width.into(), picture.size.height.into())
                        .to_rect()
                }
                layout::page::Item::Shape(shape) if shape.fill.is_some() => {
                    shape.path.bounding_box()
                }
                _ => return,
            };
            found.push((
                index,
                transform.transform_rect_bbox(bounds)
                    - kurbo::Vec2::new(MARGIN.into(), MARGIN.into()),
            ));
        });
    }
    found
}

#[test]
fn a_row_grows_to_hold_its_anchored_picture() {
    let pictures = figures(&case("pages/cell-pictures"));
    assert!(
        pictures.len() == 2 && pictures[0].1.y1 <= pictures[1].1.y0 + 0.1,
        "{pictures:?}"
    );
}

#[test]
fn no_text_is_covered_by_what_it_wraps_round() {
    for name in [
        "pages/caption-of-floating-picture",
        "pages/wrap-around-groups",
    ] {
        let page = case(name);
        let figures = figures(&page);
        assert!(!figures.is_empty());
        // These letters are in the running text, and in no caption.
        for letter in page
            .letters
            .iter()
            .filter(|letter| ["y", "d"].contains(&&*letter.text))
        {
            let middle = kurbo::Point::new(letter.x.into(), f64::from(letter.baseline) - 3.0);
            assert!(
                !figures
                    .iter()
                    .any(|(page, bounds)| *page == letter.page && bounds.contains(middle)),
                "{name}"
            );
        }
    }
}
