//! The source of a program with kernels, and of the same program with plain functions.

use crate::scratch::Project;

/// Each is 100 lines.
const HOST_MODULES: usize = 30;
const HOST: &str = include_str!("sources/host.rs");

/// Bodies over `i`, `a`, `x` and `y`, which kernels take in turn. `$N` makes each its own.
const BODIES: [&str; 4] = [
    "*y += a * x[i] + $N.0;",
    "let near = x[i.saturating_sub(1)] + x[(i + 1).min(x.len() - 1)];
    *y = (x[i] * $N.0 + near * a).max(0.0).sqrt();",
    "let row = &x[i / 16 * 16..][..16];
    let top = row.iter().fold(f32::MIN, |top, &value| top.max(value));
    let sum: f32 = row.iter().map(|value| ((value - top) * a).exp()).sum();
    *y = ((x[i] - top) * a).exp() / sum + $N.0;",
    "let (mut re, mut im, mut steps) = (0.0_f32, 0.0_f32, 0_u32);
    while steps < 64 + $N && re * re + im * im < 4.0 {
        (re, im) = (re * re - im * im + x[i], 2.0 * re * im + a);
        steps += 1;
    }
    *y = steps as f32;",
];

pub struct Program {
    pub project: Project,
    kernels: usize,
    is_plain: bool,
}

impl Program {
    pub fn new(name: &str, kernels: usize, is_plain: bool) -> Self {
        let program = Self { project: Project::new(name), kernels, is_plain };
        let each = |line: fn(usize) -> String| (0..HOST_MODULES).map(line).collect::<String>();
        let main = format!(
            "mod kernels;\n{}\nfn main() -> kernarg::Result<()> {{\n{}    kernels::run()\n}}\n",
            each(|index| format!("mod host_{index};\n")),
            each(|index| format!("    println!(\"{{}}\", host_{index}::run(\"pear 3 0.5\"));\n")),
        );
        program.project.file("src/main.rs", &main);
        for index in 0..HOST_MODULES {
            program.project.file(&format!("src/host_{index}.rs"), HOST);
        }
        program.edit_kernel(0);
        program
    }

    /// Changes a number in one function of the host's code.
    pub fn edit_host(&self, edition: usize) {
        self.project.file("src/host_7.rs", &HOST.replace("1000", &(1001 + edition).to_string()));
    }

    /// Adds an item, after which only rustc can tell that no kernel changed.
    pub fn add_to_host(&self, edition: usize) {
        let function = format!("#[allow(dead_code)]\nfn added_{edition}() {{}}\n");
        self.project.file("src/host_7.rs", &(HOST.to_owned() + &function));
    }

    /// Changes a number in one kernel.
    pub fn edit_kernel(&self, edition: usize) {
        let (mut functions, mut calls) = (String::new(), String::new());
        for index in 0..self.kernels {
            let number = if index == 2 { 1000 + edition } else { index };
            let body = BODIES[index % BODIES.len()].replace("$N", &number.to_string());
            if self.is_plain {
                functions += &format!(
                    "fn k{index}(i: usize, a: f32, x: &[f32], y: &mut f32) {{\n    {body}\n}}\n"
                );
                calls += &format!(
                    "    y.iter_mut().enumerate().for_each(|(i, y)| k{index}(i, 0.5, &x, y));\n"
                );
            } else {
                functions += &format!(
                    "#[kernarg::kernel]\nfn k{index}(id: kernarg::GlobalId, a: f32, x: &[f32], \
                     mut y: kernarg::Each<f32>) {{\n    let i = id.x();\n    {body}\n}}\n"
                );
                calls += &format!("    k{index}::launch(&device, grid, 0.5, &x, &mut y)?;\n");
            }
        }
        let (start, result) = if self.is_plain {
            ("let (x, mut y) = (vec![0.25; 64], vec![0.0; 64]);", "y")
        } else {
            let start = "let (device, grid) = (kernarg::Device::best()?, kernarg::Grid::cover(64));
    let (x, mut y) = (device.upload(&[0.25; 64])?, device.upload(&[0.0; 64])?);";
            (start, "y.to_vec()?")
        };
        let run = format!(
            "pub fn run() -> kernarg::Result<()> {{\n    {start}\n{calls}    Ok(println!(\"{{:?}}\", {result}))\n}}\n"
        );
        self.project.file("src/kernels.rs", &(functions + &run));
    }
}
