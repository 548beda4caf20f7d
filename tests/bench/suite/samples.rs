//! The documents that the scenarios work on.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::time::SystemTime;

use docx::{Document, EditContext, Limits, Op};

const WORDS: &str = "the supplier shall deliver each order within thirty days of written \
                     notice and keep records that the buyer may inspect at any reasonable time";
const TABLE: &str = "| Item | Quantity | Price |\n|---|--:|--:|\n| Bolts | 200 | 18.00 |\n| Nuts | 200 | 9.50 |\n\n";

/// Each page's worth has a heading and five paragraphs, and every fifth a table for one of them.
/// `REF-0.` occurs once, in the middle.
pub fn markdown(pages: usize) -> String {
    let words: Vec<_> = WORDS.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    for page in 0..pages {
        text += &format!("## Section {}\n\n", page + 1);
        if page == pages / 2 {
            text += "See REF-0.\n\n";
        }
        for index in 0..5 - usize::from(pages == 1) {
            let paragraph = Vec::from_iter((0..131).map(|_| words[random.usize(..words.len())]));
            text += &match (page % 5, index) {
                (4, 2) => TABLE.to_owned(),
                _ => format!("**Clause.** {} *as agreed*.\n\n", paragraph.join(" ")),
            };
        }
    }
    text
}

pub fn write(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, content).unwrap();
    path
}

/// A picture with alpha, which a PDF cannot hold as it is.
pub fn logo() -> Vec<u8> {
    let pixel = |x: u32, y: u32| {
        let distance = (x % 200).abs_diff(100).pow(2) + y.abs_diff(100).pow(2);
        image::Rgba([
            30,
            (x / 4) as u8,
            160,
            9000_u32.saturating_sub(distance).min(255) as u8,
        ])
    };
    png(&image::RgbaImage::from_fn(600, 200, pixel))
}

/// A small picture, which is of another colour for each number.
pub fn swatch(number: u16) -> Vec<u8> {
    let [red, green] = number.to_le_bytes();
    png(&image::RgbaImage::from_pixel(
        16,
        16,
        image::Rgba([red, green, 0, 255]),
    ))
}

fn png(picture: &image::RgbaImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture
        .write_to(&mut file, image::ImageFormat::Png)
        .unwrap();
    file.into_inner()
}

/// The Markdown may show `logo.png`.
pub fn docx(name: &str, markdown: &str) -> PathBuf {
    let mut document = Document::from_markdown("", Limits::default()).unwrap();
    // The largest is more than one operation takes.
    let blocks = Vec::from_iter(markdown.split_inclusive("\n\n"));
    let ops = blocks.chunks(5000).map(|it| Op::Append {
        markdown: it.concat(),
    });
    let context = EditContext {
        images: &[("logo.png".to_owned(), logo())].into(),
        ..EditContext::new(Limits::default(), SystemTime::UNIX_EPOCH)
    };
    document.edit(&Vec::from_iter(ops), &context).unwrap();
    write(name, document.to_docx().unwrap())
}

pub fn pages(count: usize) -> PathBuf {
    docx(&format!("{count}-pages.docx"), &markdown(count))
}

/// A document, and a version of it in which one block in twenty has been reworded, and one in a
/// hundred each deleted, added and moved. The name of the second ends in `.new.docx`.
pub fn versions(count: usize) -> (PathBuf, PathBuf) {
    let old = markdown(count);
    let mut blocks = Vec::from_iter(old.split_inclusive("\n\n").map(String::from));
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..blocks.len() * 8 / 100 {
        let [at, to] = [(); 2].map(|()| random.usize(..blocks.len() - 1));
        match round % 8 {
            0 => drop(blocks.remove(at)),
            1 => blocks.insert(at, format!("New clause {round}: {WORDS}.\n\n")),
            2 => {
                let moved = blocks.remove(at);
                blocks.insert(to, moved);
            }
            _ => blocks[at] = blocks[at].replacen("thirty", "sixty business", 2),
        }
    }
    (
        docx("versions.docx", &old),
        docx("versions.new.docx", &blocks.concat()),
    )
}

/// A one-page template with a logo. Its data has the same name, and ends in `.csv`.
pub fn letter(records: usize) -> PathBuf {
    let row = |id| {
        format!(
            "{id},Customer {id},{id} Mill Lane,Leeds,{}.50,{}\n",
            id * 7,
            ["yes", ""][id % 2]
        )
    };
    let rows = String::from_iter((1..=records).map(row));
    write(
        "letter.csv",
        format!("id,name,street,town,amount,member\n{rows}"),
    );
    let text = format!(
        "![Logo](logo.png)\n\n# Statement {{{{ id }}}}\n\n{{{{ name }}}}\\\n{{{{ street }}}}\\\n{{{{ town }}}}\n\nDear {{{{ name }}}},\n\n\
         You owe **{{{{ amount }}}}**. {{% if member %}}Thank you for your membership.{{% else %}}Please join us.{{% endif %}}\n\n\
         {TABLE}{}\n\nYours sincerely",
        [WORDS; 6].join(" ")
    );
    docx("letter.docx", &text)
}

pub fn size(pages: usize) -> String {
    format!("{pages} page{}", if pages == 1 { "" } else { "s" })
}
