//! Prints the targets that were built, and what gfx942's plan and code preload.

use kernarg::prelude::*;

#[kernel]
fn fill(value: u32, mut y: Each<u32>) {
    *y = value;
}

fn main() {
    for target in Target::ALL.iter().filter(|&&target| fill::code_object(target).is_some()) {
        print!("{target} ");
    }
    if let Some(code) = fill::code_object(Target::Gfx942) {
        let built = kernarg_binary::Descriptor::find(code, "fill").unwrap().preloaded_dwords();
        print!("preloads {} and {built}", fill::plan(Target::Gfx942).preloaded().0);
    }
}
