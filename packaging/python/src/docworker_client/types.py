# Written by generate.py. Do not edit.

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class AcceptOp(TypedDict):
    """
    Tracked changes: all, unless narrowed.
    """

    op: Literal["accept"]
    ids: NotRequired[list[int] | None]
    author: NotRequired[str | None]


Actions: TypeAlias = str
"""
Some of `print`, `copy`, `edit` and `annotate`, with commas between them.
"""


Align: TypeAlias = Literal["left", "center", "right", "justify"]


Allowed: TypeAlias = Literal[
    "nothing", "comments", "tracked_changes", "forms", "everything"
]


class AppendOp(TypedDict):
    """
    Adds to the end of the body.
    """

    op: Literal["append"]
    markdown: str


Archive: TypeAlias = Literal["1b", "2b", "3b"]
"""
A part of PDF/A (ISO 19005), at level B.
"""


class Attachment(TypedDict):
    """
    A file that travels inside a PDF.
    """

    name: str
    """
    A file name, without a folder.
    """
    base64: str
    media_type: NotRequired[str | None]
    """
    Such as `text/csv`. By default it follows from the name's ending.
    """
    description: NotRequired[str | None]


BlockId: TypeAlias = str


class CloseRequest(TypedDict):
    """
    Ends a session and deletes its document.
    """


Color: TypeAlias = str
"""
`#RRGGBB`, a basic name such as `red`, or `none`.
"""


Content: TypeAlias = str | list[Any]


class CreateRequest(TypedDict):
    """
    Starts a session with a new document.
    """

    markdown: NotRequired[str]
    name: NotRequired[str]
    """
    A label for `list`.
    """
    images: NotRequired[dict[str, str]]


DateOrder: TypeAlias = Literal["dmy", "mdy"]


DecimalMark: TypeAlias = Literal["point", "comma"]


DifferenceKind: TypeAlias = Literal[
    "insert", "delete", "replace", "move_from", "move_to", "format"
]


class Error(TypedDict):
    """
    The message may quote the document, so it is for the request's sender and never for a log.
    """

    code: str
    message: str
    """
    The whole sentence: where, what was wrong, and the hint.
    """
    retryable: bool
    path: NotRequired[str | None]
    """
    The field of the payload or the envelope that is at fault, such as `ops[2].find`.
    """
    hint: NotRequired[str | None]
    """
    What to do about it.
    """
    id: NotRequired[str]
    """
    Names this failure in the service's log.
    """
    others: NotRequired[list[Error]]
    """
    The other operations of a batch that are wrong.
    """


class Failure(TypedDict):
    """
    Only `records_failed` has more than `error`.
    """

    error: Error
    failures: NotRequired[list[str]]
    warnings: NotRequired[list[str]]
    url: NotRequired[str]
    """
    The file with the other records.
    """


FieldKind: TypeAlias = Literal[
    "boolean", "text", "number", "date", "markdown", "image", "list"
]
"""
Of a field's uses, the later kind here is the one listed.
"""


FieldType: TypeAlias = Literal[
    "merge", "region", "row", "text", "checkbox", "list", "date"
]


FileFormat: TypeAlias = Literal[
    "docx",
    "docm",
    "dotx",
    "dotm",
    "pdf",
    "markdown",
    "html",
    "text",
    "odt",
    "rtf",
    "pdfa",
    "png",
    "png_zip",
]


