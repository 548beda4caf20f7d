//! A web archive (RFC 2557): a page and its pictures as one MIME message. Word saves it as a
//! "Single File Web Page", and wikis export it under the ending `.doc`.

use std::borrow::Cow;

use mailparse::{MailHeaderMap, ParsedMail};

use super::{Imported, html};
use crate::limits::MAX_HTML_BYTES;
use crate::xml::normalize_line_ends;
use crate::{EditContext, Error, Limits};

/// Whether the start of a file, in lower case, is the header of such a message.
pub fn is_archive(head: &str) -> bool {
    let head = normalize_line_ends(head);
    let header = Vec::from_iter(head.lines().take_while(|line| !line.is_empty()));
    let has = |name: &str| header.iter().any(|line| line.starts_with(name));
    let is_field = |line: &&str| line.starts_with([' ', '\t']) || line.contains(':');
    has("mime-version:") && has("content-type:") && header.iter().all(is_field)
}

pub fn import(bytes: &[u8], limits: Limits) -> Result<Imported, Error> {
    if bytes.len() > MAX_HTML_BYTES {
        return Err(Error::too_large(format!(
            "the web archive is longer than {MAX_HTML_BYTES} bytes"
        )));
    }
    let damaged = |cause| Error::invalid_document(format!("the web archive is damaged ({cause})"));
    let message = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    let mut message = Cow::Borrowed(message);
    if !message.contains(&b'\n') {
        let returns = message.to_mut().iter_mut().filter(|byte| **byte == b'\r');
        returns.for_each(|byte| *byte = b'\n');
    }
    let archive = mailparse::parse_mail(message.trim_ascii_start()).map_err(damaged)?;
    let is_page = |part: &&ParsedMail| part.ctype.mimetype == "text/html";
    let page = (archive.parts().find(is_page))
        .ok_or_else(|| Error::invalid_document("the web archive holds no HTML page"))?;

    let mut files = Vec::new();
    for part in archive
        .parts()
        .filter(|part| !part.ctype.mimetype.starts_with("text/"))
    {
        let header = |name| part.headers.get_first_value(name);
        let id = header("Content-ID").map(|id| format!("cid:{}", id.trim_matches(['<', '>'])));
        for address in id.into_iter().chain(header("Content-Location")) {
            files.push((address, part.get_body_raw().map_err(damaged)?));
        }
    }
    // Word says `us-ascii` here whatever the page holds, and the truth in the page.
    let charset = page
        .ctype
        .params
        .get("charset")
        .filter(|name| !name.eq_ignore_ascii_case("us-ascii"));
    let text = html::decode(
        &page.get_body_raw().map_err(damaged)?,
        charset.map(String::as_bytes),
    )?;
    let context = EditContext {
        limits,
        ..EditContext::default()
    };
    html::html_document(&text, files, None, &context)
}
