//! The font program that a PDF embeds: a TrueType font built from a face's outlines, without hints.
//!
//! A subset of the face would not do, since one glyph is needed under several codes and widths.

mod pool;

use std::sync::Arc;

use kurbo::{Affine, BezPath, CubicBez, PathEl, Point};
use rustc_hash::FxHashMap;
use skrifa::MetadataProvider;
use skrifa::metrics::Metrics;
use skrifa::string::StringId;

pub use self::pool::GlyphPool;
use super::Conversions;
use super::syntax::nearest;
use crate::Error;
use crate::fonts::Face;
use crate::outlines::Outlines;
use crate::page::Fixed;

/// How far a converted curve may stray, in the program's units.
const ACCURACY: f64 = 0.6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Outline {
    pub glyph: u16,
    pub slant: bool,
    pub stretch: Fixed,
}

/// An outline, and its place in the program's units.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part {
    pub outline: Outline,
    pub x: i16,
    pub y: i16,
}

pub struct Glyph<'a> {
    pub parts: &'a [Part],
    pub advance: u16,
}

pub struct Program {
    pub bytes: Vec<u8>,
    pub glyph_count: usize,
    /// The left, bottom, right and top of all the glyphs.
    pub bounds: [i16; 4],
}

/// An entry of the `glyf` table.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Entry {
    /// The bytes that follow the number of contours and the bounds. There are none if nothing is
    /// drawn.
    data: Vec<u8>,
    is_composite: bool,
    bounds: [i16; 4],
    points: u16,
    contours: u16,
    components: u16,
    advance: u16,
}

#[derive(Clone, Copy)]
struct Node {
    at: Point,
    is_on_curve: bool,
}

/// Rounds a coordinate, and limits it so that the sum or the difference of two still fits.
#[inline]
pub fn coordinate(units: f64) -> i16 {
    nearest(units).clamp(-16_383, 16_383) as i16
}

/// The program's glyphs begin with `glyphs`. Outlines that are only used as parts follow them.
pub fn program(
    face: &Arc<Face>,
    metrics: &Metrics,
    em: u16,
    glyphs: &[Glyph],
    conversions: &Conversions,
) -> Result<Program, Error> {
    let outlines = Outlines::new(face);
    let mut entries = vec![Entry::default(); glyphs.len()];
    let mut holders = FxHashMap::default();
    for (index, glyph) in glyphs.iter().enumerate() {
        let mut components = Vec::new();
        for part in glyph.parts {
            let outline = part.outline;
            let mut holder = holders.get(&outline).copied();
            if holder.is_none() {
                let entry = conversions.glyph(face, outline, || {
                    let path = outlines.path(outline.glyph, outline.stretch, outline.slant)?;
                    Ok(Entry::simple(&(Affine::scale(em.into()) * path)))
                })?;
                if matches!(glyph.parts, [Part { x: 0, y: 0, .. }]) {
                    entries[index] = entry;
                    holders.insert(outline, index);
                    break;
                }
                holder = Some(entries.len());
                holders.insert(outline, entries.len());
                entries.push(entry);
            }
            let drawn = holder.filter(|&holder| !entries[holder].data.is_empty());
            components.extend(drawn.map(|holder| (holder, part)));
        }
        if !components.is_empty() {
            entries[index] = Entry::composite(&components, &entries);
        }
        entries[index].advance = glyph.advance;
    }
    let bounds = union(entries.iter().map(|entry| entry.bounds));
    let scale = f64::from(em) / f64::from(metrics.units_per_em.max(1));
    let heights = [metrics.ascent, metrics.descent].map(|units| nearest(f64::from(units) * scale));
    Ok(Program {
        bytes: assemble(&tables(names(face), heights, em, &entries, bounds)),
        glyph_count: entries.len(),
        bounds,
    })
}

