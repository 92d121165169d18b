//! Brings arguments into scalar registers, with the widest loads that the free ones allow.

use super::{Argument, POINTER, Traits};
use crate::registers::{Allocator, File, Range, Request};
use crate::{Dwords, Entry, Frame, Input, Load, Location, RegisterFile, Text};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::{fmt, mem, slice};

/// The widest load, and the widest operand.
const MAX_DWORDS: usize = 16;

/// When arguments that are not preloaded are fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loading {
    /// At the start, with one wait. `#[lazy]` values still wait for their first use.
    Eager,
    /// Each at its first use.
    OnDemand,
}

/// Why the argument of this name cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    /// Too few scalar registers are free.
    NoRegisters(String),
    /// The kernarg pointer has been released.
    NoPointer(String),
    /// It is larger than any operand.
    TooLarge(String),
    /// It is empty, or does not lie within the segment.
    Outside(String),
}

impl LoadError {
    /// The argument's name.
    pub fn argument(&self) -> &str {
        let (Self::NoRegisters(name)
        | Self::NoPointer(name)
        | Self::TooLarge(name)
        | Self::Outside(name)) = self;
        name
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self {
            Self::NoRegisters(_) => "out of scalar registers: release some, or load on demand",
            Self::NoPointer(_) => "the kernarg pointer has been released",
            Self::TooLarge(_) => "it is over 64 bytes: name a part, or read it at its offset",
            Self::Outside(_) => "it does not lie within the segment",
        };
        write!(f, "cannot load `{}`: {reason}", self.argument())
    }
}

impl core::error::Error for LoadError {}

/// The register that holds each of some dwords of the segment.
type Places = BTreeMap<usize, usize>;

/// Tracks which argument is in which scalar registers, and writes the code that puts it there.
///
/// Each argument gets registers of its own, aligned as one operand and zero-extended. The caller
/// inserts [`Loader::take_text`] into straight-line code. That text leaves SCC as it was.
#[derive(Clone, Debug)]
pub struct Loader {
    /// The scalar registers, from which the caller takes its own too. The kernarg pointer, the
    /// preloaded dwords and the kernel's hardware inputs are held from the start.
    pub scalars: Allocator,
    entry: Entry,
    pointer: Option<Range>,
    /// Preloaded dwords that no argument owns yet.
    preloaded: Places,
    held: BTreeMap<String, Range>,
    text: String,
    in_body: bool,
}

impl Loader {
    /// The state at a kernel's entry. Its text starts as the fallback header, if there is one.
    pub fn new(entry: Entry) -> Self {
        let mut scalars = Allocator::new(File::scalar(entry.target));
        let file = scalars.file();
        let pointer = entry.kernarg_pointer().map(|first| file.range(first.0, 2));
        let window = file.range(entry.first_preloaded().0, entry.preloaded().0);
        for range in scalar_inputs(entry).into_iter().chain(pointer).chain([window]) {
            assert!(scalars.claim(range), "the plan gives each register one value");
        }
        let preloaded = (window.start..window.end()).enumerate().collect();
        let (held, text) = (BTreeMap::new(), header(entry));
        Self { scalars, entry, pointer, preloaded, held, text, in_body: false }
    }

    /// Writes the prologue of a kernel that will use `used`, and frees the preloaded registers
    /// that it will not.
    pub fn start(&mut self, used: &[Argument], loading: Loading) -> Result<(), LoadError> {
        let eager_end = if loading == Loading::Eager { self.entry.frame.eager_end.0 } else { 0 };
        let now = used.iter().filter(|argument| {
            self.is_preloaded(argument) || argument.offset.0 + argument.size <= eager_end
        });
        let now: Vec<_> = now.cloned().collect();
        let wanted = now.iter().filter(|argument| self.is_preloaded(argument));
        self.discard_preloaded(&wanted.flat_map(Argument::dwords).collect());
        self.fetch(&now)?;
        self.discard_preloaded(&BTreeSet::new());
        Ok(())
    }

    /// Loads those of `arguments` that are not in registers, in one block with one wait. If that
    /// needs more registers than are free, it loads them one by one.
    pub fn load(&mut self, arguments: &[Argument]) -> Result<(), LoadError> {
        self.in_body = true;
        self.fetch(arguments)
    }

    /// The registers of `argument`, which is loaded now if it is in none.
    pub fn get(&mut self, argument: &Argument) -> Result<Range, LoadError> {
        self.load(slice::from_ref(argument))?;
        Ok(self.held[&argument.name])
    }

    /// The registers of the argument with this name, if it is in any.
    pub fn find(&self, name: &str) -> Option<Range> {
        self.held.get(name).copied()
    }

    /// Frees an argument's registers, if it has any. It is loaded again if it is asked for again.
    pub fn release(&mut self, name: &str) {
        if let Some(range) = self.held.remove(name) {
            self.scalars.release(range);
        }
    }

    /// The registers of the segment's address, until they are released.
    pub fn pointer(&self) -> Option<Range> {
        self.pointer
    }

