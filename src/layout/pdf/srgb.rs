//! The output intent that tells what the colours of a PDF/A file mean: sRGB (IEC 61966-2-1).

use pdf_writer::types::OutputIntentSubtype;
use pdf_writer::writers::OutputIntent;
use pdf_writer::{Name, Ref, TextStr};

use super::file::File;

const NAME: &str = "sRGB IEC61966-2.1";
/// The white of the profile connection space, and sRGB's primaries adapted to it.
const D50: [f64; 3] = [0.9642, 1.0, 0.8249];
const RED: [f64; 3] = [0.43607, 0.22249, 0.01392];
const GREEN: [f64; 3] = [0.38515, 0.71687, 0.09708];
const BLUE: [f64; 3] = [0.14307, 0.06061, 0.71410];

pub fn write_output_intent(file: &mut File) -> Ref {
    let profile = file.add_deflated(&profile(), |stream| {
        stream.pair(Name(b"N"), 3);
    });
    file.add(|object| {
        (object
            .start::<OutputIntent>()
            .subtype(OutputIntentSubtype::PDFA))
        .output_condition_identifier(TextStr(NAME))
        .dest_output_profile(profile);
    })
}

/// A display profile of version 2 (ICC.1:2001-04), since PDF/A-1 takes no later one.
fn profile() -> Vec<u8> {
    let long = |value: usize| (value as u32).to_be_bytes();
    let xyz = |color: [f64; 3]| {
        color
            .map(|value| long((value * 65536.0).round() as usize))
            .concat()
    };
    let tag = |kind: &[u8], body: &[&[u8]]| [kind, &[0; 4], &body.concat()].concat();
    let curve: Vec<u8> = (0..=255)
        .map(|step| match f64::from(step) / 255.0 {
            value @ ..=0.04045 => value / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        })
        .flat_map(|light| ((light * 65535.0).round() as u16).to_be_bytes())
        .collect();
    let curve = tag(b"curv", &[&long(256), &curve]);
    let tags = [
        // The zeros end the name, and stand for its empty Unicode and Macintosh forms.
        (
            b"desc",
            tag(b"desc", &[&long(NAME.len() + 1), NAME.as_bytes(), &[0; 79]]),
        ),
        (b"cprt", tag(b"text", &[b"No copyright\0"])),
        (b"wtpt", tag(b"XYZ ", &[&xyz(D50)])),
        (b"rXYZ", tag(b"XYZ ", &[&xyz(RED)])),
        (b"gXYZ", tag(b"XYZ ", &[&xyz(GREEN)])),
        (b"bXYZ", tag(b"XYZ ", &[&xyz(BLUE)])),
        (b"rTRC", curve.clone()),
        (b"gTRC", curve.clone()),
        (b"bTRC", curve),
    ];
    let mut profile = vec![0; 132 + 12 * tags.len()];
    let mut directory = long(tags.len()).to_vec();
    for (name, data) in tags {
        directory.extend([*name, long(profile.len()), long(data.len())].as_flattened());
        profile.extend(data);
        profile.resize(profile.len().next_multiple_of(4), 0);
    }
    let date = [2000_u16, 1, 1].map(u16::to_be_bytes);
    let fields: [(usize, &[u8]); 6] = [
        (0, &long(profile.len())),
        (8, b"\x02\x10\0\0mntrRGB XYZ "),
        (24, date.as_flattened()),
        (36, b"acsp"),
        (68, &xyz(D50)),
        (128, &directory),
    ];
    for (offset, field) in fields {
        profile[offset..][..field.len()].copy_from_slice(field);
    }
    profile
}
