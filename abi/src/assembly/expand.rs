//! Walks a template's statements in order, and gives each name its registers.

use super::argument::Value;
use super::builtins::{self, Prologue};
use super::directive::{Directive, Piece, View};
use super::flow::{Binding, Flow, Origin};
use super::path::is_within;
use super::template::{Content, Statement};
use super::{
    Argument, Error, Kernel, Line, Loader, POINTER, Path, RegisterCounts, Template, Traits,
    check_limits, symbol,
};
use crate::registers::{Allocator, File, Range, Request};
use crate::{Builtin, Entry, Layout, Target};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

/// Every access to workgroup memory is aligned at this.
const MEMORY_ALIGN: usize = 16;

impl Template {
    /// Makes the complete kernel for one chip.
    pub fn expand(&self, layout: &Layout<'_>, target: Target) -> Result<Kernel, Error> {
        check_limits(layout).map_err(|message| Error { line: None, message })?;
        let entry = Entry { target, frame: layout.frame };
        let mut state = Expander {
            template: self,
            layout,
            entry,
            loader: Loader::new(entry),
            vectors: Allocator::new(File::VECTOR),
            accumulators: Allocator::new(File::ACCUMULATION),
            bindings: Vec::new(),
            live: BTreeMap::new(),
            memory: BTreeMap::new(),
            memory_size: 0,
            code: Vec::new(),
        };
        let reserved = state.reserve();
        state.prologue()?;
        let flow = Flow::new(&self.statements);
        let pointer_end = state.last_pointer_use().map_or(0, |at| flow.last_leading_to(at) + 1);
        state.keep_pointer(pointer_end > 0)?;
        for (at, statement) in self.statements.iter().enumerate() {
            if at == pointer_end {
                state.release(POINTER, at);
            }
            state.statement(at, statement).map_err(|message| Error::at(statement.line, message))?;
        }
        state.bindings.iter().try_for_each(|binding| flow.check(binding))?;
        state.emit(None, "s_endpgm");
        let allocated = RegisterCounts {
            scalar: state.loader.scalars.registers_used(),
            vector: state.vectors.registers_used(),
            accumulation: state.accumulators.registers_used(),
        };
        Ok(Kernel {
            symbol: symbol(layout.signature.name),
            entry,
            code: state.code,
            workgroup_memory: state.memory_size,
            declared: allocated.max(reserved),
        })
    }
}

struct Expander<'a> {
    template: &'a Template,
    layout: &'a Layout<'a>,
    entry: Entry,
    loader: Loader,
    vectors: Allocator,
    accumulators: Allocator,
    bindings: Vec<Binding>,
    /// The index in `bindings` of each name that has registers now.
    live: BTreeMap<String, usize>,
    /// The offset of each named part of workgroup memory.
    memory: BTreeMap<String, usize>,
    memory_size: usize,
    code: Vec<Line>,
}

