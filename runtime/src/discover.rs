//! Finds the machine's devices, and chooses among them.

use crate::backend::Backend;
use crate::{Error, Result, cpu, gpu};
use std::env;
use std::sync::{Arc, OnceLock};

/// Overrides the choice of the best device.
const DEVICE_VARIABLE: &str = "KERNARG_DEVICE";

type Found = Result<Vec<Arc<dyn Backend>>>;

/// The devices of one back end, which are looked for once.
struct Family {
    name: &'static str,
    find: fn() -> Found,
    found: OnceLock<Found>,
}

/// In order of preference.
static FAMILIES: [Family; 2] = [
    Family::new("hip", gpu::devices::<gpu::Hip>),
    Family::new("cpu", || Ok(vec![Arc::new(cpu::Cpu::new())])),
];

impl Family {
    const fn new(name: &'static str, find: fn() -> Found) -> Self {
        Self { name, find, found: OnceLock::new() }
    }

    fn devices(&self) -> Found {
        self.found.get_or_init(self.find).clone()
    }
}

pub(crate) fn cpu() -> Arc<dyn Backend> {
    named("cpu").expect("there is always a CPU")
}

pub(crate) fn best() -> Result<Arc<dyn Backend>> {
    match env::var_os(DEVICE_VARIABLE).unwrap_or_default().to_string_lossy().trim() {
        "" => {
            let mut all = FAMILIES.iter().flat_map(|family| family.devices().unwrap_or_default());
            Ok(all.next().unwrap_or_else(cpu))
        }
        name => named(name),
    }
}

/// The device that text such as `hip:1` names.
fn named(text: &str) -> Result<Arc<dyn Backend>> {
    let missing =
        |why| Error::Device(format!("there is no device `{}`: {why}", text.escape_debug()));
    let (name, number) = text.split_once(':').unwrap_or((text, "0"));
    let family = FAMILIES.iter().find(|family| family.name.eq_ignore_ascii_case(name.trim()));
    let (Some(family), Ok(number)) = (family, number.trim().parse::<usize>()) else {
        let names: Vec<_> = FAMILIES.iter().map(|family| family.name).collect();
        return Err(missing(format!("write one of {}, with an optional `:N`", names.join(", "))));
    };
    let devices = family.devices().map_err(|error| missing(error.to_string()))?;
    let count = devices.len();
    devices.into_iter().nth(number).ok_or_else(|| missing(format!("{} has {count}", family.name)))
}
