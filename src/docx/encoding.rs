//! From bytes to text, for every file of text that a user gives: documents, data and operations.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

const HINT: &str = "save it as UTF-8, or name its encoding with --encoding, such as windows-1252";
/// The bytes of text that are decoded at a time.
const PIECE: usize = 64 << 10;

/// An encoding of text, by any of its names in the WHATWG Encoding Standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl TryFrom<String> for Encoding {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        known.map(Self).ok_or_else(|| {
            format!(
                "\"{name:.40}\" is no encoding such as utf-8, windows-1252, utf-16le or shift_jis"
            )
        })
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name().to_owned()
    }
}

impl Encoding {
    /// Gives the text of `file` as UTF-8. A byte order mark overrides this encoding, and is left out.
    pub fn reader<R: BufRead>(self, file: R) -> Decoding<R> {
        Decoding {
            file,
            decoder: self.0.new_decoder(),
            text: String::with_capacity(PIECE),
            given: 0,
            lines: 0,
            last: None,
        }
    }

    /// Gives the text of a whole file, by the rules of [`Self::reader`].
    pub fn decode(self, bytes: &[u8]) -> Result<String, Error> {
        let mut reader = self.reader(bytes);
        io::read_to_string(&mut reader).map_err(|_| reader.refusal())
    }
}

/// A reader that decodes a file. It gives all the text before any bytes that are not of its
/// encoding, and then an error.
pub struct Decoding<R> {
    file: R,
    decoder: Decoder,
    text: String,
    /// The bytes of `text` that have been read.
    given: usize,
    /// The lines that have ended so far.
    lines: usize,
    /// Why the decoder has stopped for good.
    last: Option<DecoderResult>,
}

impl<R> Decoding<R> {
    fn refusal(&self) -> Error {
        let (line, name) = (self.lines + 1, self.decoder.encoding().name());
        Error::invalid_document(format!("line {line} is not valid {name}")).with_hint(HINT)
    }
}

impl<R: BufRead> BufRead for Decoding<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.given == self.text.len() {
            match self.last {
                Some(DecoderResult::InputEmpty) => break,
                Some(_) => return Err(io::Error::new(io::ErrorKind::InvalidData, self.refusal())),
                None => {}
            }
            self.text.clear();
            self.given = 0;
            let bytes = self.file.fill_buf()?;
            let is_end = bytes.is_empty();
            let (result, read) =
                (self.decoder).decode_to_string_without_replacement(bytes, &mut self.text, is_end);
            self.file.consume(read);
            self.lines += memchr::memchr_iter(b'\n', self.text.as_bytes()).count();
            if is_end || matches!(result, DecoderResult::Malformed(..)) {
                self.last = Some(result);
            }
        }
        Ok(&self.text.as_bytes()[self.given..])
    }

    fn consume(&mut self, amount: usize) {
        self.given += amount;
    }
}

impl<R: BufRead> Read for Decoding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
