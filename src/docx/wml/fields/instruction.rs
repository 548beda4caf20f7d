//! The instruction of a field, such as `REF _Ref1 \r \h` (ECMA-376 17.16.1).

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    /// The field's name in capitals. The name of a formula is `=`, and its one argument is the
    /// expression.
    pub name: String,
    pub arguments: Vec<String>,
    /// Each switch in lower case, with its argument if it takes one.
    pub switches: Vec<(char, Option<String>)>,
}

/// ECMA-376 17.16.5.
const FIELD_NAMES: &str = "ADDIN ADDRESSBLOCK ADVANCE ASK AUTHOR AUTONUM AUTONUMLGL AUTONUMOUT \
    AUTOTEXT AUTOTEXTLIST BARCODE BIBLIOGRAPHY BIDIOUTLINE CITATION COMMENTS COMPARE CONTROL \
    CREATEDATE DATABASE DATE DISPLAYBARCODE DOCPROPERTY DOCVARIABLE EDITTIME EMBED EQ FILENAME \
    FILESIZE FILLIN FORMCHECKBOX FORMDROPDOWN FORMTEXT GOTOBUTTON GREETINGLINE HYPERLINK IF \
    INCLUDEPICTURE INCLUDETEXT INDEX INFO KEYWORDS LASTSAVEDBY LINK LISTNUM MACROBUTTON \
    MERGEBARCODE MERGEFIELD MERGEREC MERGESEQ NEXT NEXTIF NOTEREF NUMCHARS NUMPAGES NUMWORDS PAGE \
    PAGEREF PRINT PRINTDATE PRIVATE QUOTE RD REF REVNUM SAVEDATE SECTION SECTIONPAGES SEQ SET SHAPE \
    SKIPIF STYLEREF SUBJECT SYMBOL TA TC TEMPLATE TIME TITLE TOA TOC USERADDRESS USERINITIALS \
    USERNAME XE";

/// The switches of a field that take an argument, besides the general `\*`, `\#` and `\@`.
fn switches_with_arguments(name: &str) -> &'static str {
    match name {
        "ADDRESSBLOCK" | "GREETINGLINE" => "cefl",
        "ASK" | "FILLIN" => "d",
        "DISPLAYBARCODE" | "MERGEBARCODE" => "bcfhpqrs",
        "HYPERLINK" => "lot",
        "MERGEFIELD" => "bf",
        "REF" => "d",
        "XE" => "frty",
        "SEQ" => "rs",
        "SYMBOL" => "fs",
        "LISTNUM" => "ls",
        "TC" => "fl",
        "TOC" => "abcdflnopst",
        _ => "",
    }
}

impl Instruction {
    pub fn parse(code: &str) -> Self {
        let mut instruction = Self::default();
        let mut rest = code.trim_start();
        let name = match rest.strip_prefix('=') {
            Some(formula) => {
                let expression;
                (expression, rest) = formula.split_at(formula.find('\\').unwrap_or(formula.len()));
                instruction.arguments.push(expression.trim().to_owned());
                "=".to_owned()
            }
            None => take_word(&mut rest).unwrap_or_default(),
        };
        instruction.name = name.to_uppercase();
        let takes_argument = |switch| {
            "*#@".contains(switch) || switches_with_arguments(&name.to_uppercase()).contains(switch)
        };
        while !rest.is_empty() {
            let mut characters = rest.chars();
            if let (Some('\\'), Some(switch)) = (characters.next(), characters.next()) {
                let switch = switch.to_ascii_lowercase();
                rest = characters.as_str().trim_start();
                let has_argument = takes_argument(switch) && !rest.starts_with('\\');
                let argument = has_argument.then(|| take_word(&mut rest)).flatten();
                instruction.switches.push((switch, argument));
            } else {
                instruction.arguments.extend(take_word(&mut rest));
            }
        }
        instruction
    }

    pub fn argument(&self) -> Option<&str> {
        self.arguments.first().map(String::as_str)
    }

    /// Whether it is a `REF`. That word may be left out, unless the bookmark has a field's name.
    pub fn is_ref(&self) -> bool {
        self.name == "REF" || self.is_bare_name()
    }

    fn is_bare_name(&self) -> bool {
        self.arguments.is_empty()
            && self
                .name
                .starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !FIELD_NAMES.split(' ').any(|name| name == self.name)
    }

    /// The bookmark of this document that it refers to, in any letter case.
    pub fn bookmark(&self) -> Option<&str> {
        match &*self.name {
            "REF" | "PAGEREF" | "NOTEREF" => self.argument(),
            "HYPERLINK" => match self.argument().unwrap_or_default() {
                "" => self.value('l'),
                address => address.strip_prefix('#'),
            },
            "TOC" => self.value('b'),
            _ => self.is_bare_name().then_some(&self.name),
        }
    }

    pub fn has(&self, switch: char) -> bool {
        self.switches.iter().any(|(own, _)| *own == switch)
    }

    /// The argument of each use of a switch.
    pub fn values(&self, switch: char) -> impl Iterator<Item = &str> {
        let uses = self.switches.iter().filter(move |(own, _)| *own == switch);
        uses.filter_map(|(_, argument)| argument.as_deref())
    }

    pub fn value(&self, switch: char) -> Option<&str> {
        self.values(switch).next()
    }
}

/// What the next characters within the quotation marks of a code come to.
pub enum Quoted {
    Character(char),
    /// The closing quotation mark.
    End,
}

pub fn is_quote(character: char) -> bool {
    matches!(character, '"' | '“' | '”' | '„')
}

/// Takes one character, or one escape, of a text that began with the quotation mark `opening`.
pub fn take_quoted(characters: &mut std::str::Chars, opening: char) -> Option<Quoted> {
    Some(match characters.next()? {
        '\\' if characters.as_str().starts_with(['"', '\\']) => {
            Quoted::Character(characters.next()?)
        }
        // Between straight quotation marks, curly ones are text.
        mark if mark == '"' || opening != '"' && is_quote(mark) => Quoted::End,
        other => Quoted::Character(other),
    })
}

/// Makes a text fit to stand between straight quotation marks in a code.
pub fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

/// Takes a word or a quoted text, and the white space after it, from the start of `rest`.
fn take_word(rest: &mut &str) -> Option<String> {
    let mut characters = rest.chars();
    let first = characters.next()?;
    let mut word = String::new();
    if is_quote(first) {
        while let Some(Quoted::Character(character)) = take_quoted(&mut characters, first) {
            word.push(character);
        }
        *rest = characters.as_str().trim_start();
    } else {
        let ends =
            |character: char| character.is_whitespace() || character == '\\' || is_quote(character);
        let tail = characters.as_str().trim_start_matches(|it| !ends(it));
        word.push_str(&rest[..rest.len() - tail.len()]);
        *rest = tail.trim_start();
    }
    Some(word)
}
