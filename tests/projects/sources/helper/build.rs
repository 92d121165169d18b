fn main() {
    let file = std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join("table.rs");
    std::fs::write(file, "pub static TABLE: [f32; 3] = [0.0, 7654.25, 2.0];").unwrap();
    println!("cargo::rustc-cfg=from_script\ncargo::rustc-check-cfg=cfg(from_script)");
}
