//! The choice between the renderers, and what both must get right.

use docworker::internal::render::{Error, Options, Renderers};
use docworker::protocol::Renderer;

use crate::file::*;
use crate::pages::{self, Pdf, font_list, open, picture_count, poppler, text, with_office};
use crate::parts::case;

const BOTH: [Renderer; 2] = [Renderer::Builtin, Renderer::Libreoffice];
const UNKNOWN: &str = "<w:p><w:r><w:novelty/></w:r></w:p>";

fn draw(docx: Vec<u8>, markup: bool, renderers: &mut Renderers) -> Result<Pdf, Error> {
    let options = Options {
        markup,
        ..Options::default()
    };
    pages::draw(&open(docx), options, renderers)
}

#[test]
fn either_renderer_draws_a_clean_copy() {
    for renderer in BOTH {
        with_office(renderer, |renderers| {
            let clean = draw(case("tracked.docx"), false, renderers).unwrap();
            assert_eq!(text(&clean), "Payment is due in 30 days.");
            assert_eq!(clean.renderer, renderer);

            let clean = draw(case("commented.docx"), false, renderers).unwrap();
            assert_eq!(text(&clean), "The price is 900 euros.");
            assert!(!clean.bytes.windows(6).any(|key| key == b"/Popup"));
        });
    }
}

#[test]
fn only_what_the_builtin_renderer_does_not_know_goes_to_libreoffice() {
    with_office(Renderer::Auto, |renderers| {
        for archival in [false, true] {
            let options = Options {
                archival,
                ..Options::default()
            };
            let known = pages::draw(&open(case("scripts.docx")), options, renderers).unwrap();
            assert_eq!(known.renderer, Renderer::Builtin);

            let body = p(&run_with(&fonts("No Such Sans"), "नमस्ते")) + UNKNOWN;
            let unknown = pages::draw(&open(File::new(body).bytes()), options, renderers).unwrap();
            assert_eq!(unknown.renderer, Renderer::Libreoffice);
            assert!(text(&unknown).contains("नमस्ते") && font_list(&unknown).contains("Devanagari"));
            assert!(unknown.warnings.concat().contains("\"No Such Sans\""));
            for pdf in [known, unknown] {
                let metadata = poppler("pdfinfo", &["-meta"], &pdf, &[]);
                assert_eq!(
                    String::from_utf8_lossy(&metadata).contains("pdfaid:part"),
                    archival
                );
            }
        }
    });
}

#[test]
fn the_setting_builtin_keeps_every_kind_of_pdf_from_libreoffice() {
    with_office(Renderer::Builtin, |renderers| {
        for archival in [false, true] {
            let options = Options {
                archival,
                ..Options::default()
            };
            let drawn = renderers.draw(&open(File::new(UNKNOWN).bytes()), options);
            assert!(matches!(drawn, Err(Error::Unrenderable(_))));
        }
    });
}

#[test]
fn libreoffice_may_draw_a_field_in_its_own_way() {
    with_office(Renderer::Libreoffice, |renderers| {
        let count = format!(
            r#"<w:fldSimple w:instr="NUMPAGES">{}</w:fldSimple>"#,
            run("1234")
        );
        let pdf = draw(
            File::new(p(&(run("Pages: ") + &count))).bytes(),
            false,
            renderers,
        );
        assert_eq!(text(&pdf.unwrap()), "Pages: 1");
    });
}