    /// Frees the segment's address, after which nothing more can be loaded.
    pub fn release_pointer(&mut self) {
        if let Some(range) = self.pointer.take() {
            self.scalars.release(range);
        }
    }

    /// Moves the segment's address elsewhere if it arrived in forbidden registers.
    pub fn protect_pointer(&mut self) -> Result<(), LoadError> {
        if let Some(old) = self.pointer.filter(|&old| self.scalars.forbids(old)) {
            let new = self.allocate(2).ok_or_else(|| LoadError::NoRegisters(POINTER.into()))?;
            self.in_body = true;
            self.compute(format_args!("s_mov_b64 {new}, {old}"));
            self.release_pointer();
            self.pointer = Some(new);
        }
        Ok(())
    }

    /// The assembly written since the last call.
    pub fn take_text(&mut self) -> String {
        mem::take(&mut self.text)
    }

    /// Chooses the first load of the dwords `start..end`, and allocates its registers.
    ///
    /// That is the narrowest load that covers them, or else the widest that has free registers. It
    /// stays within the segment, by starting an even number of dwords early if it must.
    pub fn select(&mut self, start: Dwords, end: Dwords) -> Option<(Load, Range)> {
        let (choices, size) =
            (self.entry.target.chip().syntax.loads, self.entry.frame.end.dwords().0);
        let covering = choices.iter().position(|choice| start.0 + choice.0.0 >= end.0);
        let choices = &choices[..covering.map_or(choices.len(), |index| index + 1)];
        choices.iter().rev().find_map(|&(width, mnemonic)| {
            let first = start.0.min(size.checked_sub(width.0)?);
            let range = (start.0 - first).is_multiple_of(2).then(|| self.allocate(width.0))??;
            Some((Load { offset: Dwords(first).end(), width, mnemonic }, range))
        })
    }

    fn allocate(&mut self, len: usize) -> Option<Range> {
        self.scalars.allocate(&Request::scalars(len))
    }

    fn is_preloaded(&self, argument: &Argument) -> bool {
        argument.dwords().all(|dword| self.preloaded.contains_key(&dword))
    }

    fn discard_preloaded(&mut self, except: &BTreeSet<usize>) {
        for (_, register) in self.preloaded.extract_if(.., |dword, _| !except.contains(dword)) {
            self.scalars.release(self.scalars.file().range(register, 1));
        }
    }

    fn fetch(&mut self, arguments: &[Argument]) -> Result<(), LoadError> {
        let (mut missing, mut seen) = (Vec::new(), BTreeSet::new());
        for argument in arguments.iter().filter(|argument| self.find(&argument.name).is_none()) {
            let error = match argument.size {
                size if size > 4 * MAX_DWORDS => LoadError::TooLarge,
                size if size == 0 || argument.offset.0 + size > self.entry.frame.end.0 => {
                    LoadError::Outside
                }
                _ if self.pointer.is_none() && !self.is_preloaded(argument) => LoadError::NoPointer,
                _ => {
                    missing.extend(seen.insert(&argument.name).then_some(argument));
                    continue;
                }
            };
            return Err(error(argument.name.clone()));
        }
        if missing.is_empty() {
            return Ok(());
        }
        let mut attempt = Self { text: String::new(), ..self.clone() };
        match (attempt.block(&missing), &missing[..]) {
            (Some(()), _) => *self = Self { text: self.take_text() + &attempt.text, ..attempt },
            (None, [only]) => return Err(LoadError::NoRegisters(only.name.clone())),
            (None, _) => {
                missing.into_iter().try_for_each(|one| self.fetch(slice::from_ref(one)))?
            }
        }
        Ok(())
    }

    /// Loads whole dwords, then splits them among the arguments. `None` if registers run out.
    fn block(&mut self, arguments: &[&Argument]) -> Option<()> {
        let absent: Vec<_> = arguments.iter().copied().filter(|a| !self.is_preloaded(a)).collect();
        let (loaded, filled) = self.issue(&absent)?;
        let (preloaded, file) = (self.preloaded.clone(), self.scalars.file());
        let (mut owned, mut moves) = (BTreeSet::new(), Vec::new());
        for &argument in arguments {
            let places = if self.is_preloaded(argument) { &preloaded } else { &loaded };
            let source: Vec<_> = argument.dwords().map(|dword| places[&dword]).collect();
            let contiguous = source.windows(2).all(|pair| pair[0] + 1 == pair[1]);
            let range = file.range(source[0], source.len());
            if contiguous
                && argument.size == 4 * range.len
                && Request::scalars(range.len).admits(&range)
                && !self.scalars.forbids(range)
                && source.iter().all(|register| !owned.contains(register))
            {
                owned.extend(source);
                self.held.insert(argument.name.clone(), range);
            } else {
                moves.push((argument, source));
            }
        }
        self.preloaded.retain(|_, register| !owned.contains(register));
        self.extract_all(&moves)?;
        for register in filled.into_iter().filter(|register| !owned.contains(register)) {
            self.scalars.release(file.range(register, 1));
        }
        Some(())
    }

