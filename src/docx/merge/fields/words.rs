//! Splits the instruction of a field such as `IF` into words that stay tokens.
//!
//! [`Instruction`](crate::wml::fields::Instruction) gives plain texts, but those of an `IF` are
//! content, with formatting, paragraphs and fields. Both read quotation marks by the same rules.

use super::Item;
use crate::merge::outline::{Spot, Token};
use crate::wml::fields::{Quoted, is_quote, take_quoted};

/// The keyword, the two operands and the operator between them.
const COMPARISON_WORDS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    BetweenWords,
    InWord,
    /// In a comparison's operator, which needs no spaces around it.
    InOperator,
    /// In a text that began with this quotation mark.
    InQuotes(char),
}

struct Splitter {
    words: Vec<Vec<Item>>,
    place: Place,
}

pub(super) fn split<'a>(code: impl Iterator<Item = &'a Item>) -> Vec<Vec<Item>> {
    let mut splitter = Splitter {
        words: Vec::new(),
        place: Place::BetweenWords,
    };
    for item in code {
        let is_quoted = matches!(splitter.place, Place::InQuotes(_));
        match item {
            Item::Token(Token::Text(spot, text)) => splitter.text(*spot, text),
            _ if is_quoted => splitter.word().push(item.clone()),
            Item::Field(_) | Item::Token(Token::Tag(_)) => {
                splitter.enter(Place::InWord);
                splitter.word().push(item.clone());
            }
            Item::Token(_) => {}
        }
    }
    splitter.words
}

impl Splitter {
    /// Begins a word of this kind, unless one is open.
    fn enter(&mut self, place: Place) {
        if std::mem::replace(&mut self.place, place) != place {
            self.words.push(Vec::new());
        }
    }

    fn word(&mut self) -> &mut Vec<Item> {
        self.words.last_mut().expect("a word has begun")
    }

    fn text(&mut self, spot: Spot, text: &str) {
        let mut characters = text.chars();
        loop {
            if let Place::InQuotes(opening) = self.place {
                match take_quoted(&mut characters, opening) {
                    Some(Quoted::Character(character)) => self.push(spot, character),
                    Some(Quoted::End) => self.place = Place::BetweenWords,
                    None => return,
                }
                continue;
            }
            match characters.next() {
                None => return,
                Some(mark) if is_quote(mark) => self.enter(Place::InQuotes(mark)),
                Some(space) if space.is_whitespace() => self.place = Place::BetweenWords,
                Some(sign @ ('=' | '<' | '>')) if self.words.len() < COMPARISON_WORDS => {
                    self.enter(Place::InOperator);
                    self.push(spot, sign);
                }
                Some(character) => {
                    self.enter(Place::InWord);
                    self.push(spot, character);
                }
            }
        }
    }

    fn push(&mut self, spot: Spot, character: char) {
        let word = self.word();
        match word.last_mut() {
            Some(Item::Token(Token::Text(own, text))) if *own == spot => text.push(character),
            _ => word.push(Item::Token(Token::Text(spot, character.into()))),
        }
    }
}
