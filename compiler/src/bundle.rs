//! The form in which a program embeds a kernel: a bundle of one, which tools can find and read.

use crate::{BuiltKernel, Code, Doing, Result};
use kernarg_abi::{Arena, Layout, Signature};
use kernarg_binary::bundle::{self, Contents, Kernel};
use std::ops::Range;

/// Plans a signature that the child encoded. `fingerprint` is that of the child's own layout.
pub(crate) fn replan<'a>(
    signature: &[u8],
    fingerprint: u64,
    arena: &'a Arena,
) -> Result<Layout<'a>> {
    let layout = arena.plan(Signature::decode(signature, arena).doing("reading it back")?);
    match layout.fingerprint() == fingerprint {
        true => Ok(layout),
        false => Err("its signature, read back, has another layout than the host packs".into()),
    }
}

impl BuiltKernel {
    /// Its bundle, and where each of `code`'s objects is in that.
    pub fn bundle(&self, code: &Code) -> Result<(Vec<u8>, Vec<Range<usize>>)> {
        let arena = Arena::new();
        let objects = code.objects.iter().map(|object| bundle::Code {
            target: object.target.clone(),
            bytes: object.bytes.clone(),
            ..bundle::Code::default()
        });
        let faults = code.faults.iter().map(|it| (it.cause.clone(), it.file.clone(), it.line));
        let kernel = Kernel {
            name: self.name.clone(),
            module: self.site.rsplitn(3, ':').last().unwrap_or_default().to_owned(),
            symbol: code.symbol.clone(),
            code: objects.collect(),
            faults: faults.collect(),
            ..Kernel::describe(&replan(&self.signature, self.fingerprint, &arena)?)
        };
        let contents = Contents { kernels: vec![kernel], formats: Vec::new() };
        Ok(contents.encode_with_places())
    }
}
