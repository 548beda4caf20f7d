//! PDF/A, PDF/UA, attachments and metadata.

use std::process::Command;
use std::sync::Arc;

use docx::wml::color::Rgb;
use image::{ImageFormat, RgbaImage};
use kurbo::{Circle, Shape as _};
use layout::Error;
use layout::page::{Item, Paint, Role, Shape, Size, Tag};
use layout::pdf::{self, Archive, Attachment, Metadata, Options, Relationship};

use crate::display::{Sheets, Typeface, encoded, have_poppler, picture};
use crate::parts::{case, have_verapdf};
use crate::pdf::{SCRIPTS, report};

fn invoice(guideline: &str) -> Option<Arc<Vec<u8>>> {
    let xml = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
 xmlns:ram="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100">
 <rsm:ExchangedDocumentContext>
  <ram:BusinessProcessSpecifiedDocumentContextParameter><ram:ID>A1</ram:ID></ram:BusinessProcessSpecifiedDocumentContextParameter>
  <ram:GuidelineSpecifiedDocumentContextParameter><ram:ID>{guideline}</ram:ID></ram:GuidelineSpecifiedDocumentContextParameter>
 </rsm:ExchangedDocumentContext>
 <rsm:ExchangedDocument><ram:ID>42</ram:ID></rsm:ExchangedDocument>
</rsm:CrossIndustryInvoice>"#
    );
    Some(Arc::new(xml.into()))
}

fn attachment(name: &str) -> Attachment {
    Attachment {
        name: name.into(),
        bytes: Arc::new(b"a,b\n1,2\n".into()),
        media_type: Some("text/csv".into()),
        description: Some("The figures".into()),
        relationship: Relationship::Data,
    }
}

fn metadata() -> Metadata {
    Metadata {
        title: Some("Prices\u{1}<2>".into()),
        author: Some("Zoë Oak, Ada Elm".into()),
        subject: Some("Terms\r\n& fees".into()),
        keywords: Some("one, two".into()),
        language: None,
    }
}

fn archival(archive: Archive) -> Options {
    Options {
        archive: Some(archive),
        ..Options::default()
    }
}

fn accessible() -> Options {
    Options {
        accessible: true,
        ..Options::default()
    }
}

fn veil() -> Item {
    Item::Shape(Box::new(Shape {
        path: Circle::new((20.0, 0.0), 20.0).to_path(0.1),
        fill: Some(Paint::Solid(Rgb([0, 0, 200]), 0.4)),
        by_winding: false,
        stroke: None,
    }))
}

/// Adds a page of translucent things, on paper and on shading.
fn add_translucent_page(sheets: &mut Sheets) {
    sheets.turn("A");
    let fading = RgbaImage::from_fn(64, 32, |x, _| [200, 0, 0, x as u8 * 4].into());
    let mut fading = picture(&encoded(fading, ImageFormat::Png));
    let shading = Item::Rectangle(Size::new(500.0, 100.0), Rgb([250, 220, 100]));
    sheets.put(0.0, 100.0, Tag::Artifact, shading);
    for y in [30.0, 130.0] {
        sheets.put(20.0, y, Tag::Artifact, veil());
        sheets.put(100.0, y, Tag::Artifact, Item::Picture(fading.clone()));
        fading.opacity = 0.5;
    }
}

/// The report, with whatever a standard is most likely to object to.
fn hard_case() -> Option<Sheets> {
    let typeface = Typeface::latin()?;
    let mut sheets = report(&typeface);
    sheets.turn("3");
    for (family, text) in SCRIPTS {
        sheets.paragraph(Typeface::find(family)?.text(text));
    }
    sheets.paragraph(typeface.text("a\0b\u{FEFF}c\td"));
    sheets.heading(&typeface, 9, "Deep");
    let table = sheets.node(None, Role::Table);
    for spans in [&[(1, 5), (2, 1)][..], &[], &[(1, 1)]] {
        let row = sheets.node(Some(table), Role::Row);
        for &(columns, rows) in spans {
            let cell = Role::Cell {
                is_heading: false,
                columns,
                rows,
            };
            sheets.add(Some(row), cell, typeface.text("Ragged"));
        }
    }
    add_translucent_page(&mut sheets);
    for (name, x) in [("cmyk.jpg", 100.0), ("palette.png", 200.0)] {
        let file = Arc::new(case(&format!("pictures/{name}")));
        sheets.put(x, 300.0, Tag::Artifact, Item::Picture(picture(&file)));
    }
    Some(sheets)
}