impl Entry {
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.data.len()
    }

    fn simple(path: &BezPath) -> Self {
        const REPEAT: u8 = 8;
        let (nodes, ends) = contours(path);
        if nodes.is_empty() || nodes.len() > 0x7FFF {
            return Self::default();
        }
        let points = (nodes.iter()).map(|node| [node.at.x, node.at.y].map(coordinate));
        let mut data = words(ends.iter().map(|&end| end as i32 - 1).chain([0]));
        let mut deltas = [Vec::new(), Vec::new()];
        let mut flags = Vec::with_capacity(nodes.len());
        let mut previous = [0; 2];
        for (node, point) in nodes.iter().zip(points.clone()) {
            let mut flag = u8::from(node.is_on_curve);
            for axis in 0..2 {
                let (is_short, is_same_or_positive) = (2 << axis, 16 << axis);
                let delta = point[axis] - previous[axis];
                match u8::try_from(delta.unsigned_abs()) {
                    Ok(0) => flag |= is_same_or_positive,
                    Ok(short) => {
                        flag |= is_short | if delta > 0 { is_same_or_positive } else { 0 };
                        deltas[axis].push(short);
                    }
                    Err(_) => deltas[axis].extend(delta.to_be_bytes()),
                }
            }
            flags.push(flag);
            previous = point;
        }
        for run in (flags.chunk_by(u8::eq)).flat_map(|run| run.chunks(256)) {
            match run {
                [flag, _, _, ..] => data.extend([flag | REPEAT, (run.len() - 1) as u8]),
                _ => data.extend(run),
            }
        }
        data.extend(deltas.iter().flatten());
        Self {
            data,
            bounds: union(points.map(|[x, y]| [x, y, x, y])),
            points: nodes.len() as u16,
            contours: ends.len() as u16,
            ..Self::default()
        }
    }

    fn composite(components: &[(usize, &Part)], entries: &[Self]) -> Self {
        const WORD_OFFSETS: i32 = 3;
        const MORE_COMPONENTS: i32 = 32;
        let mut entry = Self {
            is_composite: true,
            components: components.len() as u16,
            bounds: union(components.iter().map(|&(holder, part)| {
                let [left, bottom, right, top] = entries[holder].bounds;
                [left + part.x, bottom + part.y, right + part.x, top + part.y]
            })),
            ..Self::default()
        };
        for (index, &(holder, part)) in components.iter().enumerate() {
            let is_last = index + 1 == components.len();
            let flags = WORD_OFFSETS | if is_last { 0 } else { MORE_COMPONENTS };
            (entry.data).extend(words([flags, holder as i32, part.x.into(), part.y.into()]));
            entry.points = entry.points.saturating_add(entries[holder].points);
            entry.contours = entry.contours.saturating_add(entries[holder].contours);
        }
        entry
    }
}

/// The points of a path's quadratic contours, and where each contour ends among them.
fn contours(path: &BezPath) -> (Vec<Node>, Vec<usize>) {
    let on = |at| Node {
        at,
        is_on_curve: true,
    };
    let off = |at| Node {
        at,
        is_on_curve: false,
    };
    let (mut nodes, mut ends) = (Vec::with_capacity(path.elements().len() * 2), Vec::new());
    let mut contour: Vec<Node> = Vec::with_capacity(nodes.capacity());
    for element in path.elements() {
        match *element {
            PathEl::MoveTo(to) | PathEl::LineTo(to) => contour.push(on(to)),
            PathEl::QuadTo(control, to) => contour.extend([off(control), on(to)]),
            PathEl::CurveTo(first, second, to) => {
                let from = contour.last().map_or(first, |node| node.at);
                let cubic = CubicBez::new(from, first, second, to);
                for (_, _, quad) in cubic.to_quads(ACCURACY) {
                    contour.extend([off(quad.p1), on(quad.p2)]);
                }
            }
            PathEl::ClosePath => {
                if matches!(contour[..], [first, .., last] if first.at == last.at) {
                    contour.pop();
                }
                // TrueType implies a point on the curve midway between two that are off it.
                for (index, node) in contour.iter().enumerate() {
                    let before = contour[index.checked_sub(1).unwrap_or(contour.len() - 1)];
                    let after = contour.get(index + 1).unwrap_or(&contour[0]);
                    let error = before.at.midpoint(after.at) - node.at;
                    let is_implied = node.is_on_curve
                        && !(before.is_on_curve || after.is_on_curve)
                        && error.x.abs().max(error.y.abs()) <= ACCURACY;
                    if !is_implied {
                        nodes.push(*node);
                    }
                }
                if !contour.is_empty() {
                    ends.push(nodes.len());
                }
                contour.clear();
            }
        }
    }
    (nodes, ends)
}

fn union(boxes: impl Iterator<Item = [i16; 4]>) -> [i16; 4] {
    let around = |all: [i16; 4], [left, bottom, right, top]: [i16; 4]| {
        let (left, bottom) = (all[0].min(left), all[1].min(bottom));
        [left, bottom, all[2].max(right), all[3].max(top)]
    };
    boxes.reduce(around).unwrap_or_default()
}

/// Encodes signed or unsigned values in 16 bits each.
fn words(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    (values.into_iter())
        .flat_map(|value| (value as u16).to_be_bytes())
        .collect()
}

