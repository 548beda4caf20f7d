//! Opens a PDF as headings, paragraphs, lists and tables, by way of the Markdown that
//! `pdf-inspector` makes of it.

use std::panic::catch_unwind;
use std::sync::LazyLock;

use pdf_inspector::{
    MarkdownOptions, PdfError, PdfOptions, PdfProcessResult, PdfType, ScanStrategy,
};
use regex::Regex;

use crate::protocol::{Code, Error};
use docx::{Document, EditContext, Imported, Limits};

const LAYOUT: &str = "only the text and structure of the PDF were kept, and not its layout, fonts, \
    pictures, headers and footers; check the result against the PDF";
const SPARSE: &str = "the PDF has pictures and little text, and any text within the pictures was \
    not read; if it is a scan, run text recognition (OCR) on it first";
/// How many pages a warning names.
const MAX_NAMED: usize = 20;

static NUMBERED_ITEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\d{1,9})[.)](?: |$)").expect("the pattern is valid"));

pub fn import(bytes: &[u8], password: Option<&str>, limits: Limits) -> Result<Imported, Error> {
    let mut options = PdfOptions::new();
    // Every page is to be judged, and one line of text makes it no scan.
    options.detection.strategy = ScanStrategy::Full;
    options.detection.min_text_ops_per_page = 1;
    // It would take the end of a table's cell for part of an address.
    options.markdown.format_urls = false;
    options.password = password.map(str::to_owned);
    let style = options.markdown.clone();
    let read = || pdf_inspector::process_pdf_mem_with_options(bytes, options);
    let mut pdf = guarded(read, password.is_some())?;
    if pdf.pdf_type == PdfType::ImageBased {
        pdf.markdown = sparse_text(bytes, style);
    }
    let Some(markdown) = pdf.markdown.as_ref().filter(|text| !text.trim().is_empty()) else {
        let message = "the PDF is a scan, or has no text that can be read for another reason";
        return Err(
            (Code::Unsupported.error(message)).with_hint("run text recognition (OCR) on it first")
        );
    };
    let context = EditContext {
        limits,
        ..EditContext::default()
    };
    Ok(Imported {
        document: Document::from_reference(None, &tidy(markdown), &context)?,
        warnings: warnings(&pdf),
    })
}

/// The library takes a page with a picture and fewer than ten pieces of text for a scan, and does
/// not read it. A short letter under a logo is such a page.
fn sparse_text(bytes: &[u8], style: MarkdownOptions) -> Option<String> {
    let read = || {
        let items = pdf_inspector::extractor::extract_text_with_positions_mem(bytes)?;
        Ok(pdf_inspector::to_markdown_from_items(items, style))
    };
    let text = guarded(read, false).ok()?;
    (!text.contains(char::REPLACEMENT_CHARACTER)).then_some(text)
}

/// The library changes nothing that outlives its call, so its panic need not end the worker. Its
/// messages may quote the file, and so go no further.
fn guarded<T>(
    read: impl FnOnce() -> Result<T, PdfError> + std::panic::UnwindSafe,
    has_password: bool,
) -> Result<T, Error> {
    match catch_unwind(read) {
        Ok(Ok(pdf)) => Ok(pdf),
        Ok(Err(PdfError::Encrypted)) if has_password => {
            Err(Code::WrongPassword.error("the password does not open the PDF"))
        }
        Ok(Err(PdfError::Encrypted)) => {
            Err((Code::PasswordRequired.error("the PDF is encrypted"))
                .with_hint("give its password"))
        }
        Ok(Err(_)) | Err(_) => {
            Err(Code::InvalidDocument.error("the PDF is damaged, or cannot be read"))
        }
    }
}

fn warnings(pdf: &PdfProcessResult) -> Vec<String> {
    let mut warnings = vec![LAYOUT.to_owned()];
    let pages = &pdf.pages_needing_ocr;
    // The library also suspects every page of a text that is merely short, and then gives no reason.
    let is_only_short = pdf.pdf_type == PdfType::TextBased
        && pdf.ocr_reasons_by_page.is_empty()
        && pages.len() == pdf.page_count as usize;
    if pdf.pdf_type == PdfType::ImageBased {
        warnings.push(SPARSE.to_owned());
    } else if !pages.is_empty() && !is_only_short {
        let mut named = Vec::from_iter(pages.iter().take(MAX_NAMED).map(u32::to_string));
        if pages.len() > MAX_NAMED {
            named.push(format!("{} more", pages.len() - MAX_NAMED));
        }
        warnings.push(format!(
            "these pages are scans or have text that cannot be read, which may be missing: {}",
            named.join(", ")
        ));
    } else if pdf.has_encoding_issues {
        warnings.push("some characters of the PDF could not be read, and may be wrong".to_owned());
    }
    warnings
}

