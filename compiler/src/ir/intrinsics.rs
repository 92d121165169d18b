//! Turns the chains of hooks that `kernarg_device::expert::raw` writes into intrinsics and assembly.
//!
//! Each chain first becomes a call of a function that is only declared. Those that outlast
//! simplifying, with their constants now known, are checked and get their instruction.

use super::{INLINE, PROVIDED, faults};
use crate::llvm::{Builder, Linkage, Machine, Module, Type, Value, intrinsic_type};
use crate::{Result, probe};
use kernarg_abi::{Entry, Target};

const OPERAND: &str = "__kernarg_raw_operand";
const CALL: &str = "__kernarg_raw_call";
const LOST: &str = "an intrinsic's text or types are not constants";

pub(super) fn are_called(module: &Module<'_>) -> bool {
    !module.calls(CALL).is_empty()
}

/// An operand's type in Rust's memory, and as the instruction has it.
#[derive(Clone, PartialEq)]
struct Operand {
    stored: String,
    used: String,
}

impl Operand {
    fn read(link: Value) -> Option<Self> {
        let element = text(link.operand(2))?;
        let (stored, used) = match (link.operand(3).integer()?, link.operand(4).integer()?) {
            (0, 0) if element == "i1" => ("i8".into(), element),
            (0, 0) => (element.clone(), element),
            (0, space) => (element, format!("ptr addrspace({space})")),
            (lanes, _) => (format!("<{lanes} x {element}>"), format!("<{lanes} x {element}>")),
        };
        Some(Self { stored, used })
    }

    /// The casts from the stored type to the used one, and back.
    fn casts(&self) -> [&'static str; 2] {
        match &*self.stored {
            stored if stored == self.used => ["bitcast"; 2],
            "i8" => ["trunc", "zext"],
            "ptr" => ["addrspacecast"; 2],
            _ => ["inttoptr", "ptrtoint"],
        }
    }
}

fn text(pointer: Value) -> Option<String> {
    String::from_utf8(pointer.initializer()?.bytes()?).ok()
}

/// The type of a function that returns these.
fn result_type<'a>(types: impl Iterator<Item = &'a String>) -> String {
    match &types.map(String::as_str).collect::<Vec<_>>()[..] {
        [] => "void".into(),
        [only] => (*only).into(),
        several => format!("{{ {} }}", several.join(", ")),
    }
}

#[derive(Clone, PartialEq)]
struct Call {
    /// Its kind and its texts, with a NUL between them.
    text: String,
    /// `file:line`
    site: String,
    inputs: Vec<Operand>,
    outputs: Vec<Operand>,
}

/// The calls whose instructions are yet to be written.
pub(super) struct Pending(Vec<Call>);

fn placeholder(index: usize) -> String {
    format!("{PROVIDED}raw.{index}")
}

impl Pending {
    /// Once the body is inlined, replaces each chain with loads, one call and stores.
    pub fn gather(module: &Module<'_>) -> Result<Self> {
        let mut pending = Self(Vec::new());
        for last in module.calls(CALL) {
            pending.replace(module, last).ok_or(LOST)?;
        }
        while let links @ [_, ..] = &*module.calls(OPERAND) {
            let unused: Vec<_> = links.iter().filter(|link| link.users().is_empty()).collect();
            unused.first().ok_or(LOST)?;
            unused.into_iter().for_each(|link| link.erase());
        }
        Ok(pending)
    }

    /// The functions that stand for the calls.
    pub fn placeholders(&self, module: &Module<'_>) -> Vec<Value> {
        (0..self.0.len()).filter_map(|index| module.function(&placeholder(index))).collect()
    }

