//! Kernels whose code comes from a file.

mod declared;
pub(crate) mod kept;

use crate::code::{Built, Launch};
use crate::record::{KernelRecord, Source};
use crate::{Error, Result};
use kernarg_abi::{Layout, check};
use kernarg_device::Planned;
use std::any::TypeId;
use std::fmt;

/// A kernel that was loaded. The type that `#[kernel(foreign)]` defines holds one.
#[derive(Clone, Copy)]
pub struct Foreign(pub(crate) &'static KernelRecord);

impl Foreign {
    /// Finds `symbol` in a file, and compares it with the declaration `K`.
    pub fn load<K: Launch>(file: &[u8], symbol: &str) -> Result<Self> {
        let declared = const {
            check::all(Planned::<K>::LAYOUT, &[]);
            Planned::<K>::LAYOUT
        };
        load(TypeId::of::<K>(), declared, file, symbol)
            .map(Self)
            .map_err(|cause| refusal(symbol, cause))
    }

    /// What launches it.
    #[inline(always)]
    pub fn record(self) -> &'static KernelRecord {
        self.0
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.layout.signature.name.fmt(f)
    }
}

pub(crate) fn refusal(kernel: &str, cause: impl fmt::Display) -> Error {
    Error::File(format!("cannot load `{}`: {cause}", kernel.escape_debug()))
}

type Failure = Box<dyn std::error::Error>;

fn load(
    declaration: TypeId,
    declared: &Layout<'static>,
    file: &[u8],
    symbol: &str,
) -> Result<&'static KernelRecord, Failure> {
    #[cfg(feature = "bundle")]
    if kernarg_binary::bundle::is_bundle(file) {
        let bundle = crate::bundle::Bundle::read(file)?;
        let kernel = &bundle.kernels()[bundle.position(symbol)?];
        return Ok(crate::bundle::import(
            &bundle,
            kernel,
            Some((declaration, declared.signature)),
        )?);
    }
    let mut objects = kernarg_binary::read(file)?;
    let names: Vec<_> = objects.iter().flat_map(|it| &it.kernels).map(|it| &*it.name).collect();
    if !names.contains(&symbol) {
        return Err(missing(names).into());
    }
    objects.retain(|object| object.kernel(symbol).is_ok());
    if objects.iter().flat_map(|object| &object.kernels).any(|kernel| kernel.module.is_some()) {
        return Err(
            "kernarg's own kernels load from a bundle, with the cargo feature `bundle`".into()
        );
    }
    let (slots, frame) = declared::fit(declared, &objects, symbol)?;
    let objects = objects.iter().map(|it| (kept::text(&it.target), kept::bytes(&it.bytes)));
    let (objects, symbol) = (objects.collect::<Vec<_>>(), kept::text(symbol));
    let parts = objects.iter().map(|(_, bytes)| *bytes).chain([symbol.as_bytes()]).collect();
    Ok(kept::record(Some(declaration), parts, || KernelRecord {
        layout: kept::value(Layout { slots: slots.leak(), frame, ..*declared }),
        source: Source::File {
            built: kept::value(Built { symbol, ..Built::EMPTY }),
            objects: objects.leak(),
        },
        on_cpu: None,
    }))
}

/// Says what a file has instead of the kernel that was asked for.
pub(crate) fn missing(mut names: Vec<&str>) -> String {
    const MOST: usize = 8;
    names.sort_unstable();
    names.dedup();
    let shown = names.iter().take(MOST).map(|name| format!("`{}`", name.escape_debug()));
    let (shown, more) = (shown.collect::<Vec<_>>().join(", "), names.len().saturating_sub(MOST));
    match more {
        _ if names.is_empty() => "the file has no kernels".to_owned(),
        0 => format!("the file has no such kernel, only {shown}"),
        _ => format!("the file has no such kernel, only {shown} and {more} more"),
    }
}