/// The library does not escape the text in its Markdown, nor keep its tables and lists regular.
fn tidy(markdown: &str) -> String {
    let is_legal = |it: char| !it.is_control() && it != '\u{FFFE}' && it != '\u{FFFF}';
    let legal = |line: &str| line.replace(|it| it != '\t' && !is_legal(it), "");
    let lines = without_repeats(markdown.lines().map(legal));
    let cells = |row: &String| {
        row.matches('|').count() - row.matches("\\|").count() + usize::from(!row.ends_with('|'))
    };
    // A rule on the first line would open front matter.
    let mut out = String::from("\n");
    let (mut is_code, mut next_number) = (false, None);
    for group in lines.chunk_by(|left, right| left.starts_with('|') && right.starts_with('|')) {
        let width = group.iter().map(cells).max().unwrap_or(0);
        for line in group {
            let is_fence = line.starts_with("```");
            is_code ^= is_fence;
            if is_code || is_fence {
                out.extend([line, "\n"]);
                continue;
            }
            let number = NUMBERED_ITEM
                .captures(line)
                .and_then(|item| item[1].parse::<u32>().ok());
            // Markdown would count on from the first number, and a clause must keep its own.
            if number.is_some() && number != next_number {
                out.push_str("\n<!-- -->\n\n");
            }
            next_number = number.map(|number| number + 1).or(next_number);
            out.push_str(&escaped(line));
            let cell = if line.starts_with("|---") {
                "---|"
            } else {
                "|"
            };
            out.extend([&cell.repeat(width - cells(line)), "\n"]);
        }
    }
    out
}

/// The library at times gives a line twice: as itself, and as the header of the table below it.
fn without_repeats(lines: impl Iterator<Item = String>) -> Vec<String> {
    let letters = |line: &str| line.replace(|it: char| !it.is_alphanumeric(), "");
    let mut kept: Vec<String> = Vec::new();
    for line in lines {
        match &mut kept[..] {
            [.., before, gap, header, rule]
                if gap.is_empty()
                    && rule.starts_with("|---")
                    && line.starts_with('|')
                    && !before.starts_with('|')
                    && !header.trim_matches('|').contains('|')
                    && letters(header) == letters(before) =>
            {
                *header = line;
            }
            _ => kept.push(line),
        }
    }
    kept
}

/// Escapes the marks that the library never writes, and that Markdown would act on.
fn escaped(line: &str) -> String {
    let mut out = String::new();
    for (at, character) in line.char_indices() {
        let rest = &line[at + character.len_utf8()..];
        let is_text = match character {
            '_' | '~' | '`' | '&' | '{' => true,
            '\\' => !rest.starts_with('|'),
            '<' => rest.starts_with(['!', '?']),
            '!' => rest.starts_with('['),
            '[' => !rest.contains("]("),
            '>' => at == 0,
            _ => false,
        };
        out.extend(is_text.then_some('\\'));
        out.push(character);
    }
    out
}

#[cfg(test)]
mod tests {
    use docx::{ReadFormat, View};

    use super::*;

    #[test]
    fn a_panic_of_the_library_is_an_error_that_does_not_quote_the_file() {
        let error = guarded::<()>(|| panic!("secret"), false).unwrap_err();
        assert_eq!(error.code, Code::InvalidDocument);
        assert!(!error.message.contains("secret"));
    }

    #[test]
    fn text_and_numbers_arrive_as_the_pdf_has_them() {
        let text = |markdown: &str| {
            let document = Document::from_markdown(&tidy(markdown), Limits::default());
            document
                .unwrap()
                .read(ReadFormat::Text, View::Final)
                .unwrap()
        };
        for line in [
            "_a_ ~b~ `c` &amp; C:\\*.txt",
            "______",
            "[TOC]",
            "[1]: https://example.com",
            "<!-- kept -->",
            "> 5 days",
            "Figure {#}",
            "1. a\n2. b\n7. c\n8. d\n1. e",
        ] {
            assert_eq!(text(line), format!("{line}\n"));
        }
        assert_eq!(text("a\u{1}b **c**"), "ab c\n");
        for table in ["|a|\n|---|\n|b|c|", "|a|\n|---|\n|b|c"] {
            assert_eq!(text(table), "a\t\nb\tc\n");
        }
    }
}
