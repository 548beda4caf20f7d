//! The filters of a template: our own, and those of Jinja's that MiniJinja lacks or that must take
//! a text for a number.

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, State, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::runtime::{missing, refuse, unless_blank};
use super::trace::{self, Event};
use super::{MergeOptions, date, number, values};
use crate::edit::content::markdown::Image;
use crate::edit::values::twips;
use crate::import::html;
use crate::is_safe_address;
use crate::wml::fields::barcode::{Barcode, Symbology};
use crate::wml::fields::number::tidy;
use crate::xml::check_characters;

/// The characters to escape in a part of a URL: all but the unreserved ones of RFC 3986, 2.3.
const IN_PART: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const IN_RECIPIENT: &AsciiSet = &IN_PART.remove(b'@').remove(b'+');
const IN_PATH: &AsciiSet = &IN_PART.remove(b'/');

pub fn add(jinja: &mut Environment, options: MergeOptions) {
    minijinja_contrib::add_to_environment(jinja);
    // Values are always text, so there is nothing to escape.
    for name in ["e", "escape", "forceescape", "safe"] {
        jinja.add_filter(name, |value: Value| value);
    }
    // A character reference could stand for one of the trace's own marks.
    jinja.add_filter("striptags", |html: String| {
        trace::without_marks(&minijinja_contrib::filters::striptags(html)).into_owned()
    });
    jinja.add_filter("center", |text: String, width: Option<u16>| {
        format!("{text:^0$}", width.unwrap_or(80).into())
    });
    jinja.add_filter("tojson", |value: Value| {
        serde_json::to_string(&value).map_err(|error| refuse(error.to_string()))
    });
    jinja.add_filter("urlencode", urlencode);
    jinja.add_filter(
        "sum",
        move |state: &mut State,
              items: Value,
              attribute: Option<Value>,
              start: Option<Value>,
              given: Kwargs| {
            let start = start.or(given.get("start")?);
            if start
                .as_ref()
                .is_some_and(|start| start.kind() == ValueKind::Seq)
            {
                let attribute = attribute.as_ref().and_then(Value::as_str);
                return minijinja::filters::sum(state, items, attribute, start, given);
            }
            let attribute = attribute.or(given.get("attribute")?);
            given.assert_all_used()?;
            sum(state, items, attribute, start, options)
        },
    );
    jinja.add_filter(
        "min",
        move |state: &mut State, items: Value, given: Kwargs| {
            minijinja::filters::min(state, numbers(items, options)?, given)
        },
    );
    jinja.add_filter(
        "max",
        move |state: &mut State, items: Value, given: Kwargs| {
            minijinja::filters::max(state, numbers(items, options)?, given)
        },
    );

    jinja.add_filter(
        "number",
        move |state: &mut State, value: Value, picture: Option<&str>| {
            unless_blank(state, value, |value| {
                format_number(&value, picture, options)
            })
        },
    );
    jinja.add_filter(
        "date",
        move |state: &mut State, value: Value, picture: Option<&str>, language: Option<&str>| {
            unless_blank(state, value, |value| {
                format_date(&value, picture, language, options)
            })
        },
    );
    jinja.add_filter(
        "add_days",
        move |state: &mut State, value: Value, days: Value| {
            unless_blank(state, value, |value| add_days(&value, &days, options))
        },
    );
    jinja.add_filter("yes", |state: &mut State, value: Value| {
        unless_blank(state, value, |value| {
            values::is_checked(&value.to_string()).map(Value::from)
        })
    });
    jinja.add_filter("markdown", |state: &mut State, value: Value| {
        unless_blank(state, value, |value| {
            Ok(trace::write(&Event::Markdown(&value.to_string())).into())
        })
    });
    jinja.add_filter("html", |state: &mut State, value: Value| {
        unless_blank(state, value, |value| {
            let markdown = html::markdown(&value.to_string()).map_err(|error| error.message)?;
            // The marks of notes are escaped once, when the Markdown is set.
            let markdown = trace::without_marks(&markdown).replace("\\[^", "[^");
            Ok(trace::write(&Event::Markdown(&markdown)).into())
        })
    });
    jinja.add_filter("image", |state: &mut State, value: Value, given: Kwargs| {
        picture(state, value, &given, |source| {
            Ok(Image {
                source,
                ..Image::default()
            })
        })
    });
    jinja.add_filter("qr", |state: &mut State, value: Value, given: Kwargs| {
        let level = given.get::<Option<&str>>("level")?;
        picture(state, value, &given, |text| {
            Ok((&Barcode::new(&text, Symbology::Qr, level)?).into())
        })
    });
    jinja.add_filter(
        "barcode",
        |state: &mut State, value: Value, kind: Option<&str>, given: Kwargs| {
            let symbology = Symbology::named(kind.unwrap_or("code128")).map_err(refuse)?;
            picture(state, value, &given, |text| {
                Ok((&Barcode::new(&text, symbology, None)?).into())
            })
        },
    );

    jinja.add_filter("_in_link", in_link);
    jinja.add_filter("_dw_attribute", |printed: &str, node: usize| {
        let text = &trace::plain(printed);
        check_characters(text).map_err(|error| refuse(error.message))?;
        Ok::<_, Error>(trace::write(&Event::Attribute { node, text }))
    });
}