class FindRequest(TypedDict):
    """
    What to search for, within paragraphs.
    """

    text: str
    regex: NotRequired[bool]
    """
    Take `text` as a regular expression.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    context: NotRequired[int | None]
    """
    The characters to show on each side of a match; 30 by default.
    """
    pages: NotRequired[bool]
    """
    Give each match's `page`.
    """


Health: TypeAlias = Literal["healthy", "degraded", "unavailable"]


class HistoryRequest(TypedDict):
    """
    Lists the latest revisions.
    """


class InspectRequest(TypedDict):
    """
    Lists the fields and mistakes of a template, given as for `Open`.
    """

    name: NotRequired[str]
    """
    A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    """
    password: NotRequired[str | None]
    """
    For an encrypted file. What is made from it is not encrypted.
    """


class JoinPdfsRequest(TypedDict):
    """
    Makes one PDF of several, with no session.
    """

    title: NotRequired[str | None]
    """
    The PDF's title. By default the document's.
    """
    author: NotRequired[str | None]
    """
    The PDF's author.
    """
    subject: NotRequired[str | None]
    """
    The PDF's subject.
    """
    keywords: NotRequired[str | None]
    """
    The PDF's keywords.
    """
    open_password: NotRequired[str | None]
    """
    The password that opens the PDF.
    """
    owner_password: NotRequired[str | None]
    """
    The password that lifts `deny`.
    """
    deny: NotRequired[Actions | None]
    """
    What readers of the PDF may not do: some of `print,copy,edit,annotate`.
    """


Keep: TypeAlias = Literal["content", "look", "pages"]


Length: TypeAlias = str
"""
Such as `11pt`, `2cm`, `5mm`, `1in` or `40px`. A bare number is points.
"""


LineSpacing: TypeAlias = str
"""
A multiple such as `1.5`, or a length.
"""


List: TypeAlias = Literal["bullet", "number", "legal", "none"]


class MergeOp(TypedDict):
    """
    Fills the document as a template. That is its merge fields, Jinja tags and content controls.
    """

    op: Literal["merge"]
    data: NotRequired[dict[str, Any]]
    blanks: NotRequired[bool]
    """
    A missing value is blank, not an error.
    """
    date_order: NotRequired[DateOrder | None]
    decimal: NotRequired[DecimalMark | None]


class Mistake(TypedDict):
    message: str
    near: str
    """
    The text around it.
    """


MutationId: TypeAlias = str
"""
The client's name for one mutation. Sending it again never applies the mutation again.
"""


class OpResult(TypedDict):
    """
    What one `Op` did. It is stored with the commit, so it holds no document text.
    """

    count: NotRequired[int]
    """
    How many matches, blocks, cells, sections or tracked changes it acted on.
    """
    blocks: NotRequired[list[BlockId]]
    """
    The paragraphs and tables that it made. Of an inserted document, the first and the last.
    """
    comments: NotRequired[list[int]]
    """
    The comments that it made.
    """
    changes: NotRequired[list[int]]
    """
    The tracked changes that it made.
    """
    warnings: NotRequired[list[str]]


class Open(TypedDict):
    """
    Starts a session with a file, given as `base64` or as an attached descriptor.
    """

    name: NotRequired[str]
    """
    A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    """
    base64: NotRequired[str | None]
    password: NotRequired[str | None]
    """
    For an encrypted file. What is made from it is not encrypted.
    """
    encoding: NotRequired[str | None]
    """
    Of text that is not UTF-8, such as `windows-1252`.
    """
    images: NotRequired[dict[str, str]]
    """
    Pictures as base64, by their names in the text.
    """


class OpenRequest(TypedDict):
    """
    Starts a session with a file, given as `base64` or as an attached descriptor.
    """

    name: NotRequired[str]
    """
    A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    """
    password: NotRequired[str | None]
    """
    For an encrypted file. What is made from it is not encrypted.
    """
    encoding: NotRequired[str | None]
    """
    Of text that is not UTF-8, such as `windows-1252`.
    """
    images: NotRequired[dict[str, str]]
    """
    Pictures as base64, by their names in the text.
    """


Orientation: TypeAlias = Literal["portrait", "landscape"]


OutdatedFields: TypeAlias = Literal["update", "keep"]
"""
What an edit does about the fields that it outdates.
"""


Pages: TypeAlias = str
"""
Pages count from 1 in the file, whatever numbers are printed on them.
"""


Paper: TypeAlias = str
"""
`A3`, `A4`, `A5`, `Letter`, `Legal`, or such as `15cm x 20cm`.
"""


class PdfFile(TypedDict):
    name: NotRequired[str]
    """
    What an error calls it.
    """
    base64: str


Position: TypeAlias = Literal["before", "after", "start", "end"]


class PropertiesOp(TypedDict):
    op: Literal["properties"]
    title: NotRequired[str | None]
    subject: NotRequired[str | None]
    author: NotRequired[str | None]
    keywords: NotRequired[str | None]
    description: NotRequired[str | None]
    category: NotRequired[str | None]


class ProtectOp(TypedDict):
    """
    Restricts editing. To allow `everything` lifts the restriction.
    """

    op: Literal["protect"]
    allow: NotRequired[Allowed | None]


ReadFormat: TypeAlias = Literal[
    "markdown",
    "text",
    "styles",
    "tables",
    "images",
    "comments",
    "fields",
    "bookmarks",
    "properties",
    "outline",
    "blocks",
    "sections",
    "footnotes",
    "changes",
    "controls",
    "scrub",
    "template",
]


class Receipt(TypedDict):
    upload: str
    bytes: int
    expires: str


class RecordFailure(TypedDict):
    """
    A record that a merge left out.
    """

    index: int
    """
    In `data`, from 0.
    """
    error: Error


RedactOp = TypedDict(
    "RedactOp",
    {
        "op": Literal["redact"],
        "find": NotRequired[str],
        "with": NotRequired[str | None],
        "whole_words": NotRequired[bool],
    },
)


class RejectOp(TypedDict):
    """
    Tracked changes: all, unless narrowed.
    """

    op: Literal["reject"]
    ids: NotRequired[list[int] | None]
    author: NotRequired[str | None]


Renderer: TypeAlias = Literal["builtin", "libreoffice", "auto"]
"""
What draws pages.
"""


Revision: TypeAlias = int


Script: TypeAlias = Literal["super", "sub", "none"]


SectionBreak: TypeAlias = Literal["next_page", "continuous"]


SessionId: TypeAlias = str


Shown: TypeAlias = Literal["number", "text", "page"]


Side: TypeAlias = Literal["top", "bottom", "left", "right", "inside", "all"]


Story: TypeAlias = Literal[
    "body", "text_box", "header", "footer", "footnote", "endnote"
]
"""
Word's term for a flow of text.
"""


StyleKind: TypeAlias = Literal["paragraph", "character", "table"]


TableAction: TypeAlias = Literal["insert_before", "insert_after", "delete", "merge"]


class TemplateField(TypedDict):
    name: str
    """
    Such as `customer.name`, or `lines[].price` for each item of a list.
    """
    kind: FieldKind
    choices: NotRequired[list[str]]


class TocOp(TypedDict):
    """
    Inserts a table of contents, or with no place refreshes them.
    """

    op: Literal["toc"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    position: NotRequired[Position | None]
    levels: NotRequired[int | None]
    captions: NotRequired[str | None]
    """
    Such as `Figure`: list those captions, and not the headings.
    """


class Totals(TypedDict):
    health: Health
    workers: int
    running: int
    worker_memory_bytes: int


Trace: TypeAlias = Literal[
    "comments", "changes", "hidden_text", "properties", "variables", "unused"
]


class Track(TypedDict):
    author: str


class UpdateFieldsOp(TypedDict):
    """
    Recomputes references, contents and dates.
    """

    op: Literal["update_fields"]


class Version(TypedDict):
    """
    A file, given as `base64`, or else the document of the request's session.
    """

    revision: NotRequired[Revision | None]
    """
    An earlier revision of the session.
    """
    name: NotRequired[str]
    """
    A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    """
    base64: NotRequired[str | None]
    password: NotRequired[str | None]
    """
    For an encrypted file. What is made from it is not encrypted.
    """
    encoding: NotRequired[str | None]
    """
    Of text that is not UTF-8, such as `windows-1252`.
    """
    images: NotRequired[dict[str, str]]
    """
    Pictures as base64, by their names in the text.
    """


View: TypeAlias = Literal["final", "original", "markup"]
"""
Which side of the tracked changes to show.
"""


class WatermarkOp(TypedDict):
    op: Literal["watermark"]
    text: NotRequired[str | None]
    """
    Such as `DRAFT`, for every page. Empty removes the watermark.
    """


class CloseReply(TypedDict):
    session: SessionId
    revision: Revision


class CommentOp(TypedDict):
    """
    Adds one, or with `id` answers, resolves or deletes it. With `all` and `delete`, deletes every comment, or those of `author`.
    """

    op: Literal["comment"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    text: NotRequired[str | None]
    author: NotRequired[str | None]
    id: NotRequired[int | None]
    resolved: NotRequired[bool | None]
    delete: NotRequired[bool]


class ConvertRequest(TypedDict):
    """
    `Open` and `Export` in one step, with no session.
    """

    format: FileFormat
    reference: NotRequired[str | None]
    """
    For Markdown and HTML: a Word file, as base64, whose styles, page set-up, headers and footers to use.
    """
    name: NotRequired[str]
    """
    A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    """
    password: NotRequired[str | None]
    """
    For an encrypted file. What is made from it is not encrypted.
    """
    encoding: NotRequired[str | None]
    """
    Of text that is not UTF-8, such as `windows-1252`.
    """
    images: NotRequired[dict[str, str]]
    """
    Pictures as base64, by their names in the text.
    """
    markup: NotRequired[bool | None]
    """
    Show tracked changes and comments, as Word, ODT and RTF files do by default.
    """
    changes: NotRequired[bool | None]
    """
    Show tracked changes, whatever `markup` says.
    """
    comments: NotRequired[bool | None]
    """
    Show comments, whatever `markup` says.
    """
    pages: NotRequired[Pages | None]
    """
    The pages of a PDF or PNG, such as `2` or `1-3,7,10-`. By default all, or the first for one PNG.
    """
    dpi: NotRequired[int | None]
    """
    The resolution of a PNG: from 10 to 600, by default 120.
    """
    refresh_contents: NotRequired[bool]
    """
    Rebuild its tables of contents first.
    """
    renderer: NotRequired[Renderer | None]
    """
    For PDF and PNG. By default the service's setting.
    """
    watermark: NotRequired[str | None]
    """
    A line of text across each page of a PDF or PNG.
    """
    language: NotRequired[str | None]
    """
    The language of the PDF, such as `en-GB`. By default the document's.
    """
    pdfa: NotRequired[Archive | None]
    """
    Make it this part of PDF/A, for archives.
    """
    pdfua: NotRequired[bool]
    """
    Make it PDF/UA-1. That needs a title, a language, and alternative text for each picture.
    """
    attachments: NotRequired[list[Attachment]]
    """
    Files to embed in the PDF.
    """
    factur_x: NotRequired[str | None]
    """
    The XML of a Factur-X or ZUGFeRD invoice, to embed in a PDF/A-3b.
    """
    title: NotRequired[str | None]
    """
    The PDF's title. By default the document's.
    """
    author: NotRequired[str | None]
    """
    The PDF's author.
    """
    subject: NotRequired[str | None]
    """
    The PDF's subject.
    """
    keywords: NotRequired[str | None]
    """
    The PDF's keywords.
    """
    open_password: NotRequired[str | None]
    """
    The password that opens the PDF.
    """
    owner_password: NotRequired[str | None]
    """
    The password that lifts `deny`.
    """
    deny: NotRequired[Actions | None]
    """
    What readers of the PDF may not do: some of `print,copy,edit,annotate`.
    """


class CreateReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    What the file had and the document lacks.
    """
    session: SessionId
    revision: Revision


