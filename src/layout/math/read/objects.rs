//! Reads fractions, scripts and the other objects, with their arguments.

use docx::wml::names::{is_math_properties, is_range_mark};
use docx::xml::{Element, Ns};
use unicode_normalization::char::is_combining_mark;

use super::{Properties, Reader};
use crate::math::signs::goes_along;
use crate::math::{Argument, FractionKind, Object, Scripts, symbols};

impl<'a> Reader<'_, 'a> {
    fn content(&mut self, element: &'a Element, is_in_array: bool) -> Argument {
        let outer = std::mem::replace(&mut self.is_in_array, is_in_array);
        let mut terms = Vec::new();
        for child in element.children() {
            self.read(child, &mut terms);
        }
        self.is_in_array = outer;
        let size = Properties::of(element).value("argSz");
        let size = size.and_then(|it| it.parse::<i8>().ok()).unwrap_or(0);
        let smaller = -size.clamp(-2, 2);
        Argument { terms, smaller }
    }

    fn argument(&mut self, object: &'a Element, name: &str) -> Argument {
        let argument = object.child(Ns::Math, name);
        argument.map_or_else(Argument::default, |it| self.content(it, false))
    }

    fn optional(&mut self, object: &'a Element, name: &str) -> Option<Argument> {
        let is_hidden = Properties::of(object).is_on(&format!("{name}Hide"));
        let argument = (!is_hidden).then(|| self.argument(object, name));
        argument.filter(|it| !it.terms.is_empty())
    }

    fn entries(&mut self, parent: &'a Element, is_array: bool) -> Vec<Argument> {
        let entries = parent.children_named(Ns::Math, "e");
        entries.map(|it| self.content(it, is_array)).collect()
    }

    fn scripts(&mut self, object: &'a Element) -> Scripts {
        Scripts {
            lower: self.optional(object, "sub"),
            upper: self.optional(object, "sup"),
        }
    }

    /// Whether an element has only these children, besides its properties and marks.
    fn has_only(&mut self, element: &'a Element, names: &[&str]) -> bool {
        let repeats = matches!(element.local(), "d" | "m" | "mr" | "eqArr");
        let mut left = names.to_vec();
        element.children().iter().all(|child| {
            let name = child.local();
            let index = left.iter().position(|it| child.is(Ns::Math, it));
            if let Some(index) = index.filter(|_| !repeats) {
                left.remove(index);
            }
            if name == "bookmarkStart" {
                self.bookmarks.extend(child.w_attribute("name"));
            }
            index.is_some() || is_math_properties(name) || is_range_mark(name)
        })
    }

    pub(super) fn object(&mut self, element: &'a Element) -> Option<Object> {
        let (own, name) = (Properties::of(element), element.local());
        let arguments: &[&str] = match name {
            "f" => &["num", "den"],
            "sSub" | "sSup" | "sSubSup" | "sPre" | "nary" => &["e", "sub", "sup"],
            "limLow" | "limUpp" => &["e", "lim"],
            "rad" => &["e", "deg"],
            "func" => &["e", "fName"],
            "m" => &["mr"],
            _ => &["e"],
        };
        if !self.has_only(element, arguments) {
            return None;
        }
        match name {
            "m" => return self.matrix(element),
            "eqArr" => return Some(Object::Array(self.entries(element, true), own.anchor())),
            "d" => {
                let signs = [("begChr", '('), ("sepChr", '|'), ("endChr", ')')];
                return Some(Object::Delimited {
                    signs: signs.map(|(name, usual)| own.sign(name, usual)),
                    grows: own.switch("grow").unwrap_or(true),
                    is_centered: !own.is("shp", "match"),
                    parts: self.entries(element, false),
                });
            }
            _ => {}
        }
        let base = self.argument(element, "e");
        let drawable = |sign: &char| goes_along(*sign) || !is_combining_mark(*sign);
        Some(match name {
            "f" => {
                let kind = match own.value("type").as_deref() {
                    Some("noBar") => FractionKind::NoBar,
                    Some("skw") => FractionKind::Skewed,
                    Some("lin") => FractionKind::Linear,
                    _ => FractionKind::Bar,
                };
                let [over, under] = ["num", "den"].map(|name| self.argument(element, name));
                Object::Fraction(kind, over, under)
            }
            "sSub" | "sSup" | "sSubSup" => Object::Scripts(base, self.scripts(element)),
            "sPre" => Object::Prescripts(base, self.scripts(element)),
            "limLow" | "limUpp" => {
                let (mut lower, mut upper) = (self.optional(element, "lim"), None);
                if name == "limUpp" {
                    upper = lower.take();
                }
                Object::Limits(base, Scripts { lower, upper })
            }
            "rad" => Object::Radical {
                degree: self.optional(element, "deg"),
                base,
            },
            "nary" => {
                let sign = own.sign("chr", '∫').unwrap_or('∫');
                let is_integral = symbols::is_integral(sign);
                let usual = if is_integral { "intLim" } else { "naryLim" };
                let place = own.value("limLoc").or_else(|| self.defaults().value(usual));
                Object::Nary {
                    sign,
                    limits: self.scripts(element),
                    stacks_limits: place.map_or(!is_integral, |place| place == "undOvr"),
                    grows: own.is_on("grow"),
                    base,
                }
            }
            "func" => Object::Function(self.argument(element, "fName"), base),
            "acc" => {
                let sign = own.sign("chr", '\u{302}').unwrap_or('\u{302}');
                Object::Accent(Some(sign).filter(drawable)?, base)
            }
            "bar" | "groupChr" => {
                let usual = if name == "bar" { '_' } else { '⏟' };
                let sign = Some(own.sign("chr", usual).unwrap_or(usual)).filter(drawable)?;
                let is_above = own.is("pos", "top");
                let is_top_level = own.is("vertJc", "top");
                Object::Spanned {
                    sign,
                    is_above,
                    is_operator: own
                        .value("vertJc")
                        .map_or(is_above && name != "bar", |_| is_top_level == is_above),
                    base,
                }
            }
            "box" => Object::Box(base),
            "borderBox" => Object::Bordered {
                lines: border_lines(own),
                base,
            },
            "phant" => Object::Phantom {
                is_shown: own.switch("show").unwrap_or(true),
                keeps: ["zeroWid", "zeroAsc", "zeroDesc"].map(|name| !own.is_on(name)),
                base,
            },
            _ => return None,
        })
    }

    fn matrix(&mut self, element: &'a Element) -> Option<Object> {
        let (own, mut rows) = (Properties::of(element), Vec::new());
        for row in element.children_named(Ns::Math, "mr") {
            if !self.has_only(row, &["e"]) {
                return None;
            }
            rows.push(self.entries(row, false));
        }
        let groups = own.0.and_then(|it| it.child(Ns::Math, "mcs"));
        let shares = groups
            .into_iter()
            .flat_map(Element::children)
            .flat_map(|group| {
                let group = Properties::of(group);
                let share = match group.value("mcJc").as_deref() {
                    Some("left") => 0.0,
                    Some("right") => 1.0,
                    _ => 0.5,
                };
                let count = group.value("count").and_then(|it| it.parse().ok());
                std::iter::repeat_n(share, count.unwrap_or(1))
            });
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        Some(Object::Matrix {
            rows,
            shares: shares.take(columns).collect(),
            anchor: own.anchor(),
        })
    }
}

fn border_lines(own: Properties) -> Vec<[f64; 4]> {
    let lines = [
        ("hideTop", [0., 1., 1., 1.]),
        ("hideBot", [0., 0., 1., 0.]),
        ("hideLeft", [0., 0., 0., 1.]),
        ("hideRight", [1., 0., 1., 1.]),
        ("strikeH", [0., 0.5, 1., 0.5]),
        ("strikeV", [0.5, 0., 0.5, 1.]),
        ("strikeBLTR", [0., 0., 1., 1.]),
        ("strikeTLBR", [0., 1., 1., 0.]),
    ];
    let is_drawn = |(name, _): &(&str, _)| own.is_on(name) != name.starts_with("hide");
    lines.into_iter().filter(is_drawn).map(|it| it.1).collect()
}
