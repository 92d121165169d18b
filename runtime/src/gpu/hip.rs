//! What is particular to HIP.

use super::api::{Api, Spelling, Status, text};
use super::vendor::{Attributes, Vendor};
use crate::Result;
use crate::discover::Lack;
use kernarg_abi::Target;
use std::env;
use std::ffi::{OsString, c_int, c_uint};
use std::path::PathBuf;

const LIBRARY_VARIABLE: &str = "KERNARG_HIP_LIBRARY";

/// `hipDeviceProp_tR0600`, whose layout ROCm 6 and 7 share.
#[repr(C, align(8))]
struct Properties([u8; 1472]);
/// The offset of its `gcnArchName`.
const ARCH_NAME: usize = 1160;

pub(crate) struct Hip {
    get_device: unsafe extern "C" fn(*mut c_int) -> Status,
    set_device: unsafe extern "C" fn(c_int) -> Status,
    properties: unsafe extern "C" fn(*mut Properties, c_int) -> Status,
}

/// The loader's own search, then ROCm's folders, newest first.
fn usual_libraries() -> Vec<OsString> {
    let versioned = std::fs::read_dir("/opt").into_iter().flatten().flatten();
    let mut versioned: Vec<_> = versioned
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"rocm-"))
        .map(|entry| entry.path())
        .collect();
    versioned.sort();
    let named = ["HIP_PATH", "ROCM_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let roots = named.chain(["/opt/rocm".into()]).chain(versioned.into_iter().rev());
    let folders = std::iter::once(PathBuf::new()).chain(roots.map(|root| root.join("lib")));
    folders
        .flat_map(|folder| ["libamdhip64.so.7", "libamdhip64.so.6"].map(|name| folder.join(name)))
        .map(OsString::from)
        .collect()
}

impl Vendor for Hip {
    type Context = c_int;
    const NAME: &str = "hip";
    const ATTRIBUTES: Attributes = Attributes {
        compute_units: 63,
        wave_size: 87,
        max_workgroup: 56,
        max_workgroup_memory: 74,
    };
    const GLOBAL_PREFIX: &str = "kernarg.";
    const END_OF_OPTIONS: usize = 3;
    const COHERENT: c_uint = 0x4000_0000;

    fn open() -> Result<(Api, Self), Lack> {
        let api = Api::open(LIBRARY_VARIABLE, usual_libraries(), Spelling::Hip)?;
        // SAFETY: the fields have the types that HIP's header declares.
        let hip = unsafe {
            Self {
                get_device: api.own("hipGetDevice")?,
                set_device: api.own("hipSetDevice")?,
                properties: api.own("hipGetDevicePropertiesR0600")?,
            }
        };
        Ok((api, hip))
    }

    fn context(&self, _: &Api, device: c_int) -> Result<c_int> {
        Ok(device)
    }

    #[inline(always)]
    fn current(&self, context: &mut c_int) -> Status {
        // SAFETY: it writes one integer.
        unsafe { (self.get_device)(context) }
    }

    #[inline(always)]
    fn make_current(&self, context: c_int) -> Status {
        // SAFETY: HIP checks the number.
        unsafe { (self.set_device)(context) }
    }

    fn chip(&self, api: &Api, device: c_int) -> Result<(String, Vec<Target>)> {
        let mut properties = Properties([0; _]);
        // SAFETY: the struct has the size that HIP fills.
        let status = unsafe { (self.properties)(&raw mut properties, device) };
        api.check("reading a device's properties", status)?;
        let features = text(&properties.0[ARCH_NAME..]);
        let name = features.split(':').next().unwrap_or_default().to_owned();
        let targets = Target::from_name(&name).into_iter().collect();
        Ok((name, targets))
    }
}
