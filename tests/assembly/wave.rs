//! Runs the scalar code that the loader writes.

use kernarg_abi::{Entry, Slot};
use std::ops::Range;

pub struct Wave<'a> {
    /// `None` until it is written.
    registers: [Option<u32>; 106],
    in_flight: Vec<(usize, u32)>,
    segment: &'a [u8],
    pub scc: bool,
}

const ADDRESS: [Option<u32>; 2] = [Some(0x1234_5600), Some(0x7f00)];

pub fn registers(operand: &str) -> Range<usize> {
    let numbers = operand.trim_matches(['s', '[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let range = first.parse().unwrap()..last.parse::<usize>().unwrap() + 1;
    assert_eq!(range.start % range.len().next_power_of_two().min(4), 0, "{operand} is misaligned");
    range
}

impl<'a> Wave<'a> {
    pub fn new(entry: Entry, segment: &'a [u8], firmware_preloads: bool) -> Self {
        let mut wave = Self { registers: [None; 106], in_flight: vec![], segment, scc: false };
        if let Some(pointer) = entry.kernarg_pointer() {
            wave.registers[pointer.0..][..2].copy_from_slice(&ADDRESS);
        }
        for dword in (0..entry.preloaded().0).filter(|_| firmware_preloads) {
            wave.registers[entry.first_preloaded().0 + dword] = Some(wave.dword(4 * dword));
        }
        wave
    }

    fn dword(&self, offset: usize) -> u32 {
        u32::from_le_bytes(*self.segment[offset..].first_chunk().expect("a load passes the end"))
    }

    fn read(&self, operand: &str) -> u32 {
        match (operand.strip_prefix("0x"), operand.parse()) {
            (Some(digits), _) => u32::from_str_radix(digits, 16).unwrap(),
            (_, Ok(value)) => value,
            _ => self.registers[registers(operand).start].expect("the register has no value"),
        }
    }

    pub fn clobber(&mut self, range: Range<usize>) {
        self.registers[range].fill(None);
    }

    pub fn run(&mut self, line: &str) {
        let words: Vec<_> = line.split(';').next().unwrap().split([' ', ',']).collect();
        let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
        let (to, value) = match words[..] {
            [] | ["1:"] | [".p2align" | "s_branch" | "s_nop" | "s_wait_alu" | "s_endpgm", ..] => {
                return;
            }
            ["s_waitcnt" | "s_wait_kmcnt", _] => {
                return self
                    .in_flight
                    .drain(..)
                    .for_each(|(at, value)| self.registers[at] = Some(value));
            }
            [load, to, base, offset] if load.starts_with("s_load") => {
                self.clobber(registers(to));
                assert_eq!(self.registers[registers(base)], ADDRESS, "{line} has lost its base");
                for (index, at) in registers(to).enumerate() {
                    self.in_flight.push((at, self.dword(self.read(offset) as usize + 4 * index)));
                }
                return;
            }
            ["s_mov_b64", to, from] => {
                return self.registers.copy_within(registers(from), registers(to).start);
            }
            ["s_cmp_lg_u32", a, b] => return self.scc = self.read(a) != self.read(b),
            ["s_mov_b32", to, from] => (to, self.read(from)),
            ["s_cselect_b32", to, a, b] => (to, self.read(if self.scc { a } else { b })),
            [operation, to, a, b] => {
                let (a, b) = (self.read(a), self.read(b));
                let value = match operation {
                    "s_bfe_u32" => a >> (b & 31) & ((1 << (b >> 16)) - 1),
                    "s_lshl_b32" => a << b,
                    "s_or_b32" => a | b,
                    _ => panic!("unknown instruction: {line}"),
                };
                self.scc = value != 0;
                (to, value)
            }
            _ => panic!("unknown instruction: {line}"),
        };
        self.registers[registers(to).start] = Some(value);
    }

    /// Whether these registers hold the slot's value, zero-extended.
    pub fn holds(&self, range: Range<usize>, slot: &Slot) -> bool {
        let mut bytes = self.segment[slot.offset.0..slot.end().0].to_vec();
        if let Some(bit) = slot.bit {
            bytes[0] = bytes[0] >> bit & 1;
        }
        bytes.resize(slot.size.next_multiple_of(4), 0);
        let dwords = bytes.as_chunks().0.iter().map(|&dword| Some(u32::from_le_bytes(dword)));
        self.registers[range].iter().copied().eq(dwords)
    }
}
