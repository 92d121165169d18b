//! Prints the kernel's PTX, in which constants can be read.

fn main() {
    let ptx = calls_helper::weigh::code_object(kernarg::Target::Sm75).unwrap();
    print!("{}", std::str::from_utf8(ptx).unwrap());
}
