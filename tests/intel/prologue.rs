//! Runs a prologue's disassembly, to see which bytes it puts in which registers.
//!
//! It knows the instructions and the message formats, and nothing of the planner.

use std::collections::{BTreeMap, HashMap};

/// Where the dispatcher says that the payload is. The low bits of r0.0 hold something else.
const BASE: u64 = 0x10_0000;
const THREAD: u64 = 5;

/// What a register is filled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Memory, from this offset past the payload's address.
    Memory { offset: u64, bytes: usize },
    /// What another register held at the start.
    Register(usize),
}

struct Machine {
    register_bytes: usize,
    /// The bytes whose values are known, by register and offset.
    bytes: HashMap<(usize, usize), u8>,
    filled: BTreeMap<usize, Source>,
}

/// A register operand's register, byte and size.
pub fn operand(text: &str) -> Option<(usize, usize, usize)> {
    let (place, kind) = text.trim_start_matches(['-', '~']).strip_prefix('r')?.split_once(':')?;
    let (register, element) = place.split('<').next()?.split_once('.')?;
    let size = match kind {
        "b" | "ub" => 1,
        "w" | "uw" => 2,
        "q" | "uq" => 8,
        _ => 4,
    };
    Some((register.parse().ok()?, element.parse::<usize>().ok()? * size, size))
}

fn hex(text: &str) -> u64 {
    let digits = text.split(':').next().unwrap().trim_start_matches("0x");
    u64::from_str_radix(digits, 16).unwrap_or_else(|_| panic!("`{text}` is no number"))
}

impl Machine {
    fn load(&self, (register, byte, size): (usize, usize, usize)) -> u64 {
        (byte..byte + size).rfold(0, |high, at| high << 8 | u64::from(self.bytes[&(register, at)]))
    }

    fn store(&mut self, (register, byte, size): (usize, usize, usize), value: u64) {
        self.bytes.extend((0..size).map(|at| ((register, byte + at), (value >> (8 * at)) as u8)));
    }

    fn step(&mut self, instruction: &str) {
        let words: Vec<_> = instruction
            .split_whitespace()
            .filter(|word| *word != "(W)" && !word.starts_with('{'))
            .collect();
        let value = |text: &&str| operand(text).map_or_else(|| hex(text), |place| self.load(place));
        let (target, result) = match words[..] {
            ["nop"] | ["sync.allwr" | "sync.nop", ..] => return,
            [send @ ("send.dc0" | "send.ugm"), _, to, header, _, _, descriptor] => {
                return self.send(
                    send,
                    [to, header].map(|name| name[1..].parse().unwrap()),
                    hex(descriptor),
                );
            }
            ["mov", "(8|M0)", to, from] if let Some((source, 0, 4)) = operand(from) => {
                let held = self.filled.get(&source).copied().unwrap_or(Source::Register(source));
                self.filled.insert(operand(to).unwrap().0, held);
                return;
            }
            ["mov", "(8|M0)" | "(16|M0)", to, "0x0:ud"] => {
                return (0..8)
                    .for_each(|dword| self.store((operand(to).unwrap().0, 4 * dword, 4), 0));
            }
            ["and", "(1|M0)", to, a, b] => (to, value(&a) & value(&b)),
            ["add", "(1|M0)", to, a, b] => (to, value(&a) + value(&b)),
            ["mad", "(1|M0)", to, a, b, c] => (to, value(&a) + value(&b) * value(&c)),
            _ => panic!("`{instruction}` is not known in a prologue"),
        };
        self.store(operand(target).unwrap(), result);
    }

    fn send(&mut self, port: &str, [first, header]: [usize; 2], descriptor: u64) {
        let field = |shift: u32, bits: u32| (descriptor >> shift) as usize & ((1 << bits) - 1);
        let (address, bytes) = if port == "send.dc0" {
            assert_eq!(
                (field(14, 6), field(0, 8)),
                (0x21, 0xfd),
                "it is no aligned block read with a header"
            );
            (self.load((header, 8, 4)), [16_usize, 16, 32, 64, 128][field(8, 3)])
        } else {
            assert_eq!(
                (field(0, 6), field(9, 3), field(15, 1)),
                (0, 2, 1),
                "it is no transposed load of dwords"
            );
            (self.load((header, 0, 4)), 4 * [1, 2, 3, 4, 8, 16, 32, 64][field(12, 3)])
        };
        assert_eq!(
            bytes.div_ceil(self.register_bytes),
            field(20, 5),
            "the response has another length"
        );
        for index in 0..field(20, 5) {
            let offset = address - BASE + (index * self.register_bytes) as u64;
            self.filled.insert(
                first + index,
                Source::Memory { offset, bytes: bytes.min(self.register_bytes) },
            );
        }
    }
}

/// The registers that a thread fills when it starts at the offset `entry`.
pub fn fills(
    listing: &[(usize, String)],
    entry: usize,
    register_bytes: usize,
) -> BTreeMap<usize, Source> {
    let mut machine = Machine { register_bytes, bytes: HashMap::new(), filled: BTreeMap::new() };
    machine.store((0, 0, 4), BASE | 0x2a);
    machine.store((0, 8, 4), 0x7f00 | THREAD);
    assert!(
        listing.iter().all(|(offset, _)| *offset < entry)
            || listing.iter().any(|(offset, _)| *offset == entry)
    );
    listing
        .iter()
        .filter(|(offset, _)| *offset >= entry)
        .for_each(|(_, instruction)| machine.step(instruction));
    machine.filled
}
