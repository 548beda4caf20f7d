//! Mutations that keep XML and JSON well formed, so that most inputs get past the parser.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: &str = "0 1 2 -1 9 63 64 255 1000 32767 65536 -100000 2147483647 -2147483648 4294967295 \
                       9223372036854775807 18446744073709551615 0.5 1e-30 1e30 1e308 NaN inf";
const TOKENS: [&str; 16] = [
    "", " ", "\n", "\t", "\\", "\"", "é", "İ", "אב", "字", "😀", "\u{301}", "&#0;", "{", "}", "%",
];

/// Makes one change. What it adds comes from `donor`, which is another input, or from `words`.
/// It changes nothing if the input lacks what the chosen kind of change needs.
pub fn mutate(bytes: &mut Vec<u8>, donor: &[u8], words: &[&str], random: &mut Rng) {
    if let Some((range, new)) = choose(bytes, donor, words, random) {
        bytes.splice(range, new);
    }
}

fn choose(
    bytes: &[u8],
    donor: &[u8],
    words: &[&str],
    random: &mut Rng,
) -> Option<(Range<usize>, Vec<u8>)> {
    let (here, there) = (random.usize(..=bytes.len()), random.usize(..=donor.len()));
    let word = *random.choice(words)?;
    let numbers = Vec::from_iter(NUMBERS.split_whitespace());
    let (number, token) = (random.choice(numbers)?, random.choice(TOKENS)?);
    let piece = |bytes, from| element(bytes, from).or_else(|| line(bytes, from));
    let before = |range: Range<usize>| range.start..range.start;
    Some(match random.u8(..15) {
        0 | 1 => (digits(bytes, here)?, number.into()),
        // This keeps the length, which a record of the log states.
        12 | 13 => {
            let start = digits(bytes, here)?.start;
            (start..start + 1, vec![random.u8(b'0'..=b'9')])
        }
        2 => (
            value(bytes, here)?,
            random.choice([word, number, token])?.into(),
        ),
        3 => (value(bytes, here)?, donor[value(donor, there)?].into()),
        4 => (piece(bytes, here)?, Vec::new()),
        5 => {
            let piece = piece(bytes, here)?;
            (
                piece.clone(),
                bytes[piece].repeat(random.choice([2, 2, 3, 40])?),
            )
        }
        6 | 7 => (
            before(piece(bytes, here)?),
            donor[piece(donor, there)?].into(),
        ),
        // The next element of the donor's that has the same name fits in the same place.
        8 => {
            let old = element(bytes, here)?;
            let name = &bytes[old.start..][..name_length(&bytes[old.start..])];
            let twin = element(donor, there + memchr::memmem::find(&donor[there..], name)?)?;
            (old, donor[twin].into())
        }
        9 => {
            let start = element(bytes, here)?.start;
            let name = str::from_utf8(&bytes[start..][..name_length(&bytes[start..])]).ok()?;
            let prefix = name.find(':').map_or("", |colon| &name[1..=colon]);
            let attribute = if prefix == "w:" { "w:val" } else { "val" };
            (
                start..start,
                format!("<{prefix}{word} {attribute}=\"{number}\"/>").into(),
            )
        }
        10 => {
            let start = here + memchr::memmem::find(&bytes[here..], b"{\"")? + 1;
            let value = random.choice(["true", number, "\"b2\"", "\"e\"", "\"end\""])?;
            (start..start, format!("\"{word}\":{value},").into())
        }
        11 => (here..here, token.into()),
        // Binary formats have their numbers at even offsets.
        _ => {
            let extreme =
                random.choice([0, 1, -1, 0x7fff, 0x8000, i32::MAX, i32::MIN, 0x7f7f_ffff])?;
            let range = here & !1..(here & !1) + random.choice([2, 4])?;
            (
                range.clone(),
                extreme.to_le_bytes()[..bytes.get(range)?.len()].into(),
            )
        }
    })
}

/// The position of the first such byte at or after `from`.
fn find(bytes: &[u8], from: usize, is_wanted: impl Fn(&u8) -> bool) -> Option<usize> {
    Some(from + bytes.get(from..)?.iter().position(is_wanted)?)
}

/// The next number that is not the year in a namespace's address.
fn digits(bytes: &[u8], mut from: usize) -> Option<Range<usize>> {
    loop {
        let start = find(bytes, from, u8::is_ascii_digit)?;
        from = find(bytes, start, |byte| !byte.is_ascii_digit())?;
        if start == 0 || bytes[start - 1] != b'/' {
            return Some(start..from);
        }
    }
}

/// What the next attribute or JSON member has between its quotation marks.
fn value(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let opens = |pair: &[u8]| matches!(pair, b"=\"" | b":\"");
    let start = from + bytes[from..].windows(2).position(opens)? + 2;
    Some(start..find(bytes, start, |byte| *byte == b'"')?)
}

fn line(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let is_end = |byte: &u8| *byte == b'\n';
    let start = bytes[..from].iter().rposition(is_end)?;
    Some(start..find(bytes, from, is_end).unwrap_or(bytes.len()))
}

/// The length of the `<` and the name with which a tag begins.
fn name_length(tag: &[u8]) -> usize {
    find(tag, 1, |byte| b" \n/>".contains(byte)).unwrap_or(tag.len())
}

/// The next element, from its start tag to its end tag.
fn element(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let opens = |pair: &[u8]| pair[0] == b'<' && pair[1].is_ascii_alphabetic();
    let start = from + bytes[from..].windows(2).position(opens)?;
    let (mut end, mut depth) = (start, 0);
    loop {
        let open = find(bytes, end, |byte| *byte == b'<')?;
        end = find(bytes, open, |byte| *byte == b'>')? + 1;
        match &bytes[open..end] {
            [b'<', b'/', ..] => depth -= 1,
            [.., b'/', b'>'] => {}
            _ => depth += 1,
        }
        if depth == 0 {
            return Some(start..end);
        }
    }
}
