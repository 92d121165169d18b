//! Prints the size of a kernel's arguments as the host packs them and as its code expects them.

use kernarg::prelude::*;

#[derive(KernelArg)]
struct Settings {
    #[cfg(debug_assertions)]
    checks: u64,
    #[cfg(any(target_feature = "movbe", target_feature = "crc"))]
    extension: [u64; 2],
    value: u64,
}

#[kernel(layout = "c")]
fn read(settings: Settings, mut y: Each<u64>) {
    *y = settings.value;
}

fn main() {
    let code = read::code_object(Target::Gfx942).unwrap();
    let built = kernarg_binary::Descriptor::find(code, "read").unwrap().kernarg_size();
    print!("{} and {built}", read::LAYOUT.size());
}
