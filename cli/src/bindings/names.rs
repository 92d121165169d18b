//! Rust identifiers for names from a file.

use heck::ToSnakeCase;
use std::collections::{HashMap, HashSet};

/// Keywords, and names that the declarations themselves need.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield core std kernarg kernel bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 \
    u16 u32 u64 u128 usize";

/// Hands out identifiers that differ from each other.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Names {
    /// `wanted` in ASCII snake case, or `fallback` if nothing is left of it. It never starts with
    /// an underscore, which marks padding.
    pub fn unique(&mut self, wanted: &str, fallback: &str) -> String {
        let mut stem = wanted.replace(|it: char| !it.is_ascii_alphanumeric(), "_").to_snake_case();
        if !stem.starts_with(|first: char| first.is_ascii_alphabetic()) {
            stem = format!("{fallback}_{stem}").trim_end_matches('_').to_owned();
        }
        let is_reserved = RESERVED.split(' ').any(|word| word == stem);
        let mut name = if is_reserved { format!("{stem}_") } else { stem.clone() };
        while !self.taken.insert(name.clone()) {
            let count = self.repeats.entry(stem.clone()).or_insert(1);
            *count += 1;
            name = format!("{stem}_{count}");
        }
        name
    }
}

/// A C++ function's own name, without its namespace, template arguments and parameters. Any other
/// symbol stays whole.
pub fn unmangled(symbol: &str) -> &str {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return symbol };
    let (nested, mut rest) =
        mangled.strip_prefix('N').map_or((false, mangled), |rest| (true, rest));
    let mut name = symbol;
    while let Some((part, after)) = length_prefixed(rest.trim_start_matches('L')) {
        (name, rest) = (part, after);
        if !nested {
            break;
        }
    }
    name
}

fn length_prefixed(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    rest.split_at_checked(text[..text.len() - rest.len()].parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpp_symbols_lose_their_decoration() {
        let symbols = ["_Z4fill3Odd", "_ZN2ns4gemmILi4EEEvPf", "_ZL5localv", "_Z99x", "plain"];
        assert_eq!(symbols.map(unmangled), ["fill", "gemm", "local", "_Z99x", "plain"]);
    }

    #[test]
    fn names_are_valid_and_distinct() {
        let mut names = Names::default();
        let wanted = ["ptrA", "ptr_a", "ptr_a_2", "Self", "self", "2d", "é", "_x", "t.dims[2]"];
        let expected =
            ["ptr_a", "ptr_a_2", "ptr_a_2_2", "self_", "self_2", "arg_2d", "arg", "x", "t_dims_2"];
        assert_eq!(wanted.map(|name| names.unique(name, "arg")), expected);
    }
}