#[test]
fn libreoffice_may_draw_signs_forms_and_joined_letters_in_its_own_way() {
    let field = |data: &str, code: &str| {
        format!(
            r#"<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>
            <w:r><w:instrText>{code}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>"#
        )
    };
    let merged = |state, text| {
        row("", &line(text)).replace(
            "<w:tc>",
            &format!(r#"<w:tc><w:tcPr><w:vMerge w:val="{state}"/></w:tcPr>"#),
        )
    };
    let bodies = [
        p(&field(
            "<w:checkBox><w:sizeAuto/><w:checked/></w:checkBox>",
            "FORMCHECKBOX",
        )),
        p(&field(
            r#"<w:ddList><w:listEntry w:val="Yes"/></w:ddList>"#,
            "FORMDROPDOWN",
        )),
        p(&run_with(&fonts("Calibri"), "attitude, fifty offices")),
        p(&run_with("<w:smallCaps/>", "Straße İstanbul")),
        line("non\u{2011}stop co\u{ad}op \u{2026} \u{2212}1"),
        line("لا إله إلا الله، السَّلامُ عليكم"),
        line("क्षत्रिय हिन्दी ที่นี่น้ำ"),
        table(&(merged("restart", "Shown") + &merged("continue", "Covered by the cell above"))),
    ];
    with_office(Renderer::Libreoffice, |renderers| {
        for body in bodies {
            if let Err(error) = draw(File::new(&body).bytes(), false, renderers) {
                panic!("{body}: {error}");
            }
        }
    });
}

#[test]
fn a_detail_that_the_engine_leaves_out_goes_to_libreoffice_or_is_named() {
    let body = line("Text") + r#"<w:p><w:r><own:mark xmlns:own="urn:example"/></w:r></w:p>"#;
    for (setting, used) in [Renderer::Auto, Renderer::Builtin]
        .into_iter()
        .zip(BOTH.into_iter().rev())
    {
        with_office(setting, |renderers| {
            let pdf = draw(File::new(&body).bytes(), false, renderers).unwrap();
            let is_named = pdf.warnings.concat().contains("left out the element mark");
            assert_eq!((text(&pdf).as_str(), pdf.renderer), ("Text", used));
            assert_eq!(is_named, used == Renderer::Builtin);
        });
    }
}

#[test]
fn what_a_renderer_cannot_draw_is_refused_by_name() {
    for renderer in [Renderer::Auto, Renderer::Libreoffice] {
        with_office(renderer, |renderers| {
            // The font table promises a font that the file lacks.
            let promise = r#"<w:font w:name="Own"><w:embedRegular r:id="none"/></w:font>"#;
            let boxed = File::new(p(&run_with(&fonts("Own"), "a \u{378}")));
            let damaged = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x09\0\0\0\x09\x08\x02".to_vec();
            let field = r#"<w:fldSimple w:instr="LISTNUM"/>"#;
            let tall = row(
                r#"<w:trHeight w:val="300" w:hRule="exact"/><w:cantSplit/>"#,
                &line("Row").repeat(120),
            );
            let mut cases = vec![
                (
                    File::new(line("Toto \u{1e290}")),
                    "U+1E290 (install fonts-noto-core)",
                ),
                (boxed.part("fontTable", "w:fonts", promise), "U+0378"),
                (File::new(r#"<w:altChunk r:id="aFChunk"/>"#), "altChunk"),
                (File::new(p(field)), "LISTNUM"),
                (File::new(p(&graphic("urn:example/ink", "<a:ink/>"))), "ink"),
                (
                    File::new(p(&picture("embed"))).bytes_part("image", damaged),
                    "picture",
                ),
            ];
            if renderer == Renderer::Libreoffice {
                cases.push((File::new(table(&tall)), "LibreOffice omits"));
            }
            for (file, named) in cases {
                match draw(file.bytes(), false, renderers) {
                    Err(Error::Unrenderable(reason)) => assert!(reason.contains(named), "{reason}"),
                    Err(other) => panic!("{named}: {other}"),
                    Ok(pdf) => panic!("{named}: drawn by {:?}", pdf.renderer),
                }
            }
        });
    }
}

#[test]
fn restarting_page_numbers_adds_no_page_with_either_renderer() {
    for renderer in BOTH {
        with_office(renderer, |renderers| {
            let document = open(case("pages/page-number-restart.docx"));
            assert_eq!(
                renderers
                    .draw(&document, Options::default())
                    .unwrap()
                    .page_count(),
                3
            );
        });
    }
}

#[test]
fn a_section_that_starts_on_an_odd_page_has_a_blank_one_before_it() {
    let first = p(&("<w:pPr><w:sectPr/></w:pPr>".to_owned() + &run("One")));
    for renderer in BOTH {
        with_office(renderer, |renderers| {
            let file =
                File::new(first.clone() + &line("Three")).section(r#"<w:type w:val="oddPage"/>"#);
            assert_eq!(
                renderers
                    .draw(&open(file.bytes()), Options::default())
                    .unwrap()
                    .page_count(),
                3
            );
        });
    }
}

#[test]
fn either_renderer_draws_an_embedded_web_page() {
    for renderer in BOTH {
        with_office(renderer, |renderers| {
            let document = open(case("rules/chunk.docx"));
            let read = document
                .read(docx::ReadFormat::Text, docx::View::Final)
                .unwrap();
            let pdf = pages::draw(&document, Options::default(), renderers).unwrap();
            assert_eq!(
                text(&pdf),
                Vec::from_iter(read.split_whitespace()).join(" ")
            );
            assert!(pdf.warnings.concat().contains("an embedded HTML file"));
        });
    }
}

#[test]
fn chosen_pages_hold_nothing_of_the_others() {
    for renderer in BOTH {
        with_office(renderer, |renderers| {
            let heading = r#"<w:pPr><w:outlineLvl w:val="0"/></w:pPr>"#;
            let secret = p(&[heading, &run("Secret"), &picture("embed")].concat());
            let body = [line("One"), secret, line("Three")].join(PAGE_BREAK);
            let file = File::new(body).bytes_part("image", bitmap());
            let whole = renderers
                .draw(&open(file.bytes()), Options::default())
                .unwrap();
            assert_eq!(whole.page_count(), 3);
            let part = |pages: &[usize]| Pdf {
                bytes: whole.pdf_of(pages, Default::default()).unwrap(),
                renderer,
                warnings: Vec::new(),
            };
            assert_eq!(picture_count(&part(&[2])), 1);
            let ends = part(&[1, 3]);
            assert_eq!(text(&ends), "One Three");
            let read = lopdf::Document::load_mem(&ends.bytes).unwrap();
            let objects = format!("{:?}", read.objects);
            for trace in ["Secret", "/Subtype /Image", "Outlines"] {
                assert!(!objects.contains(trace), "{trace} by {renderer:?}");
            }
            let pages = read.objects.values();
            let pages = pages.filter(|it| it.type_name().is_ok_and(|name| name == b"Page"));
            assert_eq!(pages.count(), 2);
        });
    }
}

#[test]
fn a_converted_file_keeps_the_stored_results_of_its_fields() {
    for archival in [false, true] {
        with_office(Renderer::Libreoffice, |renderers| {
            let options = Options {
                archival,
                ..Options::default()
            };
            let mut drawn =
                |name| text(&pages::draw(&open(case(name)), options, renderers).unwrap());
            assert!(drawn("rules/saved-date-long.docx").starts_with("Written 3 May 2019"));
            assert!(drawn("rules/supply.docx").contains("subject to clause 3.2, every week"));
        });
    }
}