class DeleteOp(TypedDict):
    """
    Deletes found text, or whole blocks.
    """

    op: Literal["delete"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """


class Difference(TypedDict):
    type: DifferenceKind
    of: str
    """
    `text`, `link`, `field`, `control`, `paragraph`, `row`, `cell`, `table`, `section` or `style`.
    """
    story: NotRequired[Story | None]
    block: NotRequired[BlockId | None]
    """
    In the new version: the paragraph or table, or the one before a deleted one.
    """
    heading: NotRequired[str]
    """
    The heading that it is under.
    """
    old: NotRequired[str]
    new: NotRequired[str]
    """
    For a change of formatting, how the text begins.
    """
    before: NotRequired[str]
    """
    The text on either side in the new version's paragraph.
    """
    after: NotRequired[str]
    properties: NotRequired[list[str]]
    """
    Word's names for the properties that have changed.
    """


class EditReply(TypedDict):
    ops: list[OpResult]
    """
    What each operation changed, in order.
    """
    dry_run: NotRequired[bool]
    session: SessionId
    revision: Revision


class Export(TypedDict):
    """
    Writes a session's document as a file.
    """

    format: FileFormat
    markup: NotRequired[bool | None]
    """
    Show tracked changes and comments, as Word, ODT and RTF files do by default.
    """
    changes: NotRequired[bool | None]
    """
    Show tracked changes, whatever `markup` says.
    """
    comments: NotRequired[bool | None]
    """
    Show comments, whatever `markup` says.
    """
    pages: NotRequired[Pages | None]
    """
    The pages of a PDF or PNG, such as `2` or `1-3,7,10-`. By default all, or the first for one PNG.
    """
    dpi: NotRequired[int | None]
    """
    The resolution of a PNG: from 10 to 600, by default 120.
    """
    refresh_contents: NotRequired[bool]
    """
    Rebuild its tables of contents first.
    """
    renderer: NotRequired[Renderer | None]
    """
    For PDF and PNG. By default the service's setting.
    """
    watermark: NotRequired[str | None]
    """
    A line of text across each page of a PDF or PNG.
    """
    language: NotRequired[str | None]
    """
    The language of the PDF, such as `en-GB`. By default the document's.
    """
    pdfa: NotRequired[Archive | None]
    """
    Make it this part of PDF/A, for archives.
    """
    pdfua: NotRequired[bool]
    """
    Make it PDF/UA-1. That needs a title, a language, and alternative text for each picture.
    """
    attachments: NotRequired[list[Attachment]]
    """
    Files to embed in the PDF.
    """
    factur_x: NotRequired[str | None]
    """
    The XML of a Factur-X or ZUGFeRD invoice, to embed in a PDF/A-3b.
    """
    title: NotRequired[str | None]
    """
    The PDF's title. By default the document's.
    """
    author: NotRequired[str | None]
    """
    The PDF's author.
    """
    subject: NotRequired[str | None]
    """
    The PDF's subject.
    """
    keywords: NotRequired[str | None]
    """
    The PDF's keywords.
    """
    open_password: NotRequired[str | None]
    """
    The password that opens the PDF.
    """
    owner_password: NotRequired[str | None]
    """
    The password that lifts `deny`.
    """
    deny: NotRequired[Actions | None]
    """
    What readers of the PDF may not do: some of `print,copy,edit,annotate`.
    """
    inline: NotRequired[bool]
    """
    Return the file as `base64`.
    """
    keep: NotRequired[bool | None]
    """
    Whether the file can be fetched later. By default it can, unless `inline` is set.
    """


class ExportReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]
    session: SessionId
    revision: Revision


class ExportRequest(TypedDict):
    """
    Writes a session's document as a file.
    """

    format: FileFormat
    markup: NotRequired[bool | None]
    """
    Show tracked changes and comments, as Word, ODT and RTF files do by default.
    """
    changes: NotRequired[bool | None]
    """
    Show tracked changes, whatever `markup` says.
    """
    comments: NotRequired[bool | None]
    """
    Show comments, whatever `markup` says.
    """
    pages: NotRequired[Pages | None]
    """
    The pages of a PDF or PNG, such as `2` or `1-3,7,10-`. By default all, or the first for one PNG.
    """
    dpi: NotRequired[int | None]
    """
    The resolution of a PNG: from 10 to 600, by default 120.
    """
    refresh_contents: NotRequired[bool]
    """
    Rebuild its tables of contents first.
    """
    renderer: NotRequired[Renderer | None]
    """
    For PDF and PNG. By default the service's setting.
    """
    watermark: NotRequired[str | None]
    """
    A line of text across each page of a PDF or PNG.
    """
    language: NotRequired[str | None]
    """
    The language of the PDF, such as `en-GB`. By default the document's.
    """
    pdfa: NotRequired[Archive | None]
    """
    Make it this part of PDF/A, for archives.
    """
    pdfua: NotRequired[bool]
    """
    Make it PDF/UA-1. That needs a title, a language, and alternative text for each picture.
    """
    attachments: NotRequired[list[Attachment]]
    """
    Files to embed in the PDF.
    """
    factur_x: NotRequired[str | None]
    """
    The XML of a Factur-X or ZUGFeRD invoice, to embed in a PDF/A-3b.
    """
    title: NotRequired[str | None]
    """
    The PDF's title. By default the document's.
    """
    author: NotRequired[str | None]
    """
    The PDF's author.
    """
    subject: NotRequired[str | None]
    """
    The PDF's subject.
    """
    keywords: NotRequired[str | None]
    """
    The PDF's keywords.
    """
    open_password: NotRequired[str | None]
    """
    The password that opens the PDF.
    """
    owner_password: NotRequired[str | None]
    """
    The password that lifts `deny`.
    """
    deny: NotRequired[Actions | None]
    """
    What readers of the PDF may not do: some of `print,copy,edit,annotate`.
    """


class FieldOp(TypedDict):
    """
    Adds a template's field. It goes in place of found text, or at `position`.
    """

    op: Literal["field"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    name: NotRequired[str]
    kind: NotRequired[FieldType | None]
    """
    A MERGEFIELD (the default), the blocks or the table row to repeat, or a content control.
    """
    position: NotRequired[Position | None]
    switches: NotRequired[str | None]
    """
    Such as `\\# 0.00`.
    """
    choices: NotRequired[list[str]]


class Format(TypedDict):
    style: NotRequired[str | None]
    bold: NotRequired[bool | None]
    italic: NotRequired[bool | None]
    underline: NotRequired[bool | None]
    strike: NotRequired[bool | None]
    caps: NotRequired[bool | None]
    script: NotRequired[Script | None]
    font: NotRequired[str | None]
    size: NotRequired[Length | None]
    color: NotRequired[Color | None]
    highlight: NotRequired[Color | None]
    align: NotRequired[Align | None]
    space_before: NotRequired[Length | None]
    space_after: NotRequired[Length | None]
    line_spacing: NotRequired[LineSpacing | None]
    indent: NotRequired[Length | None]
    first_line: NotRequired[Length | None]
    """
    Negative hangs.
    """
    keep_with_next: NotRequired[bool | None]
    page_break_before: NotRequired[bool | None]
    list: NotRequired[List | None]
    """
    `legal` numbers clauses as 1., 1.1, (a), (i), each at the level that it has.
    """
    level: NotRequired[int | None]
    """
    In a list, from 1.
    """
    shading: NotRequired[Color | None]
    borders: NotRequired[list[Side] | None]
    """
    The sides that have a line. The others get none.
    """
    border_color: NotRequired[Color | None]
    border_width: NotRequired[Length | None]
    width: NotRequired[Length | None]
    """
    Of pictures, as are the next two.
    """
    height: NotRequired[Length | None]
    alt: NotRequired[str | None]


class FormatOp(TypedDict):
    """
    Blocks, or text. `block`, `section` and `story` each name blocks; with `find` they narrow it.
    """

    op: Literal["format"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    format: NotRequired[Format]
    link: NotRequired[str | None]
    """
    A URL or `#bookmark`. Empty removes links.
    """
    bookmark: NotRequired[str | None]
    """
    The name of a bookmark to put here.
    """


class InsertOp(TypedDict):
    """
    Blocks, or text. `block`, `section` and `story` each name blocks; with `find` they narrow it.
    """

    op: Literal["insert"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    position: NotRequired[Position | None]
    """
    `before` and `after` (the default) add blocks. `start` and `end` add within the line.
    """
    markdown: NotRequired[str | None]
    text: NotRequired[str | None]
    format: NotRequired[Format]
    document: NotRequired[str | None]
    """
    A file to insert, with its styles, lists, pictures and notes.
    """
    range: NotRequired[str | None]
    """
    Of that document: a heading, or blocks as `b3:b9`.
    """
    keep: NotRequired[Keep | None]
    """
    Of that document: `content` (the default) takes our styles, `look` keeps its own, and `pages` also its sections, headers and numbers, as for joining documents.
    """


class InspectReply(TypedDict):
    """
    What a template needs, and what is wrong with it.
    """

    fields: list[TemplateField]
    mistakes: list[Mistake]


class JoinPdfsReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]


class JoinReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]


class JoinRequest(TypedDict):
    """
    Joins files, each with its own look, numbers, sections and headers. There is no session.
    """

    export: NotRequired[Export]


class ListRequest(TypedDict):
    """
    Lists the caller's open sessions, by default in the order of their ids.
    """

    after: NotRequired[SessionId | None]
    """
    The `next` of the previous page.
    """
    recent: NotRequired[bool]
    """
    Last changed first.
    """


class Listed(TypedDict):
    session: SessionId
    owner: int
    """
    A uid.
    """
    tenant: NotRequired[str | None]
    name: str
    revision: Revision | None
    """
    Absent, like `modified`, when the session cannot be read; `error` then says why.
    """
    modified: str | None
    bytes: int
    """
    On disk.
    """
    error: NotRequired[Error | None]


class Match(TypedDict):
    block: BlockId | None
    text: NotRequired[str | None]
    """
    What a regular expression matched.
    """
    story: Story
    page: NotRequired[int | None]
    """
    Where it begins, from 1, if that was asked for. In a header or footer, the first such page.
    """
    context: str
    """
    The match with some of its paragraph on either side.
    """


class MergeReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]


class MergeRequest(TypedDict):
    """
    Fills a template, given as for `Open`, with no session.
    """

    data: NotRequired[dict[str, Any] | list[dict[str, Any]]]
    """
    One record as an object, or an array of them for one combined file.
    """
    blanks: NotRequired[bool]
    """
    A missing value is blank, not an error.
    """
    date_order: NotRequired[DateOrder | None]
    """
    How to read 01/02/2027.
    """
    decimal: NotRequired[DecimalMark | None]
    """
    The decimal mark in 1.234 or 1,234.
    """
    markup: NotRequired[bool]
    """
    Keep tracked changes and comments.
    """
    split: NotRequired[bool]
    """
    Return a ZIP file with a file for each record, named by its index.
    """
    format: NotRequired[FileFormat]
    attach_each: NotRequired[str | None]
    """
    A file to embed in each record's PDF, such as `hours/{{ id }}.csv`.
    """
    name: NotRequired[str]
    """
    A label for `list`, never opened as a path. Its ending tells Markdown, HTML and text apart.
    """
    password: NotRequired[str | None]
    """
    For an encrypted file. What is made from it is not encrypted.
    """
    images: NotRequired[dict[str, str]]
    """
    Pictures as base64, by their names in the text.
    """
    renderer: NotRequired[Renderer | None]
    """
    For PDF and PNG. By default the service's setting.
    """
    watermark: NotRequired[str | None]
    """
    A line of text across each page of a PDF or PNG.
    """
    language: NotRequired[str | None]
    """
    The language of the PDF, such as `en-GB`. By default the document's.
    """
    pdfa: NotRequired[Archive | None]
    """
    Make it this part of PDF/A, for archives.
    """
    pdfua: NotRequired[bool]
    """
    Make it PDF/UA-1. That needs a title, a language, and alternative text for each picture.
    """
    attachments: NotRequired[list[Attachment]]
    """
    Files to embed in the PDF.
    """
    factur_x: NotRequired[str | None]
    """
    The XML of a Factur-X or ZUGFeRD invoice, to embed in a PDF/A-3b.
    """
    title: NotRequired[str | None]
    """
    The PDF's title. By default the document's.
    """
    author: NotRequired[str | None]
    """
    The PDF's author.
    """
    subject: NotRequired[str | None]
    """
    The PDF's subject.
    """
    keywords: NotRequired[str | None]
    """
    The PDF's keywords.
    """
    open_password: NotRequired[str | None]
    """
    The password that opens the PDF.
    """
    owner_password: NotRequired[str | None]
    """
    The password that lifts `deny`.
    """
    deny: NotRequired[Actions | None]
    """
    What readers of the PDF may not do: some of `print,copy,edit,annotate`.
    """


class MoveOp(TypedDict):
    """
    Blocks, or text. `block`, `section` and `story` each name blocks; with `find` they narrow it.
    """

    op: Literal["move"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    before: NotRequired[BlockId | None]
    after: NotRequired[BlockId | None]


class OpenReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    What the file had and the document lacks.
    """
    session: SessionId
    revision: Revision


PageOp = TypedDict(
    "PageOp",
    {
        "op": Literal["page"],
        "block": NotRequired[BlockId | None],
        "through": NotRequired[BlockId | None],
        "section": NotRequired[str | None],
        "story": NotRequired[Story | None],
        "find": NotRequired[str | None],
        "all": NotRequired[bool],
        "occurrence": NotRequired[int | None],
        "regex": NotRequired[bool],
        "ignore_case": NotRequired[bool],
        "exact": NotRequired[bool],
        "break": NotRequired[SectionBreak | None],
        "size": NotRequired[Paper | None],
        "orientation": NotRequired[Orientation | None],
        "margins": NotRequired[list[Length]],
        "columns": NotRequired[int | None],
        "header": NotRequired[str | None],
        "footer": NotRequired[str | None],
        "first_header": NotRequired[str | None],
        "first_footer": NotRequired[str | None],
        "first_number": NotRequired[int | None],
    },
)


class PastRevision(TypedDict):
    revision: Revision
    time: str
    mutation_id: MutationId
    ops: NotRequired[int]
    """
    The number of operations in the edit.
    """
    reverted_to: NotRequired[Revision | None]


class ReadReply(TypedDict):
    content: Content
    next: NotRequired[str | None]
    """
    Present when there is more.
    """
    session: SessionId
    revision: Revision


ReadRequest = TypedDict(
    "ReadRequest",
    {
        "format": NotRequired[ReadFormat],
        "view": NotRequired[View],
        "block": NotRequired[BlockId | None],
        "through": NotRequired[BlockId | None],
        "section": NotRequired[str | None],
        "depth": NotRequired[int | None],
        "page": NotRequired[int | None],
        "max_chars": NotRequired[int | None],
        "from": NotRequired[str | None],
    },
)


class ReferenceOp(TypedDict):
    """
    Adds a cross-reference. It goes in place of found text, or at `position`.
    """

    op: Literal["reference"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    to: NotRequired[str]
    """
    A clause's label, a caption's such as `Figure 2`, a heading, a block's id or a bookmark.
    """
    show: NotRequired[Shown | None]
    """
    By default its number if it has one, and else its text.
    """
    position: NotRequired[Position | None]


ReplaceOp = TypedDict(
    "ReplaceOp",
    {
        "op": Literal["replace"],
        "block": NotRequired[BlockId | None],
        "through": NotRequired[BlockId | None],
        "section": NotRequired[str | None],
        "story": NotRequired[Story | None],
        "find": NotRequired[str | None],
        "all": NotRequired[bool],
        "occurrence": NotRequired[int | None],
        "regex": NotRequired[bool],
        "ignore_case": NotRequired[bool],
        "exact": NotRequired[bool],
        "with": NotRequired[str | None],
        "markdown": NotRequired[str | None],
    },
)


class RevertReply(TypedDict):
    reverted_to: Revision
    session: SessionId
    revision: Revision


class RevertRequest(TypedDict):
    """
    Makes a new revision that equals an earlier one.
    """

    revision: Revision


ScrubOp = TypedDict(
    "ScrubOp",
    {
        "op": Literal["scrub"],
        "except": NotRequired[list[Trace]],
    },
)


class StyleOp(TypedDict):
    """
    Defines or changes a style. It can also rename or delete one.
    """

    op: Literal["style"]
    name: NotRequired[str]
    kind: NotRequired[StyleKind | None]
    based_on: NotRequired[str | None]
    format: NotRequired[Format]
    rename: NotRequired[str | None]
    delete: NotRequired[bool]


class TableOp(TypedDict):
    """
    Changes the table at or around the place.
    """

    op: Literal["table"]
    block: NotRequired[BlockId | None]
    """
    A paragraph or table.
    """
    through: NotRequired[BlockId | None]
    """
    The last block of a range that starts at `block`.
    """
    section: NotRequired[str | None]
    """
    A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    """
    story: NotRequired[Story | None]
    find: NotRequired[str | None]
    """
    Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    """
    all: NotRequired[bool]
    occurrence: NotRequired[int | None]
    """
    From 1.
    """
    regex: NotRequired[bool]
    """
    `find` is a regular expression, whose groups `with` names as `$1`.
    """
    ignore_case: NotRequired[bool]
    exact: NotRequired[bool]
    """
    Otherwise spaces and quotes also match no-break and curly ones.
    """
    cells: NotRequired[str | None]
    """
    `B2`, `A1:C3`, rows `2:4` or columns `B:C`. Else the found row, or all.
    """
    action: NotRequired[TableAction | None]
    values: NotRequired[list[list[str]]]
    """
    Rows of Markdown, from the first of the cells.
    """
    widths: NotRequired[list[Length]]
    header_rows: NotRequired[int | None]
    """
    How many rows repeat on each page.
    """
    format: NotRequired[Format]


class CompareReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]


class CompareRequest(TypedDict):
    """
    Writes a redline: the new version, with tracked changes that lead to it from the old.
    """

    author: NotRequired[str | None]
    """
    The author of the changes.
    """
    list: NotRequired[bool]
    """
    Also list the `differences` in the result.
    """
    export: NotRequired[Export]
    """
    How the redline is written. It shows its markup in every format, unless this says not to.
    """


class CompareSessionReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]
    session: SessionId
    revision: Revision