fn format_number(
    value: &Value,
    picture: Option<&str>,
    options: MergeOptions,
) -> Result<Value, String> {
    let mut number = number::read(value, options)?;
    let Some(picture) = picture else {
        return Ok(number::to_value(&number));
    };
    let codes = String::from_iter(picture.split('\'').step_by(2));
    if !codes.contains(['0', '#']) {
        return Err(format!(
            "\"{picture:.40}\" is no picture such as \"#,##0.00\""
        ));
    }
    number.is_percent |= codes.contains('%');
    Ok(number.format(picture)?.into())
}

fn format_date(
    value: &Value,
    picture: Option<&str>,
    language: Option<&str>,
    options: MergeOptions,
) -> Result<Value, String> {
    let language = language.unwrap_or("en");
    let language = date::Language::named(language)
        .ok_or_else(|| format!("there are no names of months in \"{language:.20}\""))?;
    let date = date::read(&value.to_string(), options)?;
    Ok(Value::from(match picture.unwrap_or("yyyy-MM-dd") {
        codes if codes.contains('%') => date::strftime(date, codes, language)?,
        picture => date::format(date, picture, language),
    }))
}

fn add_days(value: &Value, days: &Value, options: MergeOptions) -> Result<Value, String> {
    let date = date::read(&value.to_string(), options)?.date();
    let days = jiff::Span::new().try_days(number::read(days, options)?.whole()?);
    let later = days.and_then(|days| date.checked_add(days));
    Ok(later
        .map_err(|_| "the date would be out of range")?
        .to_string()
        .into())
}

/// The filter `sum`. A blank adds nothing. A missing value is an error, since the total would be
/// too low.
fn sum(
    state: &mut State,
    items: Value,
    attribute: Option<Value>,
    start: Option<Value>,
    options: MergeOptions,
) -> Result<Value, Error> {
    if items.is_undefined() {
        state.format(items.clone())?;
    }
    let (mut whole, mut rest) = (0_i128, None::<f64>);
    let path = attribute
        .map(|attribute| attribute.to_string())
        .unwrap_or_default();
    let follow = |item: Value| {
        path.split_terminator('.')
            .try_fold(item, |item, step| match step.parse() {
                Ok(index) if item.kind() == ValueKind::Seq => item.get_item_by_index(index),
                _ => item.get_attr(step),
            })
    };
    for value in start
        .map(Ok)
        .into_iter()
        .chain(items.try_iter()?.map(follow))
    {
        let value = value?;
        state.consume_fuel(1)?;
        match value.kind() {
            ValueKind::Undefined if !options.blanks => return Err(missing(&path)),
            ValueKind::Bool => whole += i128::from(value.is_true()),
            _ if number::shown(&value).trim().is_empty() => {}
            _ => {
                let number = number::read(&value, options).map_err(refuse)?;
                match number.whole() {
                    Ok(own) if number.is_whole() => whole += i128::from(own),
                    _ => rest = Some(tidy(rest.unwrap_or(0.0) + number.to_f64())),
                }
            }
        }
    }
    Ok(rest.map_or(whole.into(), |rest| tidy(rest + whole as f64).into()))
}