    fn replace(&mut self, module: &Module<'_>, last: Value) -> Option<()> {
        let earlier = |link: &Value| Some(link.operand(0)).filter(|it| it.integer().is_none());
        let mut links: Vec<_> = std::iter::successors(earlier(&last), earlier).collect();
        links.reverse();
        let (inputs, outputs): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|link| link.operand(1).integer() == Some(0));
        let operands =
            |links: &[Value]| links.iter().copied().map(Operand::read).collect::<Option<_>>();
        let (file, line) = faults::location(last.operand(2)).unwrap_or_default();
        let call = Call {
            text: text(last.operand(1))?,
            site: format!("{file}:{line}"),
            inputs: operands(&inputs)?,
            outputs: operands(&outputs)?,
        };
        let index = self.0.iter().position(|known| *known == call).unwrap_or(self.0.len());
        if index == self.0.len() {
            let attributes = "convergent nomerge nounwind willreturn";
            let name = placeholder(index);
            let declared =
                module.context.parse_text(&format!("declare {}", call.header(&name))).ok()?;
            let function = module.declare_like(&name, declared.function(&name)?);
            function.add_attributes(&attributes.split(' ').collect::<Vec<_>>());
            self.0.push(call);
        }
        let function = module.function(&placeholder(index))?;
        let (builder, address) =
            (Builder::before(module.context, last), |it: &Value| it.operand(5));
        let types = (0..).map(|param| function.param(param).type_of());
        let loaded = inputs.iter().map(address).zip(types).map(|(at, of)| builder.load(of, at, 1));
        let result = builder.call(function, &loaded.collect::<Vec<_>>());
        for (field, at) in (0..).zip(outputs.iter().map(address)) {
            let value = if outputs.len() == 1 { result } else { builder.field(result, field) };
            builder.store_aligned(value, at, 1);
        }
        last.erase();
        Some(())
    }

    /// Once the body is simplified, checks what is left against the target, and writes it.
    pub fn lower(self, module: &Module<'_>, entry: &Entry, machine: &Machine) -> Result<()> {
        let mut written = Vec::<(String, Value)>::new();
        for (index, pending) in self.0.iter().enumerate() {
            for call in module.calls(&placeholder(index)) {
                let constants: Vec<_> = call.operands().map(Value::integer).collect();
                let located = |problem| format!("{}: {problem}", pending.site);
                let definition = pending.definition(&constants);
                if !written.iter().any(|(known, _)| *known == definition) {
                    let part = pending.check(module, &definition, entry).map_err(located)?;
                    machine.adopt(&part);
                    module.link(part)?;
                    let function = module.function(probe::SUBJECT).ok_or(LOST)?;
                    function.set_linkage(Linkage::Internal);
                    function.set_name("");
                    written.push((definition.clone(), function));
                }
                let found = written.iter().find(|(known, _)| *known == definition).ok_or(LOST)?;
                call.set_operand(call.operand_count() - 1, found.1);
            }
        }
        if written.is_empty() { Ok(()) } else { module.run_passes(INLINE, Some(machine)) }
    }
}

impl Call {
    fn parts(&self) -> [&str; 3] {
        let mut parts = self.text.splitn(3, '\0');
        [(); 3].map(|()| parts.next().unwrap_or_default())
    }

    fn header(&self, name: &str) -> String {
        let params = self.inputs.iter().enumerate().map(|(at, it)| format!("{} %s{at}", it.stored));
        let result = result_type(self.outputs.iter().map(|output| &output.stored));
        format!("{result} @{name}({})", params.collect::<Vec<_>>().join(", "))
    }

    /// A function that holds the instruction, with integer constants written into it.
    fn definition(&self, constants: &[Option<i64>]) -> String {
        let (mut steps, mut arguments) = (String::new(), Vec::new());
        for (index, (input, constant)) in self.inputs.iter().zip(constants).enumerate() {
            let (Operand { stored, used }, [cast, _]) = (input, input.casts());
            steps += &format!("%a{index} = {cast} {stored} %s{index} to {used}\n");
            arguments.push(match constant {
                Some(value) if used.starts_with('i') && used != "i128" => format!("{used} {value}"),
                _ => format!("{used} %a{index}"),
            });
        }
        let result = result_type(self.outputs.iter().map(|output| &output.used));
        let ([kind, text, constraints], arguments) = (self.parts(), arguments.join(", "));
        let assembly = format!("{}, {}({arguments}) convergent", quoted(text), quoted(constraints));
        steps += if self.outputs.is_empty() { "" } else { "%result = " };
        steps += &match kind {
            "intrinsic" => format!("call {result} @{}({arguments})\n", quoted(text)),
            "assembly" => format!("call {result} asm sideeffect {assembly} nounwind\n"),
            "pure" => format!("call {result} asm {assembly} nounwind willreturn memory(none)\n"),
            _ => {
                let first = self.outputs.iter().chain(&self.inputs).next();
                text.replace("$T", first.map_or("", |operand| &operand.used)) + "\n"
            }
        };
        let header = self.header(probe::SUBJECT);
        format!(
            "define {header} alwaysinline convergent nounwind {{\n{steps}{}\n}}\n",
            self.ending(&result)
        )
    }