impl Expander<'_> {
    fn allocator(&mut self, prefix: char) -> Option<&mut Allocator> {
        match prefix {
            's' => Some(&mut self.loader.scalars),
            'v' => Some(&mut self.vectors),
            _ => Traits::of(self.entry.target).accumulates.then_some(&mut self.accumulators),
        }
    }

    /// Registers that the chip lacks are left for the assembler to refuse.
    fn reserve(&mut self) -> RegisterCounts {
        let mut counts = RegisterCounts::default();
        for named in &self.template.reserved {
            if let (Some((first, last)), Some(allocator)) =
                (named.numbers, self.allocator(named.prefix))
            {
                let end = (last + 1).min(allocator.file().registers);
                allocator.forbid(allocator.file().range(first.min(end), end.saturating_sub(first)));
                let count = match named.prefix {
                    's' => &mut counts.scalar,
                    'v' => &mut counts.vector,
                    _ => &mut counts.accumulation,
                };
                *count = end.max(*count);
            }
        }
        counts
    }

    fn is_param(&self, path: &Path) -> bool {
        self.layout.signature.params.iter().any(|param| param.name == path.root)
    }

    fn resolve(&self, path: &Path) -> Result<Value, String> {
        Ok(match self.layout.resolve(path)? {
            Value::Builtin(Builtin::WaveSize, _) => {
                Value::Constant(self.entry.target.chip().wave_size)
            }
            value => value,
        })
    }

    /// The parameters' values that a statement needs in registers.
    fn values(&self, statement: &Statement) -> Result<Vec<(String, Value)>, String> {
        let named = statement.named().into_iter();
        let named = named.filter(|&(path, view)| view != View::Offset && self.is_param(path));
        named.map(|(path, _)| Ok((path.to_string(), self.resolve(path)?))).collect()
    }

    fn arguments(&self, statement: &Statement) -> Result<Vec<Argument>, String> {
        let values = self.values(statement)?.into_iter();
        Ok(Vec::from_iter(values.filter_map(|(_, value)| match value {
            Value::Argument(argument) => Some(argument),
            _ => None,
        })))
    }

    fn prologue(&mut self) -> Result<(), Error> {
        let (mut arguments, mut helpers, mut asked) = (Vec::new(), Vec::new(), Vec::new());
        let mut first_lines = BTreeMap::new();
        for statement in &self.template.statements {
            let here = |message| Error::at(statement.line, message);
            for (name, value) in self.values(statement).map_err(here)? {
                if first_lines.contains_key(&name) {
                    continue;
                }
                first_lines.insert(name.clone(), statement.line);
                match value {
                    Value::Argument(argument) => arguments.push(argument),
                    Value::Builtin(builtin, axis) => {
                        helpers.extend(builtins::needs(self.layout, builtin, axis).map_err(here)?);
                        asked.push((statement.line, name, builtin, axis));
                    }
                    Value::Constant(_) => {}
                }
            }
        }
        self.loader.start(&[&arguments[..], &helpers].concat(), self.template.loading).map_err(
            |error| {
                let line = first_lines.get(error.argument()).copied();
                Error { line, message: error.to_string() }
            },
        )?;
        self.emit_loads(None);
        let mut prologue =
            Prologue::new(self.layout, self.entry, &mut self.loader, &mut self.vectors);
        let mut provided = Vec::new();
        for (line, name, builtin, axis) in asked {
            let range = prologue.provide(&name, builtin, axis);
            provided.push((name, range.map_err(|message| Error::at(line, message))?));
        }
        prologue.finish().iter().for_each(|text| self.emit(None, text));
        helpers.iter().for_each(|helper| self.loader.release(&helper.name));
        let loaded =
            arguments.into_iter().filter_map(|a| Some((self.loader.find(&a.name)?, a.name)));
        provided.extend(loaded.map(|(range, name)| (name, range)));
        provided.into_iter().for_each(|(name, range)| self.bind(name, range, Origin::Prologue));
        Ok(())
    }

    /// The last statement that loads an argument or names the pointer.
    fn last_pointer_use(&self) -> Option<usize> {
        let (mut resident, mut last): (BTreeSet<_>, _) =
            (self.live.keys().cloned().collect(), None);
        for (at, statement) in self.template.statements.iter().enumerate() {
            let mut needs_it = statement.named().iter().any(|named| named.0.root == POINTER);
            for argument in self.arguments(statement).unwrap_or_default() {
                needs_it |= resident.insert(argument.name);
            }
            if let Content::Directive(Directive::Release(paths)) = &statement.content {
                for whole in paths.iter().map(Path::to_string) {
                    resident.retain(|name| !is_within(name, &whole));
                }
            }
            last = needs_it.then_some(at).or(last);
        }
        last
    }

    fn keep_pointer(&mut self, needed: bool) -> Result<(), Error> {
        if !needed {
            self.loader.release_pointer();
        }
        let moved = self.loader.protect_pointer();
        moved.map_err(|error| Error { line: None, message: error.to_string() })?;
        self.emit_loads(None);
        if let Some(range) = self.loader.pointer() {
            self.bind(POINTER.into(), range, Origin::Prologue);
        }
        Ok(())
    }

    fn statement(&mut self, at: usize, statement: &Statement) -> Result<(), String> {
        let line = Some(statement.line);
        match &statement.content {
            Content::Label(label) => self.emit(line, &format!("{label}:")),
            Content::Code(pieces) => {
                self.load(at, statement, Origin::FirstUse(at))?;
                let text = pieces.iter().map(|piece| match piece {
                    Piece::Text(text) => Ok(text.clone()),
                    Piece::Placeholder(path, view) => self.operand(at, path, *view),
                });
                let text = text.collect::<Result<String, String>>()?;
                self.emit(line, &text);
            }
            Content::Directive(Directive::Load(paths)) => {
                paths.iter().try_for_each(|path| self.resolve(path).map(drop))?;
                self.load(at, statement, Origin::Load(at))?;
            }
            Content::Directive(Directive::Release(paths)) => {
                paths.iter().try_for_each(|path| self.release_all(path, at))?;
            }
            Content::Directive(Directive::Registers(prefix, names)) => {
                names.iter().try_for_each(|(name, len)| self.declare(*prefix, name, *len, at))?;
            }
            Content::Directive(Directive::Memory(names)) => {
                names.iter().try_for_each(|(name, size)| self.declare_memory(name, *size))?;
            }
            Content::Directive(Directive::Loading(_) | Directive::Reserve(_)) => {}
        }
        Ok(())
    }

    /// Loads what a statement names and no register holds.
    fn load(&mut self, at: usize, statement: &Statement, origin: Origin) -> Result<(), String> {
        let mut missing = self.arguments(statement)?;
        missing.retain(|argument| !self.live.contains_key(&argument.name));
        let Some(Argument { name, .. }) = missing.first() else { return Ok(()) };
        if statement.in_block {
            return Err(format!(
                "`{name}` would be loaded inside `.rept` or `.if`: `.load {name}` before the block"
            ));
        }
        self.loader.load(&missing).map_err(|error| error.to_string())?;
        self.note_use(POINTER, at);
        self.emit_loads(Some(statement.line));
        for Argument { name, .. } in missing {
            if let Some(range) = self.loader.find(&name).filter(|_| !self.live.contains_key(&name))
            {
                self.bind(name, range, origin);
            }
        }
        Ok(())
    }

    fn operand(&mut self, at: usize, path: &Path, view: View) -> Result<String, String> {
        let name = path.to_string();
        let value = self.is_param(path).then(|| self.resolve(path)).transpose()?;
        let constant = match (&value, view) {
            (Some(Value::Argument(argument)), View::Offset) => {
                return Ok(argument.offset.0.to_string());
            }
            (_, View::Offset) => return Err(format!("`{name}` is not in the kernarg segment")),
            (Some(Value::Constant(value)), _) => Some(*value),
            _ => self.memory.get(&name).copied(),
        };
        let range = match (constant, view) {
            (Some(constant), View::Whole) => return Ok(constant.to_string()),
            (Some(_), _) => return Err(format!("`{name}` is a constant, and has no registers")),
            (None, _) => self.note_use(&name, at).ok_or_else(|| self.why_absent(path))?,
        };
        match view {
            View::First => Ok(range.start.to_string()),
            View::Registers(start, end) if end <= range.len => {
                Ok(range.part(start, end - start).to_string())
            }
            View::Registers(..) => Err(format!("`{name}` has only {} register(s)", range.len)),
            _ => Ok(range.to_string()),
        }
    }

    fn why_absent(&self, path: &Path) -> String {
        let (name, root) = (path.to_string(), &path.root);
        if let Some(old) = self.bindings.iter().rfind(|binding| binding.name == name) {
            let line = self.template.statements[old.end].line;
            format!("`{name}` was released on line {line}, and there is no way to load it again")
        } else if self.live.contains_key(root) && !path.parts.is_empty() {
            format!("`{name}` is not a value: one register of `{root}` is `{{{root}:1}}`")
        } else if name == POINTER {
            format!("a kernel without arguments has no `{POINTER}` pointer")
        } else {
            self.layout.resolve(path).err().unwrap_or_else(|| format!("`{name}` has no registers"))
        }
    }

    fn check_unused(&self, name: &str) -> Result<(), String> {
        let is_param = self.layout.signature.params.iter().any(|param| param.name == name);
        if is_param
            || name == POINTER
            || self.live.contains_key(name)
            || self.memory.contains_key(name)
        {
            return Err(format!("the name `{name}` is in use"));
        }
        Ok(())
    }

    fn declare(&mut self, prefix: char, name: &str, len: usize, at: usize) -> Result<(), String> {
        self.check_unused(name)?;
        let (target, kind) = (self.entry.target, if prefix == 's' { "scalar" } else { "vector" });
        // From gfx90a on, a tuple of vector registers starts at an even one.
        let request = if prefix == 's' {
            Request::scalars(len)
        } else {
            Request::new(len).aligned(len.min(2))
        };
        let allocator = self.allocator(prefix);
        let allocator = allocator
            .ok_or_else(|| format!("{target} has no accumulation registers for `{name}`"))?;
        let range = allocator.allocate(&request);
        let range = range
            .ok_or_else(|| format!("out of {kind} registers for `{name}`, which needs {len}"))?;
        self.bind(name.into(), range, Origin::Temporary(at));
        Ok(())
    }

    fn declare_memory(&mut self, name: &str, size: usize) -> Result<(), String> {
        self.check_unused(name)?;
        let (offset, target) = (self.memory_size.next_multiple_of(MEMORY_ALIGN), self.entry.target);
        self.memory.insert(name.into(), offset);
        self.memory_size = offset + size;
        match Traits::of(target).workgroup_memory {
            limit if self.memory_size <= limit => Ok(()),
            limit => {
                Err(format!("`{name}` passes the {limit} bytes of workgroup memory of {target}"))
            }
        }
    }

    fn release_all(&mut self, path: &Path, at: usize) -> Result<(), String> {
        let whole = path.to_string();
        let names: Vec<_> =
            self.live.keys().filter(|name| is_within(name, &whole)).cloned().collect();
        // The pointer and unused arguments may have gone by themselves.
        let harmless = whole == POINTER || path.parts.is_empty() && self.is_param(path);
        if names.is_empty() && !harmless && self.resolve(path).is_err() {
            return Err(self.why_absent(path));
        }
        names.iter().for_each(|name| self.release(name, at));
        Ok(())
    }

    fn release(&mut self, name: &str, at: usize) {
        let Some(index) = self.live.remove(name) else { return };
        self.bindings[index].end = at;
        let range = self.bindings[index].range;
        if name == POINTER {
            self.loader.release_pointer();
        } else if self.loader.find(name).is_some() {
            self.loader.release(name);
        } else if let Some(allocator) = self.allocator(range.file.prefix) {
            allocator.release(range);
        }
    }

    fn bind(&mut self, name: String, range: Range, origin: Origin) {
        let end = self.template.statements.len();
        self.code.push(Line { source: None, text: format!("; {range} = {name}") });
        self.live.insert(name.clone(), self.bindings.len());
        self.bindings.push(Binding { name, range, origin, end, uses: Vec::new() });
    }

    fn note_use(&mut self, name: &str, at: usize) -> Option<Range> {
        let binding = &mut self.bindings[*self.live.get(name)?];
        binding.uses.push(at);
        Some(binding.range)
    }

    fn emit_loads(&mut self, source: Option<usize>) {
        self.loader.take_text().lines().for_each(|text| self.emit(source, text));
    }

    fn emit(&mut self, source: Option<usize>, text: &str) {
        self.code.push(Line { source, text: text.into() });
    }
}