    /// Writes the loads and their wait. Returns where the dwords are, and every register filled.
    fn issue(&mut self, arguments: &[&Argument]) -> Option<(Places, Vec<usize>)> {
        let (mut places, mut filled) = (Places::new(), Vec::new());
        if arguments.is_empty() {
            return Some((places, filled));
        }
        let (chip, pointer) = (self.entry.target.chip(), self.pointer?);
        let mut needed: BTreeSet<_> = arguments.iter().flat_map(|a| a.dwords()).collect();
        let wide = arguments.iter().filter(|a| a.size >= 8 && a.offset.0.is_multiple_of(8));
        let pairs: BTreeSet<_> = wide.map(|argument| argument.dwords().start).collect();
        if self.in_body && chip.replays_clauses {
            // Ends any run of the body's loads, whose bases these may overwrite.
            self.text += "s_nop 0\n";
        }
        while let Some(&first) = needed.first() {
            // From an odd dword, 64-bit values would land in odd registers and need moving.
            let start = if pairs.range(first..first + MAX_DWORDS).next().is_some() {
                first & !1
            } else {
                first
            };
            let end = needed.range(..start + MAX_DWORDS).next_back()? + 1;
            let (load, range) = self.select(Dwords(start), Dwords(end))?;
            if load.end().dwords().0 <= first {
                return None;
            }
            self.text += &format!("{} {range}, {pointer}, {:#x}\n", load.mnemonic, load.offset.0);
            for (dword, register) in (load.offset.dwords().0..).zip(range.start..range.end()) {
                places.extend(needed.take(&dword).map(|dword| (dword, register)));
                filled.push(register);
            }
        }
        self.text += &format!("{}\n", chip.syntax.wait);
        Some((places, filled))
    }

    /// Moves arguments that cannot stay where they arrived into registers of their own.
    fn extract_all(&mut self, moves: &[(&Argument, Vec<usize>)]) -> Option<()> {
        let shifts = moves.iter().any(|(argument, source)| argument.size != 4 * source.len());
        let saved = if shifts && self.in_body { Some(self.allocate(1)?) } else { None };
        if let Some(saved) = saved {
            self.compute(format_args!("s_cselect_b32 {saved}, 1, 0"));
        }
        for (argument, source) in moves {
            let range = self.extract(argument, source)?;
            self.held.insert(argument.name.clone(), range);
        }
        if let Some(saved) = saved {
            self.text += &format!("s_cmp_lg_u32 {saved}, 0\n");
            self.scalars.release(saved);
        }
        Some(())
    }

    fn extract(&mut self, argument: &Argument, source: &[usize]) -> Option<Range> {
        let range = self.allocate(argument.size.div_ceil(4))?;
        let shift = argument.offset.0 % 4 * 8 + usize::from(argument.bit.unwrap_or(0));
        let total = if argument.bit.is_some() { 1 } else { 8 * argument.size };
        for index in 0..range.len {
            let (to, from, bits) =
                (range.part(index, 1), source[index], (total - 32 * index).min(32));
            match bits.min(32 - shift) {
                32 => self.compute(format_args!("s_mov_b32 {to}, s{from}")),
                low => {
                    self.compute(format_args!("s_bfe_u32 {to}, s{from}, {:#x}", low << 16 | shift))
                }
            }
            if let high @ 1.. = (shift + bits).saturating_sub(32) {
                let (spare, next) = (self.allocate(1)?, source[index + 1]);
                self.compute(format_args!("s_bfe_u32 {spare}, s{next}, {:#x}", high << 16));
                self.compute(format_args!("s_lshl_b32 {spare}, {spare}, {}", 32 - shift));
                self.compute(format_args!("s_or_b32 {to}, {to}, {spare}"));
                self.scalars.release(spare);
            }
        }
        Some(range)
    }

    /// Writes an instruction that sets a scalar register.
    fn compute(&mut self, instruction: fmt::Arguments<'_>) {
        self.text += &format!("{instruction}\n");
        if self.in_body && Traits::of(self.entry.target).waits_for_scalar_writes {
            self.text += "s_wait_alu 0xfffe\n";
        }
    }
}

/// The scalar registers of the hardware values that the kernel asks for.
pub(super) fn scalar_inputs(entry: Entry) -> Vec<Range> {
    let mut ranges = Vec::new();
    for (input, _) in Input::ALL {
        if let Location::Registers { file: RegisterFile::Scalar, first, bits, .. } =
            entry.locate_input(input)
        {
            let range = File::scalar(entry.target).range(first, bits / 32);
            ranges.extend((!ranges.contains(&range)).then_some(range));
        }
    }
    ranges
}

/// The header is the whole prologue of a kernel that has nothing else to load.
fn header(entry: Entry) -> String {
    let end = entry.preloaded().end();
    let entry = Entry { frame: Frame { eager_end: end, lazy_end: end, ..entry.frame }, ..entry };
    let mut buffer = vec![0; entry.prologue_capacity()];
    let mut text = Text::new(&mut buffer);
    entry.write_prologue(&mut text);
    text.as_str().split_inclusive('\n').filter(|line| !line.starts_with(';')).collect()
}
