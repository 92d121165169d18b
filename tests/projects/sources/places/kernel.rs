// A kernel, and a function that checks it, for each place where one can be written.

#[kernarg::kernel]
fn double(mut y: kernarg::Each<f32>) {
    *y = 2.0 * y.cbrt();
}

/// Runs the kernel. Returns its GPU code.
pub fn check() -> Option<&'static [u8]> {
    let device = kernarg::Device::cpu();
    let mut y = device.upload(&[27.0]).unwrap();
    double::launch(&device, kernarg::Grid::cover(1), &mut y).unwrap();
    assert_eq!(y.to_vec().unwrap(), [6.0]);
    double::code_object(kernarg::Target::Gfx942)
}
