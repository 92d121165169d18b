//! Finds the machine's devices, and chooses among them.

use crate::backend::Backend;
use crate::order::Hardware;
use crate::{Error, Result, cpu, gpu};
use std::env;
use std::sync::OnceLock;

/// Overrides the choice of the best device.
const DEVICE_VARIABLE: &str = "KERNARG_DEVICE";

/// Why a back end has no devices.
#[derive(Debug)]
pub(crate) enum Lack {
    /// The machine has no such driver, or no such device.
    Absent(Error),
    /// It has a driver that does not work.
    Broken(Error),
}

impl From<Error> for Lack {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

pub(crate) type Found = Result<Vec<Box<dyn Backend>>, Lack>;

/// The devices of one back end, which are looked for once.
struct Family {
    name: &'static str,
    find: fn() -> Found,
    found: OnceLock<Result<Vec<&'static Hardware>, Lack>>,
}

/// In order of preference.
static FAMILIES: [Family; 4] = [
    Family::new("cuda", gpu::devices::<gpu::Cuda>),
    Family::new("hip", gpu::devices::<gpu::Hip>),
    Family::new("opencl", opencl),
    Family::new("cpu", || Ok(vec![Box::new(cpu::Cpu::new())])),
];

#[cfg(feature = "opencl")]
use crate::opencl::devices as opencl;

#[cfg(not(feature = "opencl"))]
fn opencl() -> Found {
    Err(Lack::Absent(Error::Device("it needs the cargo feature `opencl` of kernarg".into())))
}

impl Family {
    const fn new(name: &'static str, find: fn() -> Found) -> Self {
        Self { name, find, found: OnceLock::new() }
    }

    fn devices(&self) -> Result<&[&'static Hardware], &Lack> {
        let find = || Ok((self.find)()?.into_iter().map(Hardware::new).collect());
        self.found.get_or_init(find).as_deref()
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Hardware> {
    FAMILIES.iter().flat_map(|family| family.devices().unwrap_or_default()).copied()
}

pub(crate) fn families()
-> impl Iterator<Item = (&'static str, Result<&'static [&'static Hardware]>)> {
    let why = |(Lack::Absent(error) | Lack::Broken(error)): &Lack| error.clone();
    FAMILIES.iter().map(move |family| (family.name, family.devices().map_err(why)))
}

pub(crate) fn cpu() -> &'static Hardware {
    named("cpu").expect("there is always a CPU")
}

pub(crate) fn best() -> Result<&'static Hardware> {
    let name = env::var_os(DEVICE_VARIABLE).unwrap_or_default();
    if !name.to_string_lossy().trim().is_empty() {
        return named(&name.to_string_lossy());
    }
    let gpus = || all().filter(|device| device.backend.info().is_gpu);
    let supported = gpus().find(|device| !device.backend.info().targets.is_empty());
    if let Some(gpu) = supported.or_else(|| gpus().next()) {
        return Ok(gpu);
    }
    for family in &FAMILIES {
        if let Err(Lack::Broken(error)) = family.devices() {
            return Err(Error::Device(format!(
                "the {} driver does not work: {error}. {DEVICE_VARIABLE}=cpu runs without it",
                family.name
            )));
        }
    }
    Ok(cpu())
}

/// The device that text such as `hip:1` names.
pub(crate) fn named(text: &str) -> Result<&'static Hardware> {
    let missing =
        |why| Error::Device(format!("there is no device `{}`: {why}", text.trim().escape_debug()));
    let (name, number) = text.split_once(':').unwrap_or((text, "0"));
    let family = FAMILIES.iter().find(|family| family.name.eq_ignore_ascii_case(name.trim()));
    let (Some(family), Ok(number)) = (family, number.trim().parse::<usize>()) else {
        let names: Vec<_> = FAMILIES.iter().map(|family| family.name).collect();
        return Err(missing(format!("write one of {}, with an optional `:N`", names.join(", "))));
    };
    let devices = family
        .devices()
        .map_err(|(Lack::Absent(error) | Lack::Broken(error))| missing(error.to_string()))?;
    let too_few = || missing(format!("{} has {}, numbered from 0", family.name, devices.len()));
    devices.get(number).copied().ok_or_else(too_few)
}
