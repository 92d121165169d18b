//! Prints the lines that kernels send, with the formats that stayed on the host.

use kernarg_abi::print::{DROPPED, LINES, MAX_VALUES, RETIRED, SLOT_WORDS};
use kernarg_device::print::{Kind, Value};
use std::collections::HashMap;
use std::fmt::{self, Formatter};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

pub(crate) type Ring = [[AtomicU64; SLOT_WORDS]; 1 + LINES];
/// The header's word in which the host counts the lines that it has printed.
const PRINTED: usize = RETIRED + 1;

static ALL_DROPPED: AtomicU64 = AtomicU64::new(0);

/// How many lines of [`println!`](crate::println) this process knows to have found no room.
pub fn dropped_lines() -> u64 {
    ALL_DROPPED.load(SeqCst)
}

/// The format of one `println!`.
#[derive(Debug)]
pub struct Format {
    /// What a kernel sends for it.
    pub number: u64,
    /// Prints values with it.
    pub print: fn(&[Received; MAX_VALUES]),
    /// Its string, for bundles.
    pub text: &'static str,
    /// The name of each value, which is empty for a positional one.
    pub names: &'static [&'static str],
}

inventory::collect!(Format);

/// Prints a line. A closed pipe is no fault of the kernel's.
pub fn line(text: fmt::Arguments<'_>) {
    let _ = writeln!(io::stdout(), "{text}");
}

/// Prints the lines that are whole, and frees their slots. One thread at a time calls this.
pub(crate) fn relay(kernel: &str, [header, slots @ ..]: &Ring) {
    let (before, retired) = (header[PRINTED].load(SeqCst), header[RETIRED].load(SeqCst));
    let mut printed = before;
    while let [number, kinds, words @ ..] = &slots[printed as usize % LINES]
        && let number @ 1.. = take(number)
    {
        let values = std::array::from_fn(|index| {
            let kind = Kind::ALL.get((kinds.load(SeqCst) >> (4 * index) & 15) as usize);
            let [low, high] = [0, 1].map(|half| u128::from(words[2 * index + half].load(SeqCst)));
            Received(Value(kind.copied().unwrap_or(Kind::Unsigned), high << 64 | low))
        });
        print(kernel, number, &values);
        printed += 1;
    }
    let dropped = header[DROPPED].load(SeqCst);
    if printed + dropped == retired {
        return;
    }
    header[PRINTED].store(printed, SeqCst);
    header[RETIRED].store(printed + dropped, SeqCst);
    if let new @ 1.. = dropped.saturating_sub(retired - before) {
        ALL_DROPPED.fetch_add(new, SeqCst);
        let _ = writeln!(
            io::stderr(),
            "`{kernel}` dropped {new} lines: it has room for {LINES} between two waits"
        );
    }
}

/// A swap would write a word that the device is about to.
fn take(word: &AtomicU64) -> u64 {
    let value = word.load(SeqCst);
    if value != 0 {
        word.store(0, SeqCst);
    }
    value
}

fn print(kernel: &str, number: u64, values: &[Received; MAX_VALUES]) {
    static FORMATS: LazyLock<HashMap<u64, &Format>> = LazyLock::new(|| {
        inventory::iter::<Format>().map(|format| (format.number, format)).collect()
    });
    if let Some(format) = FORMATS.get(&number) {
        return (format.print)(values);
    }
    #[cfg(feature = "bundle")]
    if let Some(text) = crate::bundle::line(number, values) {
        return line(format_args!("{text}"));
    }
    line(format_args!("(a line of `{kernel}`, whose format is not in this program)"));
}

/// A value from a GPU, which is formatted as its own type would be.
#[derive(Clone, Copy)]
pub struct Received(pub(crate) Value);

/// rustc has checked each format against the real types, so no other kind comes.
macro_rules! formats {
    ($($trait:ident: $($kind:ident)*;)*) => {$(
        impl fmt::$trait for Received {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                match self.0 {
                    $(Value(Kind::$kind, bits) => fmt::$trait::fmt(&formats!(@$kind bits), f),)*
                    #[allow(unreachable_patterns)]
                    _ => f.pad("?"),
                }
            }
        }
    )*};
    (@Unsigned $bits:ident) => { $bits };
    (@I8 $bits:ident) => { ($bits as i8) };
    (@I16 $bits:ident) => { ($bits as i16) };
    (@I32 $bits:ident) => { ($bits as i32) };
    (@I64 $bits:ident) => { ($bits as i64) };
    (@I128 $bits:ident) => { ($bits as i128) };
    (@F32 $bits:ident) => { f32::from_bits($bits as u32) };
    (@F64 $bits:ident) => { f64::from_bits($bits as u64) };
    (@Bool $bits:ident) => { ($bits != 0) };
    (@Char $bits:ident) => { char::from_u32($bits as u32).unwrap_or_default() };
    (@Pointer $bits:ident) => { std::ptr::without_provenance::<u8>($bits as usize) };
}

formats! {
    Display: Unsigned I8 I16 I32 I64 I128 F32 F64 Bool Char;
    Debug: Unsigned I8 I16 I32 I64 I128 F32 F64 Bool Char Pointer;
    Binary: Unsigned I8 I16 I32 I64 I128;
    Octal: Unsigned I8 I16 I32 I64 I128;
    LowerHex: Unsigned I8 I16 I32 I64 I128;
    UpperHex: Unsigned I8 I16 I32 I64 I128;
    LowerExp: Unsigned I8 I16 I32 I64 I128 F32 F64;
    UpperExp: Unsigned I8 I16 I32 I64 I128 F32 F64;
    Pointer: Pointer;
}
