//! Compares the kernels' machine code for gfx942 with clang's for the same algorithms. It runs
//! nothing. `cargo bench --bench gfx942 -- scan --listing` also prints both codes of one kernel.

#[path = "kernels/mod.rs"]
mod kernels;

use kernarg::Target;
use kernels::machine_code::MachineCode;
use kernels::timing::is_wanted;
use kernels::{CASES, Outcome};

fn main() -> Outcome {
    println!("{:12}{:>24}{:>32}", "", "vector registers", "inner-loop instructions");
    println!(
        "{:12}{:>8}{:>8}{:>8}{:>16}{:>8}{:>8}",
        "", "kernarg", "clang", "ratio", "kernarg", "clang", "ratio"
    );
    for case in CASES.iter().filter(|case| is_wanted(case.name)) {
        let object = (case.code_object)(Target::Gfx942).ok_or("KERNARG_TARGETS lacks gfx942")?;
        let both = [MachineCode::read(object)?, case.by_clang()?];
        let [ours, theirs] = both.each_ref().map(|code| f64::from(code.vector_registers));
        print!("{:12}{ours:8}{theirs:8}{:8.2}", case.name, ours / theirs);
        if let Some(work) = case.work() {
            let [Some(ours), Some(theirs)] = both.each_ref().map(|code| code.inner_loop(work))
            else {
                return Err(format!("{} has no loop around `{work}`", case.name).into());
            };
            // Both are counted for the work of the loop that is unrolled less.
            let round = ours.1.min(theirs.1);
            let [ours, theirs] =
                [ours, theirs].map(|(len, count)| (len * round) as f64 / count as f64);
            print!("{ours:16.1}{theirs:8.1}{:8.2}", ours / theirs);
        }
        println!();
        if std::env::args().any(|word| word == "--listing") {
            both.iter().for_each(|code| println!("{}", code.listing));
        }
    }
    Ok(())
}
