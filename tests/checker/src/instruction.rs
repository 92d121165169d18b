//! Instructions, parsed from llvm-objdump's text.

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum File {
    /// `s0`, `s1`, …
    Scalar,
    /// `v0`, `v1`, …
    Vector,
    /// `a0`, `a1`, …
    Accumulator,
    /// `ttmp0`, `ttmp1`, …
    Trap,
    /// The halves of `vcc`.
    Vcc,
    /// The halves of `exec`.
    Exec,
    /// The scalar condition, in bit 0.
    Scc,
    /// One lane of a vector register, 64 to each, where compilers spill scalar registers.
    Lane,
}

/// A 32-bit register, by kind and number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub File, pub u32);

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub first: Register,
    pub count: u32,
    /// The first bit of the half that `.l` or `.h` names.
    pub half: Option<usize>,
    /// It is negated or otherwise changed on the way in.
    pub modified: bool,
}

impl Span {
    pub const fn new(first: Register, count: u32) -> Self {
        Self { first, count, half: None, modified: false }
    }

    pub fn registers(self) -> impl Iterator<Item = Register> {
        let Register(file, first) = self.first;
        (first..first + self.count).map(move |number| Register(file, number))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.registers().any(|register| other.registers().any(|other| other == register))
    }

    fn parse(token: &str) -> Option<Self> {
        let inner = token.rsplit('(').next()?.trim_matches(['-', '|', ')']);
        let (name, half) = match inner.split_once('.') {
            Some((name, half)) => (name, Some(if half == "h" { 16 } else { 0 })),
            None => (inner, None),
        };
        let (file, numbers) =
            name.split_at(name.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(name.len()));
        let file = match file {
            "s" => File::Scalar,
            "v" => File::Vector,
            "a" => File::Accumulator,
            "ttmp" => File::Trap,
            "vcc" => File::Vcc,
            "exec" => File::Exec,
            _ => return None,
        };
        let (first, last) = match numbers {
            "" => (0, 1),
            "_lo" => (0, 0),
            "_hi" => (1, 1),
            _ => {
                let mut ends = numbers.trim_matches(['[', ']']).split(':').map(str::parse::<u32>);
                let first = ends.next()?.ok()?;
                (first, ends.next().unwrap_or(Ok(first)).ok()?)
            }
        };
        let modified = inner.len() != token.len();
        Some(Self { first: Register(file, first), count: last + 1 - first, half, modified })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand {
    Registers(Span),
    Number(i64),
    Other,
}

/// An instruction, or one half of a dual one.
#[derive(Debug)]
pub(crate) struct Operation {
    /// The mnemonic, without the suffix that names its encoding.
    pub name: String,
    pub operands: Vec<Operand>,
    modifiers: Vec<String>,
    /// How many of the first operands are written.
    pub outputs: usize,
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub address: u64,
    pub end: u64,
    pub text: String,
    pub operations: Vec<Operation>,
    /// Where it goes if it is a relative branch.
    pub target: Option<u64>,
}

pub(crate) fn parse_number(text: &str) -> Option<i64> {
    let text = text.strip_prefix("lit64(").map_or(text, |literal| literal.trim_end_matches(')'));
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    Some((u64::from_str_radix(digits, radix).ok()? as i64).wrapping_mul(sign))
}

impl Instruction {
    /// Reads a line such as `s_branch 58 // 000000001614: BF82003A`.
    pub fn parse(line: &str) -> Option<Self> {
        let (text, comment) = line.split_once("//")?;
        let (address, encoding) = comment.split_once(':')?;
        let address = u64::from_str_radix(address.trim(), 16).ok()?;
        let words =
            || encoding.split_whitespace().map_while(|word| u32::from_str_radix(word, 16).ok());
        let (text, end) = (text.trim(), address + 4 * words().count() as u64);
        let target = (text.starts_with("s_branch") || text.starts_with("s_cbranch"))
            .then_some(end.wrapping_add_signed(4 * i64::from(words().next()? as i16)));
        let operations = text.split("::").map(Operation::parse).collect();
        Some(Self { address, end, text: text.to_owned(), operations, target })
    }

    pub fn name(&self) -> &str {
        &self.operations[0].name
    }
}

impl Operation {
    fn parse(text: &str) -> Self {
        let mut tokens = text.split_whitespace();
        let mnemonic = tokens.next().unwrap_or_default();
        let bare =
            ["_e32", "_e64", "_sdwa"].iter().find_map(|suffix| mnemonic.strip_suffix(suffix));
        let name = bare.unwrap_or(mnemonic).replace("v_dual_", "v_");
        let mut operation = Self { name, operands: vec![], modifiers: vec![], outputs: 0 };
        let mut more_operands = true;
        for token in tokens {
            let word = token.trim_end_matches(',');
            if more_operands {
                let registers = Span::parse(word).map(Operand::Registers);
                let number = || parse_number(word).map(Operand::Number);
                let nothing = matches!(word, "off" | "null").then_some(Operand::Number(0));
                operation
                    .operands
                    .push(registers.or_else(number).or(nothing).unwrap_or(Operand::Other));
            } else {
                operation.modifiers.push(word.to_owned());
            }
            more_operands = token.ends_with(',');
        }
        if mnemonic == "v_dual_cndmask_b32" && operation.operands.len() == 3 {
            operation.operands.push(Operand::Registers(Span::new(Register(File::Vcc, 0), 1)));
        }
        operation.outputs = operation.count_outputs().min(operation.operands.len());
        operation
    }

    fn count_outputs(&self) -> usize {
        let has = |parts: &[&str]| parts.iter().any(|part| self.name.contains(part));
        if self.name.starts_with("v_cmpx") {
            // From gfx10 it writes only `exec`.
            self.operands.len().saturating_sub(2)
        } else if self.name.starts_with("v_") {
            1 + usize::from(has(&["_co_", "div_scale", "mad_u64_u32", "mad_i64_i32", "swap"]))
        } else if self.name.starts_with("ds_") {
            has(&["read", "load", "rtn", "permute", "swizzle", "append", "consume"]).into()
        } else if has(&["atomic"]) {
            let returns = |word: &String| word == "glc" || word == "sc0" || word.contains("RETURN");
            self.modifiers.iter().any(returns).into()
        } else {
            let only_reads =
                ["store", "s_cmp", "s_bitcmp", "s_setreg", "s_set_", "s_wait", "prefetch", "_lds"];
            (!has(&only_reads)).into()
        }
    }

    /// What follows `name:`, or the empty text for a bare `name`.
    pub fn modifier(&self, name: &str) -> Option<&str> {
        self.modifiers.iter().find_map(|word| {
            let (key, value) = word.split_once(':').unwrap_or((word, ""));
            (key == name).then_some(value)
        })
    }

    pub fn span(&self, operand: usize) -> Option<Span> {
        match self.operands.get(operand)? {
            Operand::Registers(span) => Some(*span),
            _ => None,
        }
    }

    pub fn written(&self) -> impl Iterator<Item = Span> {
        (0..self.outputs).filter_map(|operand| self.span(operand))
    }

    pub fn read(&self) -> impl Iterator<Item = Span> {
        (self.outputs..self.operands.len()).filter_map(|operand| self.span(operand))
    }
}
