//! Turns a bundle's kernel into one that devices can launch.

use super::{Bundle, Kernel, print};
use crate::code::{Built, FaultSite};
use crate::foreign::kept;
use crate::record::{KernelRecord, Source};
use kernarg_abi::{Arena, Kind, Layout, Param, Shape, Signature};
use kernarg_binary::Error;
use kernarg_binary::bundle::Contents;
use std::any::TypeId;

/// The kernel's record. With a declaration, that is checked first.
pub(crate) fn import(
    bundle: &Bundle,
    kernel: &Kernel,
    declaration: Option<(TypeId, &Signature<'static>)>,
) -> Result<&'static KernelRecord, Error> {
    // Nothing is kept of a kernel that is refused.
    match declaration {
        Some((_, declared)) => kernel.check(declared)?,
        None => _ = kernel.layout(&Arena::new())?,
    }
    print::learn(bundle.formats());
    let objects = kernel.code.iter().map(|it| (kept::text(&it.target), kept::bytes(&it.bytes)));
    let objects: Vec<_> = objects.collect();
    let rest = vec![Kernel { code: Vec::new(), ..kernel.clone() }];
    let rest = kept::bytes(&Contents { kernels: rest, formats: Vec::new() }.encode());
    let parts = objects.iter().flat_map(|(target, bytes)| [target.as_bytes(), bytes]);
    Ok(kept::record(declaration.map(|it| it.0), parts.chain([rest]).collect(), || {
        let arena = kept::value(Arena::new());
        let mut layout = kernel.layout(arena).expect("it has just been read");
        if let Some((_, declared)) = declaration {
            layout.signature = arena.keep(as_declared(declared, layout.signature, arena));
        }
        let faults = kernel.faults.iter().map(|(cause, file, line)| {
            let [cause, file] =
                [cause, file].map(|text| kept::text(&kernarg_binary::printable(text)));
            FaultSite { cause, file, line: *line }
        });
        let (symbol, faults) = (kept::text(&kernel.symbol), faults.collect::<Vec<_>>().leak());
        let built = kept::value(Built { symbol, faults, ..Built::EMPTY });
        KernelRecord {
            layout: arena.keep::<Layout<'_>>(layout),
            source: Source::File { built, objects: objects.clone().leak() },
            on_cpu: None,
        }
    }))
}

/// The stored signature, with each parameter at the index that the declaration gives it. Built-ins
/// have no leaves, so they can go last.
fn as_declared<'a>(
    declared: &Signature<'a>,
    stored: &Signature<'a>,
    arena: &'a Arena,
) -> Signature<'a> {
    let is_builtin = |param: &&Param<'_>| matches!(param.shape.kind, Kind::Builtin(_));
    let passed = declared.params.iter().map(|param| match is_builtin(&param) {
        true => Param::new(param.name, Shape::UNIT),
        false => *param,
    });
    let params = arena.list(passed.chain(stored.params.iter().filter(is_builtin).copied()));
    Signature { params, uses: &[], ..*stored }
}