#[test]
fn verapdf_passes_every_standard_that_a_file_claims() {
    let Some(sheets) = hard_case() else { return };
    if !have_verapdf() {
        return;
    }
    let mut long = Sheets::new();
    let typeface = Typeface::latin().unwrap();
    let word = typeface.text("a");
    for _ in 0..8200 {
        long.paragraph(word.clone());
    }
    let described = |archive| Options {
        metadata: metadata(),
        ..archival(archive)
    };
    let everything = Options {
        factur_x: invoice("urn:cen.eu:en16931:2017"),
        attachments: vec![
            attachment("zahlen-ä.csv"),
            Attachment {
                name: "b".into(),
                ..Attachment::default()
            },
        ],
        metadata: metadata(),
        ..accessible()
    };
    let files = [
        (&sheets, described(Archive::A1b), &["1b"][..]),
        (&long, archival(Archive::A1b), &["1b"]),
        (&sheets, described(Archive::A2b), &["2b"]),
        (&sheets, archival(Archive::A3b), &["3b"]),
        (&sheets, accessible(), &["ua1"]),
        (
            &sheets,
            Options {
                pages: Some(vec![3, 1]),
                ..accessible()
            },
            &["ua1"],
        ),
        (&sheets, everything, &["3b", "ua1"]),
    ]
    .map(|(sheets, options, claims)| (sheets.pdf_with(&options), claims));
    let paths = files
        .each_ref()
        .map(|(pdf, _)| pdf.folder.path().join("out.pdf"));
    let mut verapdf = Command::new("verapdf");
    let output = verapdf
        .args(["--format", "text", "--verbose"])
        .args(&paths)
        .output()
        .unwrap();
    let mut expected = String::new();
    for (path, (_, claims)) in paths.iter().zip(&files) {
        for claim in *claims {
            expected += &format!("PASS {} {claim}\n", path.display());
        }
    }
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

fn refusal(sheets: &Sheets, options: &Options) -> String {
    match pdf::write(&sheets.pages, options).map(drop) {
        Err(Error::BadOptions(message)) => message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn pdf_a_1_looks_the_same_without_transparency_or_is_refused() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut sheets = Sheets::default();
    add_translucent_page(&mut sheets);
    let (plain, flat) = (sheets.pdf(), sheets.pdf_with(&archival(Archive::A1b)));
    assert!(plain.holds("/SMask") && !flat.holds("/SMask") && !flat.holds("/ca "));
    let (plain, flat) = (plain.drawn(72), flat.drawn(72));
    for at in [
        (40, 30),
        (40, 130),
        (110, 50),
        (170, 50),
        (110, 150),
        (170, 150),
    ] {
        let mut channels = plain[at].0.into_iter().zip(flat[at].0);
        assert!(
            channels.all(|(plain, flat)| plain.abs_diff(flat) <= 4),
            "{at:?}"
        );
    }
    sheets.put(300.0, 300.0, Tag::Artifact, typeface.text("Beneath"));
    sheets.put(300.0, 300.0, Tag::Artifact, veil());
    assert!(refusal(&sheets, &archival(Archive::A1b)).contains("page 1 has something translucent"));
}

#[test]
fn pdf_ua_is_refused_with_what_the_document_lacks() {
    let Some(typeface) = Typeface::latin() else {
        return;
    };
    let mut sheets = report(&typeface);
    sheets.add(None, Role::Figure(" ".into()), veil());
    assert!(refusal(&sheets, &accessible()).contains("first on page 3"));
    sheets.pages.language = Some("en_GB".into());
    assert!(refusal(&sheets, &accessible()).contains("needs a language"));
    sheets.pages.title = Some(" ".into());
    assert!(refusal(&sheets, &accessible()).contains("needs a title"));
}

#[test]
fn metadata_and_attachments_can_be_read_back() {
    if !have_poppler() {
        return;
    }
    let pdf = Sheets::new().pdf_with(&Options {
        metadata: metadata(),
        attachments: vec![attachment("zahlen-ä.csv"), attachment("a.csv")],
        ..Options::default()
    });
    let information = pdf.ask("pdfinfo out.pdf");
    let values = information
        .lines()
        .map(|line| line.split_once(':').unwrap().1.trim());
    let expected = [
        "Prices <2>",
        "Terms  & fees",
        "one, two",
        "Zoë Oak, Ada Elm",
        "docworker",
    ];
    assert_eq!(values.take(5).collect::<Vec<_>>(), expected);
    pdf.ask("pdfdetach -saveall out.pdf");
    for name in ["a.csv", "zahlen-ä.csv"] {
        assert_eq!(
            std::fs::read(pdf.folder.path().join(name)).unwrap(),
            b"a,b\n1,2\n"
        );
    }
}

#[test]
fn an_invoice_is_declared_with_the_profile_that_its_xml_names() {
    if !have_poppler() {
        return;
    }
    let norm = "urn:cen.eu:en16931:2017";
    let profiles = [
        ("urn:factur-x.eu:1p0:minimum".to_string(), "MINIMUM", "Data"),
        ("urn:factur-x.eu:1p0:basicwl".into(), "BASIC WL", "Data"),
        (
            format!("{norm}#compliant#urn:factur-x.eu:1p0:basic"),
            "BASIC",
            "Alternative",
        ),
        (norm.into(), "EN 16931", "Alternative"),
        (
            format!("{norm}#conformant#urn:factur-x.eu:1p0:extended"),
            "EXTENDED",
            "Alternative",
        ),
        (
            format!("{norm}#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0"),
            "XRECHNUNG",
            "Alternative",
        ),
    ];
    for (guideline, profile, relationship) in profiles {
        let factur_x = invoice(&guideline);
        let pdf = Sheets::new().pdf_with(&Options {
            factur_x: factur_x.clone(),
            ..Options::default()
        });
        let xmp = pdf.ask("pdfinfo -meta out.pdf");
        assert!(
            xmp.contains(&format!("<fx:ConformanceLevel>{profile}<"))
                && xmp.contains("<pdfaid:part>3<")
        );
        assert!(pdf.holds(format!("/AFRelationship /{relationship}")));
        pdf.ask("pdfdetach -saveall out.pdf");
        let name = if profile == "XRECHNUNG" {
            "xrechnung.xml"
        } else {
            "factur-x.xml"
        };
        assert_eq!(
            std::fs::read(pdf.folder.path().join(name)).unwrap(),
            *factur_x.unwrap()
        );
    }
}

#[test]
fn options_that_cannot_be_met_are_refused_with_the_reason() {
    let attached = |attachments: &[Attachment]| Options {
        attachments: attachments.into(),
        ..Options::default()
    };
    let invoiced = |factur_x| Options {
        factur_x,
        ..Options::default()
    };
    let xml = |text: &str| Some(Arc::new(text.into()));
    let untyped = Attachment {
        media_type: Some("csv".into()),
        ..attachment("a")
    };
    let cases = [
        (
            Options {
                archive: Some(Archive::A2b),
                ..attached(&[attachment("a")])
            },
            "ask for PDF/A-3b",
        ),
        (
            Options {
                archive: Some(Archive::A1b),
                ..accessible()
            },
            "ask for PDF/A-2b",
        ),
        (
            attached(&[attachment("a"), attachment("a")]),
            "two attachments",
        ),
        (attached(&[attachment("../a")]), "without a folder"),
        (attached(&[untyped]), "media type"),
        (invoiced(xml("<CrossIndustryInvoice>")), "malformed XML"),
        (invoiced(xml("<Invoice/>")), "no CrossIndustryInvoice"),
        (invoiced(invoice("urn:other")), "no profile"),
    ];
    for (options, reason) in cases {
        let message = refusal(&Sheets::new(), &options);
        assert!(message.contains(reason), "{message}");
    }
}
