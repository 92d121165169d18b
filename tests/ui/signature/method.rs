use kernarg::kernel;

pub struct Filter;

impl Filter {
    #[kernel]
    fn apply(&self) {}
}

fn main() {}
