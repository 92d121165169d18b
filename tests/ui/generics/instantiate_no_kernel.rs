kernarg::instantiate!(Vec<f32>);

fn main() {}
