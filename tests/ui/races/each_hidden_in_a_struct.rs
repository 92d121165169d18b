use kernarg::prelude::*;

#[derive(KernelArg)]
struct Job<'a>(Option<Each<'a, u32>>);

#[kernel]
fn race(_group: Group, _job: Job) {}

fn main() {}