class ConvertReply(TypedDict):
    format: FileFormat
    bytes: int
    renderer: NotRequired[Renderer | None]
    """
    What drew the pages.
    """
    page_count: NotRequired[int | None]
    """
    How many pages the whole document has.
    """
    warnings: list[str]
    """
    Substituted fonts, links that were not followed, and whatever else the file lacks.
    """
    files: NotRequired[int | None]
    """
    The file is a ZIP file with this many files of the format, as from a split merge.
    """
    failures: NotRequired[list[RecordFailure]]
    """
    The records that a merge left out.
    """
    differences: NotRequired[list[Difference] | None]
    """
    What a comparison found, if it was asked to list that.
    """
    export: NotRequired[str | None]
    """
    The name to `Fetch` the file by, while it is kept.
    """
    expires: NotRequired[str | None]
    base64: NotRequired[str | None]


class FindReply(TypedDict):
    matches: list[Match]
    """
    The first `MAX_MATCHES`(crate::limits::MAX_MATCHES), in reading order.
    """
    total: int
    session: SessionId
    revision: Revision


class HistoryReply(TypedDict):
    revisions: list[PastRevision]
    """
    The newest first.
    """
    oldest: Revision
    """
    The oldest that `Revert` can reach.
    """
    session: SessionId
    revision: Revision


