//! A kernel without its type.

use crate::code::{Built, Code, Launch};
use crate::{Error, Info, Result, cpu};
use kernarg_abi::{Layout, check};
use kernarg_device::Planned;

/// What the back ends need of a kernel's type.
#[derive(Debug)]
pub(crate) struct KernelRecord {
    pub layout: &'static Layout<'static>,
    pub code: fn() -> Option<&'static Code>,
    /// The type's name, for the line that would instantiate it.
    pub type_name: fn() -> &'static str,
    pub on_cpu: cpu::Entry,
}

impl KernelRecord {
    #[inline(always)]
    pub fn of<K: Launch>() -> &'static Self {
        const {
            check::all(Planned::<K>::LAYOUT, K::TARGETS);
            &Self {
                layout: Planned::<K>::LAYOUT,
                code: K::code,
                type_name: std::any::type_name::<K>,
                on_cpu: cpu::entry::<K>,
            }
        }
    }

    #[cold]
    pub fn refuse(&self, cause: String) -> Error {
        Error::Launch { kernel: self.layout.signature.name, cause }
    }

    /// Its code for the device's best target that was built.
    pub fn object(&self, Info { chip, targets, .. }: &Info) -> Result<(Built, &'static [u8])> {
        let code = (self.code)().ok_or_else(|| {
            self.refuse(format!(
                "no GPU code was built for this instance: add `kernarg::instantiate!({});`",
                without_paths((self.type_name)())
            ))
        })?;
        let built = code.0.map_err(|why| self.refuse(format!("it has no GPU code: {why}")))?;
        let object = targets.iter().find_map(|&target| code.object(target)).ok_or_else(|| {
            let names: Vec<_> = built.objects.iter().map(|(target, _)| target.name()).collect();
            let others = if names.is_empty() { "the CPU".into() } else { names.join(", ") };
            self.refuse(match targets.first() {
                Some(best) => format!(
                    "nothing was built for {chip}, only for {others}: add `{best}` to \
                     KERNARG_TARGETS, or to `targets` in [package.metadata.kernarg]"
                ),
                None => format!("nothing was built for {chip}, which is not a supported target"),
            })
        })?;
        Ok((built, object))
    }

    /// Explains a fault record: the site's number, and the work-item's global id.
    pub fn fault(&self, [site, x, y, z]: [u32; 4]) -> Error {
        let sites = (self.code)().and_then(|code| code.0.ok()).map_or(&[][..], |code| code.faults);
        let site = sites.get((site as usize).wrapping_sub(1));
        Error::Fault {
            kernel: self.layout.signature.name,
            cause: site.map_or("its fault record was overwritten", |site| site.cause).into(),
            file: site.map_or("", |site| site.file).into(),
            line: site.map_or(0, |site| site.line),
            item: [x, y, z].map(|id| id as usize),
        }
    }
}

/// `a::k<b::T>` as `k<T>`, which is how the user's own module spells it.
fn without_paths(name: &str) -> String {
    let paths = name.split_inclusive(|c: char| !(c.is_alphanumeric() || "_:{}".contains(c)));
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}
