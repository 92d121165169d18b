//! Takes line numbers out of a kernel's IR, so that its cached code outlasts an edit above it.

use super::faults::location;
use super::refuse::is_anonymous;
use crate::FaultSite;
use crate::llvm::Module;

/// Marks an index where a line was. Code that is linked later keeps its lines.
const INDEX: u32 = 1 << 31;

/// The lines at which a kernel can panic.
#[derive(Default)]
pub(crate) struct Lines(Vec<u32>);

impl Lines {
    pub fn take(module: &Module<'_>) -> Self {
        let mut lines = Vec::new();
        let reads = |name: String| name.contains("8location8Location") && !name.contains("6caller");
        let reads_a_line = module.functions().any(|it| reads(it.name()));
        for global in module.globals().filter(|it| it.is_constant_global() && !reads_a_line) {
            let Some((file, line)) = location(global).filter(|(file, _)| file.ends_with(".rs"))
            else {
                continue;
            };
            let index = lines.iter().position(|&known| known == line).unwrap_or_else(|| {
                lines.push(line);
                lines.len() - 1
            });
            let numbers =
                [file.len() as u64, u64::from(INDEX | index as u32)].map(u64::to_le_bytes);
            let fields = global.initializer().expect("it holds a location");
            let numbers = module.context.byte_string(numbers.as_flattened());
            global.set_initializer(module.context.packed(&[fields.operand(0), numbers]));
        }
        let defined = module.globals().filter(|global| !global.is_declaration());
        defined.filter(|global| is_anonymous(&global.name())).for_each(|it| it.set_name(""));
        Self(lines)
    }

    /// Puts the line back into an error that starts with `file:line: `.
    pub fn restore_in(&self, error: &str) -> String {
        let restored = || {
            let (place, rest) = error.split_once(": ")?;
            let (file, line) = place.rsplit_once(':')?;
            let line = self.0.get(line.parse::<u32>().ok()?.checked_sub(INDEX)? as usize)?;
            Some(format!("{file}:{line}: {rest}"))
        };
        restored().unwrap_or_else(|| error.to_owned())
    }

    pub fn restore(&self, sites: &mut [FaultSite]) {
        for site in sites.iter_mut().filter(|site| site.line & INDEX != 0) {
            site.line = self.0[(site.line & !INDEX) as usize];
        }
    }
}
