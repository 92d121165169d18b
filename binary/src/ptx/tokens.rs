//! Splits PTX into words, directives, strings and punctuation.

use crate::Error;

/// The text that is left. Comments may be in any encoding, so it is kept as bytes.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    position: usize,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%')
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, position: 0 }
    }

    /// The next token, which is empty at the end of the text.
    pub fn next(&mut self) -> Result<&'a [u8], Error> {
        loop {
            let rest = &self.text[self.position..];
            let after = |start: usize, end: &[u8]| {
                let found = rest[start..].windows(end.len()).position(|window| window == end);
                found.map(|index| start + index + end.len())
            };
            let cut_off = |what: &str| Error::CutOff(what.to_owned());
            let (size, is_token) = match rest {
                [] => return Ok(rest),
                [b'/', b'/', ..] => {
                    (rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count(), false)
                }
                [b'/', b'*', ..] => (after(2, b"*/").ok_or_else(|| cut_off("a comment"))?, false),
                [b'"', ..] => (after(1, b"\"").ok_or_else(|| cut_off("a string"))?, true),
                [first, tail @ ..] if is_word(*first) || *first == b'.' => {
                    (1 + tail.iter().take_while(|&&byte| is_word(byte)).count(), true)
                }
                [first, ..] => (1, !first.is_ascii_whitespace()),
            };
            self.position += size;
            if is_token {
                return Ok(&rest[..size]);
            }
        }
    }

    /// The next token of `what`, which may not end here.
    pub fn within(&mut self, what: &str) -> Result<&'a [u8], Error> {
        let token = self.next()?;
        if token.is_empty() { Err(Error::CutOff(what.to_owned())) } else { Ok(token) }
    }

    /// Passes the next token if it is `expected`.
    pub fn accept(&mut self, expected: &[u8]) -> bool {
        let mut ahead = self.clone();
        let found = ahead.next().is_ok_and(|token| token == expected);
        if found {
            *self = ahead;
        }
        found
    }

    pub fn name(&mut self, what: &str) -> Result<String, Error> {
        let token = self.within(what)?;
        self.as_name(token)
    }

    pub fn as_name(&self, token: &[u8]) -> Result<String, Error> {
        match token {
            [first, ..] if is_word(*first) && !first.is_ascii_digit() => {
                Ok(String::from_utf8_lossy(token).into_owned())
            }
            _ => Err(self.unexpected(token, "a name")),
        }
    }

    /// An integer, written as in C.
    pub fn number(&mut self, what: &str) -> Result<u32, Error> {
        let token = self.within(what)?;
        let (digits, radix) = match token.strip_suffix(b"U").unwrap_or(token) {
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
            digits @ [b'0', ..] => (digits, 8),
            digits => (digits, 10),
        };
        u32::from_str_radix(&String::from_utf8_lossy(digits), radix)
            .map_err(|_| self.unexpected(token, "a 32-bit number"))
    }

    /// The error for `token`, which has just been read.
    pub fn unexpected(&self, token: &[u8], expected: &str) -> Error {
        if self.position == self.text.len() {
            return Error::CutOff("a statement".to_owned());
        }
        let line = 1 + self.text[..self.position].iter().filter(|&&byte| byte == b'\n').count();
        let found = String::from_utf8_lossy(&token[..token.len().min(40)]);
        Error::Corrupt(format!("line {line} has `{found}` in place of {expected}"))
    }
}