/// The items as numbers, if they are texts that all read as such.
fn numbers(items: Value, options: MergeOptions) -> Result<Value, Error> {
    let is_numeral = |item: Value| item.as_str().is_some() && number::is_number(&item);
    if items.kind() == ValueKind::String || !items.try_iter()?.all(is_numeral) {
        return Ok(items);
    }
    let read = |item| {
        Ok(number::to_value(
            &number::read(&item, options).map_err(refuse)?,
        ))
    };
    items
        .try_iter()?
        .map(read)
        .collect::<Result<Vec<_>, Error>>()
        .map(Value::from)
}

fn encode(value: &Value, set: &'static AsciiSet) -> String {
    utf8_percent_encode(&trace::plain(&number::shown(value)), set).to_string()
}

/// The filter `urlencode`. As in Jinja, a text keeps its slashes, and an object becomes a query.
fn urlencode(state: &mut State, value: Value) -> Result<Value, Error> {
    if value.kind() != ValueKind::Map {
        return unless_blank(state, value, |value| Ok(encode(&value, IN_PATH).into()));
    }
    let pair = |key: Value| {
        Ok([
            encode(&key, IN_PART),
            encode(&value.get_item(&key)?, IN_PART),
        ]
        .join("="))
    };
    let pairs = value
        .try_iter()?
        .map(pair)
        .collect::<Result<Vec<_>, Error>>()?;
    Ok(pairs.join("&").into())
}

fn in_link(state: &mut State, value: Value, place: &str) -> Result<Value, Error> {
    unless_blank(state, value, |value| match place {
        "part" => Ok(encode(&value, IN_PART).into()),
        "recipient" => Ok(encode(&value, IN_RECIPIENT).into()),
        _ => {
            let address = number::shown(&value).trim().replace(' ', "%20");
            if is_safe_address(&address) && !address.starts_with("//") {
                return Ok(address.into());
            }
            Err(format!(
                "\"{address:.80}\" is no address with http, https, ftp, mailto or tel"
            ))
        }
    })
}

/// `make` gives the picture that a text stands for, with the size and description that it has by default.
fn picture(
    state: &mut State,
    value: Value,
    given: &Kwargs,
    make: impl FnOnce(String) -> Result<Image, String>,
) -> Result<Value, Error> {
    let length = |name| {
        let text = given
            .get::<Option<Value>>(name)?
            .map(|length| length.to_string());
        let wrong = || refuse(format!("{name} must be a length such as \"3cm\""));
        (text.map(|text| twips(&text).filter(|length| *length > 0).ok_or_else(wrong))).transpose()
    };
    let (width, height) = (length("width")?, length("height")?);
    let alt = given.get::<Option<&str>>("alt")?.map(trace::plain);
    given.assert_all_used()?;
    unless_blank(state, value, |value| {
        let own = make(number::shown(&value))?;
        // A square stays one, and bars keep the side that is not given.
        let is_square = own.width == own.height;
        let or_own = |side: Option<i64>, own| match width.or(height) {
            Some(_) if is_square => side,
            _ => side.or(own),
        };
        Ok(Value::from(trace::write(&Event::Image {
            source: &own.source,
            alt: alt.as_ref().unwrap_or(&own.alt),
            width: or_own(width, own.width),
            height: or_own(height, own.height),
        })))
    })
}