    /// Returns `%result`, of the type `result`, in the types that Rust stores.
    fn ending(&self, result: &str) -> String {
        let whole = result_type(self.outputs.iter().map(|output| &output.stored));
        let back = |output: &Operand, value: &str| {
            format!("{} {} {value} to {}", output.casts()[1], output.used, output.stored)
        };
        match &self.outputs[..] {
            [] => "ret void".into(),
            [only] => format!("%stored = {}\nret {whole} %stored", back(only, "%result")),
            several => {
                let (mut steps, mut so_far) = (String::new(), "poison".to_owned());
                for (at, output) in several.iter().enumerate() {
                    steps += &format!(
                        "%field{at} = extractvalue {result} %result, {at}
                        %stored{at} = {}
                        %whole{at} = insertvalue {whole} {so_far}, {} %stored{at}, {at}\n",
                        back(output, &format!("%field{at}")),
                        output.stored
                    );
                    so_far = format!("%whole{at}");
                }
                format!("{steps}ret {whole} {so_far}")
            }
        }
    }

    /// Reads `definition`, if it is right and the target can run it.
    fn check<'c>(
        &self,
        module: &Module<'c>,
        definition: &str,
        entry: &Entry,
    ) -> Result<Module<'c>> {
        let [kind, name, _] = self.parts();
        let is_intrinsic = kind == "intrinsic";
        let what = match is_intrinsic {
            true => format!("`{}`", name.escape_debug()),
            false => "this assembly".to_owned(),
        };
        let takes = match is_intrinsic.then(|| intrinsic_type(module.context, name)) {
            Some(None) => return Err(format!("LLVM has no intrinsic {what}")),
            Some(Some(takes)) => takes,
            None => None,
        };
        let part = module.context.parse_text(definition);
        let part = part.and_then(|part| part.verify().map(|()| part));
        let part = part.map_err(|problem| self.mismatch(&what, takes, &problem))?;
        if kind != "instruction" {
            probe::run(definition, &self.header(probe::SUBJECT), entry).map_err(|problem| {
                lacking(entry.target, &what, if is_intrinsic { "" } else { &problem })
            })?;
        }
        Ok(part)
    }

    fn mismatch(&self, what: &str, takes: Option<Type>, problem: &str) -> String {
        if problem.contains("immarg operand has non-immediate") {
            return format!(
                "{what} needs a constant for an argument that is known only at run time"
            );
        }
        let inputs: Vec<_> = self.inputs.iter().map(|input| &*input.used).collect();
        let result = result_type(self.outputs.iter().map(|output| &output.used));
        let given = format!("{result} ({})", inputs.join(", "));
        match takes.map(|takes| takes.to_string()).filter(|takes| *takes != given) {
            Some(takes) => format!("{what} has the type `{takes}`, and is called as `{given}`"),
            None => format!("{what} cannot be called as `{given}`: {}", reason(problem)),
        }
    }
}

/// The gist of one of LLVM's messages.
fn reason(problem: &str) -> String {
    let line = problem.lines().next().unwrap_or_default();
    let after = |line: &str, mark| line.rsplit(mark).next().unwrap_or_default().to_owned();
    let text = after(&after(line, "error: "), "on a GPU: ");
    match text.split_once(": ") {
        Some((place, rest)) if place.starts_with('<') => rest.to_owned(),
        _ => text,
    }
}

fn lacking(target: Target, what: &str, problem: &str) -> String {
    let problem =
        if problem.is_empty() { String::new() } else { format!(" ({})", reason(problem)) };
    format!(
        "{target} cannot run {what}{problem}: guard it with `if expert::has(…)` or \
         `if expert::target() != Some(Target::{target:?})`, or leave {target} out with \
         `#[kernel(targets(…))]`"
    )
}

/// A string of LLVM's IR that holds exactly `text`.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}