type Table = (&'static [u8; 4], Vec<u8>);

/// Makes the tables that a PDF needs (ISO 32000-1, 9.9), in the order of their tags.
fn tables(
    names: Vec<u8>,
    [ascent, descent]: [i32; 2],
    em: u16,
    entries: &[Entry],
    bounds: [i16; 4],
) -> [Table; 7] {
    let (mut glyphs, mut offsets) = (Vec::new(), vec![0]);
    for entry in entries {
        if !entry.data.is_empty() {
            let contours = if entry.is_composite {
                -1
            } else {
                entry.contours as i16
            };
            for value in [contours].into_iter().chain(entry.bounds) {
                glyphs.extend(value.to_be_bytes());
            }
            glyphs.extend(&entry.data);
            glyphs.resize(glyphs.len().next_multiple_of(2), 0);
        }
        offsets.push(glyphs.len() as i32);
    }
    let has_long_offsets = glyphs.len() / 2 > 0xFFFF;
    let offsets = if has_long_offsets {
        offsets.into_iter().flat_map(i32::to_be_bytes).collect()
    } else {
        words(offsets.into_iter().map(|offset| offset / 2))
    };
    let most = |value: fn(&Entry) -> u16| entries.iter().map(value).max().map_or(0, i32::from);
    let [left, bottom, right, top] = bounds.map(i32::from);
    let count = entries.len() as i32;
    let (points, contours) = (most(|entry| entry.points), most(|entry| entry.contours));

    let head = [
        &[1, 0, 1, 0, 0, 0, 0x5F0F, 0x3CF5][..], // Version, revision, checksum and magic number.
        &[3, em.into()],                         // The baseline and left bearing are at zero.
        &[0; 8],                                 // No dates.
        &[left, bottom, right, top],
        &[0, 8, 2, has_long_offsets.into(), 0], // Style, least size, direction and formats.
    ];
    let horizontal_head = [
        &[1, 0, ascent, descent, 0][..],
        &[most(|entry| entry.advance), left, 0, right],
        &[1, 0, 0, 0, 0, 0, 0, 0, count], // An upright caret, and a width for every glyph.
    ];
    let maxima = [
        &[1, 0, count, points, contours, points, contours][..],
        &[1, 0, 0, 0, 0, 0, 0], // No instructions.
        &[most(|entry| entry.components), 1],
    ];
    let advances =
        (entries.iter()).flat_map(|entry| [entry.advance.into(), entry.bounds[0].into()]);
    [
        (b"glyf", glyphs),
        (b"head", words(head.concat())),
        (b"hhea", words(horizontal_head.concat())),
        (b"hmtx", words(advances)),
        (b"loca", offsets),
        (b"maxp", words(maxima.concat())),
        (b"name", names),
    ]
}

/// A `name` table that keeps the face's copyright notice and its name.
fn names(face: &Face) -> Vec<u8> {
    const WINDOWS_ENGLISH: [i32; 3] = [3, 1, 0x409];
    let (mut table, mut strings) = (vec![0, 2, 6 + 2 * 12], Vec::new());
    for id in [StringId::COPYRIGHT_NOTICE, StringId::POSTSCRIPT_NAME] {
        let text = face.font().localized_strings(id).english_or_first();
        let text = text.map(|text| text.to_string()).unwrap_or_default();
        let start = strings.len() as i32 * 2;
        strings.extend(text.encode_utf16().take(2000).map(i32::from));
        table.extend(WINDOWS_ENGLISH);
        table.extend([id.to_u16().into(), strings.len() as i32 * 2 - start, start]);
    }
    words(table.into_iter().chain(strings))
}

fn assemble(tables: &[Table; 7]) -> Vec<u8> {
    let checksum = |bytes: &[u8]| {
        let longs = bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes);
        longs.fold(0, u32::wrapping_add)
    };
    // The version, the number of tables, and the steps of a binary search among seven.
    let mut font = words([1, 0, 7, 64, 2, 48]);
    let mut record = font.len();
    font.resize(record + 16 * tables.len(), 0);
    let mut adjustment = 0;
    for (tag, table) in tables {
        let start = font.len();
        font.extend(table);
        font.resize(font.len().next_multiple_of(4), 0);
        let fields = [checksum(&font[start..]), start as u32, table.len() as u32];
        font[record..][..4].copy_from_slice(*tag);
        font[record + 4..][..12].copy_from_slice(fields.map(u32::to_be_bytes).as_flattened());
        record += 16;
        if *tag == b"head" {
            adjustment = start + 8;
        }
    }
    let balance = 0xB1B0_AFBA_u32.wrapping_sub(checksum(&font));
    font[adjustment..][..4].copy_from_slice(&balance.to_be_bytes());
    font
}
