//! A request's files and options, from a multipart form or from a bare body and the query.

use std::io::{Read, Seek};

use axum::extract::{FromRequest, Multipart, Query, Request};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;

use super::Problem;
use super::caller::Caller;
use super::spool::spool;
use crate::mcp::Input;
use crate::protocol::options::{Options, Values};
use crate::protocol::{Attachment, Code, EncodedImages, Format, Open, Password};

const MAX_FIELDS: usize = 256;
/// The longest path that Linux allows.
const MAX_PATH: u64 = 4096;

pub struct Form {
    query: Vec<(String, String)>,
    parts: Vec<(String, Input)>,
    /// This is set if the whole body was the file, which then needs no name.
    is_bare: bool,
}

impl Form {
    /// A body that is no form is the field `file`, and `name` in the query is its name.
    pub async fn read(request: Request, caller: &Caller) -> Result<Self, Problem> {
        let Query(query) = Query::try_from_uri(request.uri()).map_err(Problem::invalid)?;
        let mut form = Self {
            query,
            parts: Vec::new(),
            is_bare: false,
        };
        let mut room = caller.service.config.pool.max_input.as_u64();
        if !is_multipart(request.headers()) {
            let name = form.text("name")?.unwrap_or_default();
            let chunks = request.into_body().into_data_stream();
            let input = spool(name, chunks, &mut room, caller).await?;
            if input.file.metadata()?.len() > 0 {
                form.parts.push(("file".to_owned(), input));
            }
            form.is_bare = true;
            return Ok(form);
        }
        let multipart = Multipart::from_request(request, &()).await;
        let mut multipart = multipart.map_err(Problem::invalid)?;
        // The options must not keep a file of the full size out.
        let mut option_room = 16 << 10;
        while let Some(field) = multipart.next_field().await.map_err(Problem::of_body)? {
            if form.parts.len() == MAX_FIELDS {
                return Err(Problem::invalid(format!(
                    "a form may have {MAX_FIELDS} fields"
                )));
            }
            let key = field.name().unwrap_or_default().to_owned();
            let name = field.file_name().map(str::to_owned);
            let can_be_long =
                ["data", "factur_x", "facturxXml", "file", "template"].contains(&&*key);
            let room = if name.is_some() || can_be_long {
                &mut room
            } else {
                &mut option_room
            };
            let input = spool(name.unwrap_or_default(), field, room, caller).await?;
            form.parts.push((key, input));
        }
        Ok(form)
    }

    fn take(&mut self, key: &str) -> Vec<Input> {
        let taken = self.parts.extract_if(.., |(name, _)| name == key);
        taken.map(|(_, input)| input).collect()
    }

    /// A part with no file name is text, and most likely the name of the file that was meant.
    pub fn files(&mut self, key: &str) -> Result<Vec<Input>, Problem> {
        let files = self.take(key);
        if !self.is_bare && files.iter().any(|input| input.name.is_empty()) {
            let error = Code::InvalidRequest.error("it has no file name, so it is no file");
            return Err(error.with_hint(how_to_send(key)).in_field(key).into());
        }
        Ok(files)
    }

    pub fn file(&mut self, key: &str) -> Result<Input, Problem> {
        let missing = || Problem::invalid_field(key, how_to_send(key));
        self.optional_file(key)?.ok_or_else(missing)
    }

    pub fn optional_file(&mut self, key: &str) -> Result<Option<Input>, Problem> {
        at_most_one(key, self.files(key)?)
    }

    /// Takes a merge's data, which is a file or else JSON as text.
    pub fn data(&mut self) -> Result<Input, Problem> {
        for (_, input) in self.parts.iter_mut().filter(|(key, _)| key == "data") {
            let start = start_of(input)?;
            if input.name.is_empty() && matches!(start.trim_ascii(), [b'{' | b'[', ..]) {
                input.name = "data".into();
            }
        }
        self.file("data")
    }

    pub fn has_file(&self, key: &str) -> bool {
        (self.parts.iter()).any(|(name, input)| name == key && !input.name.is_empty())
    }