class ListReply(TypedDict):
    sessions: list[Listed]
    next: NotRequired[SessionId | None]
    """
    Present when there are more.
    """


Op: TypeAlias = (
    AppendOp
    | InsertOp
    | ReplaceOp
    | DeleteOp
    | MoveOp
    | FormatOp
    | TableOp
    | StyleOp
    | PageOp
    | PropertiesOp
    | TocOp
    | UpdateFieldsOp
    | CommentOp
    | AcceptOp
    | RejectOp
    | FieldOp
    | MergeOp
    | ReferenceOp
    | WatermarkOp
    | ProtectOp
    | ScrubOp
    | RedactOp
)
"""
One step of an edit.
"""


class EditRequest(TypedDict):
    """
    Applies every operation, or none.
    """

    ops: list[Op]
    track: NotRequired[Track | None]
    """
    Make the edits tracked changes.
    """
    override_protection: NotRequired[bool]
    """
    Edit in spite of enforced protection and locked controls. Only if the user says so.
    """
    fields: NotRequired[OutdatedFields]
    """
    `keep` updates no references or contents.
    """
    dry_run: NotRequired[bool]
    """
    Report what would change, and change nothing.
    """
    images: NotRequired[dict[str, str]]
    documents: NotRequired[dict[str, str]]
    """
    The files that `insert` names as its `document`, as base64.
    """
