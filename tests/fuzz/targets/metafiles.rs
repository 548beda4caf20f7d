//! Seeds for `embedded` that have, between them, every kind of record of EMF and WMF.

/// The header and the bits of a bitmap of 2 by 2 pixels, for each depth. The first has a palette.
const BITMAPS: [&[i32]; 3] = [
    &[
        40,
        2,
        2,
        0x08_0001,
        1,
        8,
        0,
        0,
        2,
        0,
        0xff,
        0xff00,
        0x0102,
        0x0100_0002,
    ],
    &[
        40, 2, 2, 0x18_0001, 0, 16, 0, 0, 0, 0, 0xff, 0xff00, 0xff_0000, 0,
    ],
    &[
        40, 2, -2, 0x20_0001, 0, 16, 0, 0, 0, 0, 0xff, 0xff00, 0xff_0000, -1,
    ],
];
/// Fields that make some sense for most kinds of record.
const FIELDS: [i32; 20] = [
    1, 2, 60, 70, 3, 3, 1, 2, 10, 20, 30, 5, 8, 40, 2, 7, 50, 9, 4, 6,
];

/// Each record is its kind and then its fields.
fn emf(records: &[Vec<i32>]) -> Vec<u8> {
    let signature = i32::from_le_bytes(*b" EMF");
    let header = vec![
        1, 0, 0, 99, 99, 0, 0, 10_000, 10_000, signature, 0x1_0000, 0, 0, 0, 0, 0, 0, 100, 100,
        100, 100,
    ];
    let brush = [vec![39, 1, 0, 0xff, 0], vec![37, 1]];
    let square = [vec![43, 0, 0, 50, 50], vec![14, 0, 0, 0]];
    let all = [&[header], &brush[..], records, &square].concat();
    let sized =
        |record: &Vec<i32>| [&[record[0], record.len() as i32 * 4 + 4], &record[1..]].concat();
    all.iter()
        .flat_map(sized)
        .flat_map(i32::to_le_bytes)
        .collect()
}

fn wmf(records: &[Vec<i16>]) -> Vec<u8> {
    let window = [
        vec![0x20c, 100, 100],
        vec![0x2fc, 0, 0xff, 0, 0],
        vec![0x12d, 0],
    ];
    let all = [&window, records, &[vec![0x41b, 50, 50, 0, 0], vec![0]]].concat();
    let sized = |record: &Vec<i16>| [&[record.len() as i16 + 2, 0], &record[..]].concat();
    let header = [1, 9, 0x300, 0, 0, 0, 0, 0, 0].into_iter();
    header
        .chain(all.iter().flat_map(sized))
        .flat_map(i16::to_le_bytes)
        .collect()
}

pub fn samples() -> Vec<Vec<u8>> {
    let record = |kind| [&[kind], &FIELDS[..]].concat();
    let kinds = Vec::from_iter((2..=118).filter(|kind| *kind != 14).map(record));
    let mut files = Vec::from_iter(kinds.chunks(3).map(emf));
    let font = vec![82, 2, -20, 0, 300, 0, 700, 0x01_0101, 0, 0x72_0041];
    let text = vec![
        84, 0, 0, 0, 0, 1, 0, 0, 10, 70, 2, 76, 6, 0, 0, 90, 90, 80, 0x69_0048, 30, 30,
    ];
    files.push(emf(&[font, vec![37, 2], text]));
    for end in [62, 63, 67] {
        files.push(emf(&[59, 27, 54, 5, 55, 61, 60, end].map(record)));
    }

    let older = [
        0x01e, 0x104, 0x127, 0x12e, 0x1f0, 0x20b, 0x20f, 0x213, 0x214, 0x2fa, 0x2fb, 0x324, 0x325,
        0x410, 0x415, 0x416, 0x418, 0x41f, 0x521, 0x538, 0x61c, 0x61d, 0x817, 0x81a, 0x830, 0xa32,
    ];
    let older = older.map(|kind| Vec::from_iter(record(kind).iter().map(|field| *field as i16)));
    files.extend(older.chunks(3).map(wmf));

    let one = 1f32.to_bits() as i32;
    for bitmap in BITMAPS {
        let header = if bitmap[8] > 0 { 48 } else { 40 };
        let stretched = [
            81,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            2,
            2,
            80,
            header,
            80 + header,
            56 - header,
            0,
            0xcc_0020,
            90,
            90,
        ];
        files.push(emf(&[[&stretched, bitmap].concat()]));
        for (kind, how) in [(77, 0x88_00c6), (114, 0x0180_0000), (116, 0xff)] {
            let blended = [
                kind,
                0,
                0,
                0,
                0,
                0,
                0,
                90,
                90,
                how,
                0,
                0,
                one,
                0,
                0,
                one,
                0,
                0,
                0,
                0,
                108,
                header,
                108 + header,
                56 - header,
                2,
                2,
            ];
            files.push(emf(&[[&blended, bitmap].concat()]));
        }
        let words = bitmap
            .iter()
            .flat_map(|field| [*field as i16, (field >> 16) as i16]);
        let words = Vec::from_iter(words);
        let stretched = [
            &[0xf43, 0x20, 0xcc, 0, 2, 2, 0, 0, 90, 90, 0, 0],
            &words[..],
        ]
        .concat();
        let brush = [&[0x142, 5, 0], &words[..]].concat();
        files.push(wmf(&[stretched, brush, vec![0x12d, 1]]));
    }
    files
}