    /// Takes every file whose field is not one of `keys`.
    pub fn files_but(&mut self, keys: &[&str]) -> Vec<Input> {
        let is_taken =
            |(key, input): &mut (String, Input)| !input.name.is_empty() && !keys.contains(&&**key);
        self.parts
            .extract_if(.., is_taken)
            .map(|(_, input)| input)
            .collect()
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>, Problem> {
        Ok(self.given(key)?.filter(|text| !text.is_empty()))
    }

    fn given(&mut self, key: &str) -> Result<Option<String>, Problem> {
        let taken = self.query.extract_if(.., |(name, _)| name == key);
        let mut texts = Vec::from_iter(taken.map(|(_, text)| text));
        for input in self.take(key) {
            let text = std::io::read_to_string(&*input.file);
            texts.push(text.map_err(|error| Problem::invalid_field(key, error))?);
        }
        at_most_one(key, texts)
    }

    pub fn format(&mut self) -> Result<Option<Format>, Problem> {
        let format = self.text("format")?.map(|text| text.trim().parse());
        (format.transpose()).map_err(|error| Problem::invalid_field("format", error))
    }

    /// Makes a payload with those of its options that the form has.
    pub fn options<T: Options>(&mut self) -> Result<T, Problem> {
        let mut values = Values::new();
        for spec in T::specs() {
            let Some(text) = self.given(&spec.name)? else {
                continue;
            };
            // An empty password is refused later. Taken as none, it would leave the file open.
            if spec.is_secret() {
                values.insert(spec.name.clone(), spec.value_in_file(&text));
            } else if !text.is_empty() {
                values.insert(spec.name.clone(), spec.value_of(&text));
            }
        }
        Ok(T::from_values(values)?)
    }

    /// Takes the document in the field `key`, and the options that say how to read it.
    pub fn document(&mut self, key: &str) -> Result<(Input, Open), Problem> {
        let input = self.file(key)?;
        if input.name.is_empty() && could_be_path(&start_of(&input)?) {
            let error =
                Code::InvalidRequest.error("the body is one line of text, and has no `name`");
            return Err(error
                .with_hint("send a file, as `curl --data-binary @FILE` does")
                .into());
        }
        let open = Open {
            name: input.name.clone(),
            password: self.text("password")?.map(Password),
            ..self.options()?
        };
        Ok((input, open))
    }

    pub fn images(&mut self) -> Result<EncodedImages, Problem> {
        self.encoded_files("image")
    }

    pub fn attachments(&mut self, key: &str) -> Result<Vec<Attachment>, Problem> {
        let attach = |(name, base64)| Attachment {
            name,
            base64,
            ..Attachment::default()
        };
        Ok(self
            .encoded_files::<Vec<_>>(key)?
            .into_iter()
            .map(attach)
            .collect())
    }

    /// Takes the files in a field, each as its name and its base64.
    fn encoded_files<C: FromIterator<(String, String)>>(
        &mut self,
        key: &str,
    ) -> Result<C, Problem> {
        let encode = |input: Input| Ok((input.name.clone(), input.to_base64()?));
        self.files(key)?.into_iter().map(encode).collect()
    }

    /// A field that nothing took is a mistake: a misspelt `pages` must not give every page.
    pub fn finish(self) -> Result<(), Problem> {
        let (query, parts) = (self.query.into_iter(), self.parts.into_iter());
        match (query.map(|(key, _)| key).chain(parts.map(|(key, _)| key))).next() {
            Some(key) => Err(Problem::invalid(format!("unknown field `{key:.100}`"))),
            None => Ok(()),
        }
    }
}

pub fn is_multipart(headers: &HeaderMap) -> bool {
    has_media_type(headers, "multipart/form-data")
}

pub fn has_media_type(headers: &HeaderMap, wanted: &str) -> bool {
    let given = headers
        .get(CONTENT_TYPE)
        .and_then(|it| it.as_bytes().split(|&byte| byte == b';').next());
    given.is_some_and(|it| it.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
}

fn how_to_send(key: &str) -> String {
    format!("send a file, as `curl -F {key}=@FILE` does")
}

fn start_of(input: &Input) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    (&*input.file).take(MAX_PATH).read_to_end(&mut start)?;
    (&*input.file).rewind()?;
    Ok(start)
}

fn could_be_path(start: &[u8]) -> bool {
    (start.len() as u64) < MAX_PATH && !start.iter().any(u8::is_ascii_control)
}

fn at_most_one<T>(key: &str, mut values: Vec<T>) -> Result<Option<T>, Problem> {
    match values.len() {
        0 | 1 => Ok(values.pop()),
        _ => Err(Problem::invalid_field(key, "given more than once")),
    }
}
