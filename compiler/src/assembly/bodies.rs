//! A kernel's assembly bodies, on their way from the macro through the child to the worker.

use crate::{Code, Object, Result, Toolchain};
use kernarg_abi::assembly::{Error, Template};
use kernarg_abi::{Family, Layout, Target};
use serde::{Deserialize, Serialize};

const OTHER_LINE: &str = " on line ";

/// All that `#[assembly]` says about one kernel.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Bodies {
    /// In the order of the attributes.
    pub list: Vec<Body>,
    /// A Rust body serves the targets that these do not.
    pub has_rust: bool,
}

/// One template.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Body {
    /// The chips and families that it is for, as [`selectors`] spells them.
    pub chips: Vec<String>,
    /// Its text.
    pub text: String,
    /// `file:line` of each line of the text. There is at least one.
    pub places: Vec<String>,
}

/// The names that choose `target`, the most specific first: `gfx942`, `gfx9` and `amd`.
pub fn selectors(target: Target) -> Vec<&'static str> {
    let chip = target.name();
    if target.family() == Family::Amd { vec![chip, &chip[..chip.len() - 2], "amd"] } else { vec![] }
}

impl Body {
    /// The error as `file:line: message`. One without a line gets the first.
    pub fn locate(&self, error: Error) -> String {
        let place = |line: usize| self.places.get(line.checked_sub(1)?);
        let (start, message) =
            (error.line.and_then(place), Error { line: None, ..error }.to_string());
        // A message counts the other lines that it names from the template's start.
        let mut parts = message.split(OTHER_LINE);
        let mut text = format!("{}: ", start.unwrap_or(&self.places[0]));
        text.extend(parts.next());
        for part in parts {
            let rest = part.trim_start_matches(|digit: char| digit.is_ascii_digit());
            match part[..part.len() - rest.len()].parse().ok().and_then(place) {
                Some(place) => text.extend([" at ", place, rest]),
                None => text.extend([OTHER_LINE, part]),
            }
        }
        text
    }

    /// The code object, in which the kernel is called `symbol`.
    pub fn build(
        &self,
        layout: &Layout<'_>,
        symbol: &str,
        target: Target,
        toolchain: &Toolchain,
    ) -> std::result::Result<Vec<u8>, Error> {
        let mut kernel = Template::parse(&self.text)?.expand(layout, target)?;
        kernel.symbol = symbol.to_owned();
        Ok(super::build(toolchain, &kernel)?.code_object)
    }
}

impl Bodies {
    /// The value of `Kernel::ASSEMBLY`.
    pub fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("text can always be encoded")
    }

    /// Undoes [`Bodies::encode`]. A kernel without assembly has none.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        rmp_serde::from_slice(bytes).ok()
    }

    /// The body that suits `target` best.
    pub fn for_target(&self, target: Target) -> Option<&Body> {
        let lists = |name| self.list.iter().find(|body| body.chips.iter().any(|chip| chip == name));
        selectors(target).into_iter().find_map(lists)
    }
}

/// What the child says about a kernel besides its IR.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Description {
    pub signature: Vec<u8>,
    bodies: Option<Bodies>,
}

impl Description {
    pub fn new(signature: Vec<u8>, bodies: &[u8]) -> Self {
        Self { signature, bodies: Bodies::decode(bodies) }
    }

    /// The targets that get their code from the Rust body.
    pub fn left_to_rust(&self, targets: &[Target]) -> Vec<Target> {
        let is_left = |&target: &Target| {
            self.bodies.as_ref().is_none_or(|it| it.has_rust && it.for_target(target).is_none())
        };
        targets.iter().copied().filter(is_left).collect()
    }

    /// Adds an object for each target that has a body.
    pub fn assemble(
        &self,
        code: &mut Code,
        layout: &Layout<'_>,
        targets: &[Target],
        toolchain: &Toolchain,
    ) -> Result<()> {
        let Some(bodies) = &self.bodies else { return Ok(()) };
        for &target in targets {
            let Some(body) = bodies.for_target(target) else { continue };
            let bytes = body.build(layout, &code.symbol, target, toolchain);
            let bytes = bytes.map_err(|error| body.locate(error))?;
            code.objects.push(Object { target: target.to_string(), bytes });
        }
        code.objects.sort_by_key(|object| Target::from_name(&object.target));
        Ok(())
    }
}
