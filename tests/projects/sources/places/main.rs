include!("../kernel.rs");

fn main() {
    let code = check().unwrap();
    assert!(code == places::check().unwrap() && code == member::check().unwrap());
    print!("{:?}", &code[1..4]);
}
