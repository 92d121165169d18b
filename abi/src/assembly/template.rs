//! Reads a template into statements, for any layout and any chip.

use super::argument::AXES;
use super::directive::{self, Directive, Piece, View};
use super::scan::{self, Jump, Named, PLACEHOLDER};
use super::{Error, Loading, Part, Path};
use crate::{Arena, Kind, Signature, Step, Use};
use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// What an assembler cannot be left to do, and why.
const REFUSED: [(&str, &str); 4] = [
    (".include", "hides code from the checks of loads and registers: paste the file in"),
    (".amdhsa_kernel", "is written by kernarg: give only the kernel's body"),
    (".amdgpu_metadata", "is written by kernarg: give only the kernel's body"),
    ("s_set_vgpr_msb", "reaches registers above v255, which kernarg cannot count"),
];

#[derive(Clone, Debug)]
pub(super) enum Content {
    Label(String),
    Code(Vec<Piece>),
    Directive(Directive),
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub line: usize,
    pub content: Content,
    /// It is within `.if`, `.rept` or the like, so it may be assembled any number of times.
    pub in_block: bool,
    pub jump: Jump,
    pub falls_through: bool,
}

impl Statement {
    /// What it reads or loads.
    pub fn named(&self) -> Vec<(&Path, View)> {
        match &self.content {
            Content::Code(pieces) => {
                Vec::from_iter(pieces.iter().filter_map(|piece| match piece {
                    Piece::Placeholder(path, view) => Some((path, *view)),
                    Piece::Text(_) => None,
                }))
            }
            Content::Directive(Directive::Load(paths)) => {
                paths.iter().map(|path| (path, View::Whole)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The body of an assembly kernel, with placeholders and directives.
#[derive(Clone, Debug)]
pub struct Template {
    pub(super) statements: Vec<Statement>,
    pub(super) loading: Loading,
    /// Registers that the body names by number, or reserves.
    pub(super) reserved: Vec<Named>,
}

impl Template {
    /// Reads a template. Names are checked by [`Template::expand`].
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut parser = Parser::default();
        for (index, code) in scan::code_lines(text)?.iter().enumerate() {
            parser.line = index + 1;
            parser.read(code).map_err(|message| Error::at(index + 1, message))?;
        }
        parser.finish()
    }

    /// Each path that it reads, with its line, in order. Temporaries are among them.
    pub fn paths(&self) -> impl Iterator<Item = (usize, &Path)> {
        self.statements.iter().flat_map(|statement| {
            statement.named().into_iter().map(|(path, _)| (statement.line, path))
        })
    }

    /// `signature`, ranked by what this body uses first, and without what it never uses.
    pub fn rank<'a>(&self, arena: &'a Arena, signature: Signature<'a>) -> Signature<'a> {
        let uses = self.paths().filter_map(|(_, path)| {
            let param = signature.params.iter().position(|param| param.name == path.root)?;
            let builtin = matches!(signature.params[param].shape.kind, Kind::Builtin(_));
            let steps = path.parts.iter().map(|part| match part {
                Part::Field(name) if builtin && AXES.contains(&name.as_str()) => {
                    Step::Method(arena.text(name))
                }
                Part::Field(name) => Step::Field(arena.text(name)),
                Part::Index(index) => Step::Index(*index),
            });
            Some(Use { param, path: arena.list(steps), if_memory: false, untaken: false })
        });
        Signature { uses: arena.list(uses), opaque: false, ..signature }
    }
}

#[derive(Default)]
struct Parser {
    line: usize,
    statements: Vec<Statement>,
    loading: Option<Loading>,
    /// Each with its line.
    registers: Vec<(usize, Named)>,
    /// The line of each open block, and the directive that will close it.
    blocks: Vec<(usize, &'static str)>,
    macros: BTreeSet<String>,
    /// The labels and jumps of the macro that is being defined.
    macro_labels: BTreeSet<String>,
    macro_jumps: Vec<Jump>,
    /// The labels of the macros that are complete.
    hidden_labels: BTreeSet<String>,
    /// Some macro jumps to a label that is not its own.
    macros_jump_out: bool,
    /// The statements that may call a macro, and their first words.
    calls: Vec<(usize, String)>,
}

impl Parser {
    fn in_macro(&self) -> bool {
        self.blocks.iter().any(|block| block.1 == ".endm")
    }

    fn push(&mut self, content: Content, (jump, falls_through): (Jump, bool)) {
        let (line, in_block) = (self.line, !self.blocks.is_empty());
        let falls_through = falls_through || in_block;
        self.statements.push(Statement { line, content, in_block, jump, falls_through });
    }

    fn read(&mut self, mut code: &str) -> Result<(), String> {
        const PLAIN: (Jump, bool) = (Jump::None, true);
        while let Some((label, rest)) = scan::label(code) {
            if self.in_macro() {
                self.macro_labels.insert(label.into());
                self.push(Content::Code(directive::pieces(&format!("{label}:"))?), PLAIN);
            } else {
                self.push(Content::Label(label.into()), PLAIN);
            }
            code = rest;
        }
        let (word, operands) = scan::first_word(code);
        let name = word.to_ascii_lowercase();
        if let Some((_, reason)) = REFUSED.iter().find(|refused| refused.0 == name) {
            return Err(format!("`{name}` {reason}"));
        }
        if let Some(directive) = Directive::parse(&name, operands)? {
            if !self.blocks.is_empty() {
                return Err(format!("`{name}` cannot be inside `.macro`, `.rept` or `.if`"));
            }
            if let Directive::Loading(loading) = directive
                && self.loading.replace(loading).is_some()
            {
                return Err("`.loading` is given twice".into());
            }
            self.push(Content::Directive(directive), PLAIN);
        } else if !code.trim().is_empty() {
            let pieces = self.code(code.trim())?;
            let mut exit = scan::jump(&name, operands);
            if self.in_macro() {
                self.macro_jumps.push(core::mem::replace(&mut exit, PLAIN).0);
            } else {
                self.calls.push((self.statements.len(), word.into()));
            }
            self.nest(&name, operands);
            self.push(Content::Code(pieces), exit);
        }
        Ok(())
    }

    fn code(&mut self, code: &str) -> Result<Vec<Piece>, String> {
        let (pieces, mut bare) = (directive::pieces(code)?, String::new());
        for piece in &pieces {
            match piece {
                Piece::Text(text) => bare += text,
                Piece::Placeholder(path, _) if self.in_macro() => {
                    return Err(format!(
                        "a macro may be called after `{path}` has moved: pass it as an argument"
                    ));
                }
                Piece::Placeholder(..) => bare.push(PLACEHOLDER),
            }
        }
        self.registers.extend(scan::registers(&bare).into_iter().map(|named| (self.line, named)));
        Ok(pieces)
    }

    /// Follows the assembler's blocks. It is left to the assembler to refuse a stray end.
    fn nest(&mut self, name: &str, operands: &str) {
        let name = if name == ".endmacro" { ".endm" } else { name };
        match name {
            ".macro" => {
                self.macros.insert(scan::first_word(operands).0.into());
                self.blocks.push((self.line, ".endm"));
            }
            ".rept" | ".rep" | ".irp" | ".irpc" => self.blocks.push((self.line, ".endr")),
            _ if name.starts_with(".if") => self.blocks.push((self.line, ".endif")),
            _ => _ = self.blocks.pop_if(|block| block.1 == name),
        }
        if !self.in_macro() {
            let labels = core::mem::take(&mut self.macro_labels);
            self.macros_jump_out |= self.macro_jumps.drain(..).any(|jump| match jump {
                Jump::To(label) => {
                    !labels.contains(scan::numbered(&label).map_or(&*label, |n| n.0))
                }
                jump => jump == Jump::Anywhere,
            });
            self.hidden_labels.extend(labels);
        }
    }

    /// A numbered label may be defined many times, also by a macro or by the fallback header.
    fn check_numbered_labels(&mut self) -> Result<(), Error> {
        let mut defined = BTreeSet::new();
        for Statement { line, content, jump, .. } in &mut self.statements {
            if let Content::Label(label) = content {
                defined.insert(label.clone());
            }
            let Jump::To(reference) = jump else { continue };
            match scan::numbered(reference) {
                Some((label, _)) if self.hidden_labels.contains(label) => *jump = Jump::Anywhere,
                Some((label, false)) if !defined.contains(label) => {
                    return Err(Error::at(*line, format!("no label `{label}` comes before this")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Template, Error> {
        if let Some((line, end)) = self.blocks.pop() {
            return Err(Error::at(line, format!("this block has no `{end}`")));
        }
        self.check_numbered_labels()?;
        for (index, word) in &self.calls {
            if self.macros_jump_out && self.macros.contains(word) {
                self.statements[*index].jump = Jump::Anywhere;
            }
        }
        let mut reserved = Vec::new();
        for statement in &self.statements {
            if let Content::Directive(Directive::Reserve(ranges)) = &statement.content {
                reserved.extend(ranges);
            }
        }
        let mut views = self.statements.iter().flat_map(Statement::named).map(|named| named.1);
        let has_numbers = views.any(|view| view == View::First);
        for &(line, Named { prefix, numbers }) in &self.registers {
            let covered =
                has_numbers || reserved.iter().any(|range: &Named| range.prefix == prefix);
            if numbers.is_none() && !covered {
                return Err(Error::at(
                    line,
                    format!(
                        "the assembler computes this register's number: keep its range free with `.reserve {prefix}[first:last]`"
                    ),
                ));
            }
        }
        reserved.extend(self.registers.iter().map(|named| named.1));
        let loading = self.loading.unwrap_or(Loading::Eager);
        Ok(Template { statements: self.statements, loading, reserved })
    }
}
