//! Probe kernels for random signatures, through the code generator that Rust bodies go through.

use crate::{Tools, for_batches, id_of, packed, random, register_claims, seeds};
use bumpalo::Bump;
use fastrand::Rng;
use kernarg_abi::{Entry, Input, Layout, Slot, Target};
use kernarg_checker::{Faults, Kernel, Moment, Stored, Value};

/// More would spill to scratch memory, where the checker does not follow values.
const MAX_VALUES: usize = 80;

#[derive(Clone)]
enum Expected {
    Argument(Value),
    Input(Input),
    Nothing,
}

/// A body that stores its arguments, each in 8 bytes of its own.
struct Probe {
    rng: Rng,
    declarations: String,
    steps: String,
    expected: Vec<Expected>,
    output: usize,
}

impl Probe {
    fn new(layout: &Layout<'_>, seed: u64) -> Self {
        let output = layout.param(random::OUTPUT)[0].offset.0;
        let (declarations, steps) = Default::default();
        let mut probe =
            Self { rng: Rng::with_seed(seed), declarations, steps, expected: vec![], output };
        let mut slots: Vec<_> = layout.slots.iter().filter(|slot| slot.is_packed()).collect();
        probe.rng.shuffle(&mut slots);
        let guarded = probe.rng.usize(..=2 * slots.len());
        for (index, slot) in slots.into_iter().enumerate() {
            if index == guarded {
                probe.guard();
            }
            if probe.expected.len() < MAX_VALUES {
                probe.slot(slot);
            }
        }
        let inputs = Input::ALL.into_iter().filter(|(input, _)| layout.frame.inputs.has(*input));
        inputs.for_each(|(input, name)| probe.input(input, name));
        probe
    }

    fn ir(&self) -> String {
        let Self { declarations, steps, output, .. } = self;
        format!(
            "{declarations}define void @kernarg.body(ptr %segment, ptr %unused) {{\n\
             %output.at = getelementptr i8, ptr %segment, i64 {output}\n\
             %output = load ptr, ptr %output.at, align 1\n{steps}ret void\n}}\n"
        )
    }

    /// Returns early on a value in memory, so that loads can sink past a branch.
    fn guard(&mut self) {
        self.steps += "%gate.at = getelementptr i8, ptr %output, i64 -8\n\
             %gate = load i32, ptr %gate.at\n%closed = icmp eq i32 %gate, 0\n\
             br i1 %closed, label %leave, label %stay\nleave:\nret void\nstay:\n";
    }

    fn slot(&mut self, slot: &Slot) {
        let (start, n) = (slot.offset.0, self.expected.len());
        if let Some(bit) = slot.bit {
            self.load("byte", start, "i8");
            self.steps += &format!("%masked{n} = and i8 %byte{n}, {}\n", (1_u8 << bit) as i8);
            self.steps += &format!("%value{n} = icmp ne i8 %masked{n}, 0\n");
            return self.store_extended(packed(slot));
        }
        if slot.size >= 16 && self.rng.bool() {
            self.load("stored", start, "<4 x float>");
            self.store("<4 x float>", Expected::Argument(Value::bytes(start, 16)));
            self.expected.push(Expected::Nothing);
            return;
        }
        if slot.size >= 16 && self.rng.bool() {
            self.index(slot);
        }
        // A wide value is stored in pieces, and a long one by its ends and its middle.
        let piece = 1 << slot.size.ilog2().min(3);
        let mut offsets = vec![0, (slot.size - piece) / 2 / piece * piece, slot.size - piece];
        offsets.dedup();
        for offset in offsets {
            self.load("value", start + offset, &format!("i{}", 8 * piece));
            self.store_extended(Value::bytes(start + offset, piece));
        }
    }

    /// Reads a dword of a long value in place, at an index from memory.
    fn index(&mut self, slot: &Slot) {
        let (n, start, dwords) = (self.expected.len(), slot.offset.0, slot.size / 4);
        self.steps += &format!(
            "%index.at{n} = getelementptr i8, ptr %output, i64 -16\n\
             %any{n} = load i32, ptr %index.at{n}\n%index{n} = urem i32 %any{n}, {dwords}\n\
             %array{n} = getelementptr i8, ptr %segment, i64 {start}\n\
             %element{n} = getelementptr i32, ptr %array{n}, i32 %index{n}\n\
             %stored{n} = load i32, ptr %element{n}, align 1\n"
        );
        self.store("i32", Expected::Nothing);
    }

    fn load(&mut self, name: &str, offset: usize, kind: &str) {
        let n = self.expected.len();
        self.steps += &format!(
            "%from{n} = getelementptr i8, ptr %segment, i64 {offset}\n\
             %{name}{n} = load {kind}, ptr %from{n}, align 1\n"
        );
    }

    fn store_extended(&mut self, value: Value) {
        let (n, from) = (self.expected.len(), value.width());
        let to = (8 << self.rng.u32(..4)).max(from);
        let (cast, value) = match self.rng.bool() {
            _ if from == to => ("bitcast", value),
            true if from > 1 => ("sext", value.sign_extended(to)),
            _ => ("zext", value.zero_extended(to)),
        };
        self.steps += &format!("%stored{n} = {cast} i{from} %value{n} to i{to}\n");
        self.store(&format!("i{to}"), Expected::Argument(value));
    }

    fn input(&mut self, input: Input, name: &str) {
        let function = format!("@__kernarg_{}()", name.replace("pointer", "ptr").replace(' ', "_"));
        let kind = match input {
            Input::DispatchPtr | Input::QueuePtr => "ptr",
            Input::DispatchId => "i64",
            _ => "i32",
        };
        self.declarations += &format!("declare {kind} {function}\n");
        self.steps += &format!("%stored{} = call {kind} {function}\n", self.expected.len());
        self.store(kind, Expected::Input(input));
    }

    fn store(&mut self, kind: &str, expected: Expected) {
        let n = self.expected.len();
        self.steps += &format!(
            "%to{n} = getelementptr i64, ptr %output, i64 {n}\n\
             store {kind} %stored{n}, ptr %to{n}, align 8\n"
        );
        self.expected.push(expected);
    }

    fn claims(&self, entry: &Entry, kernel: &Kernel) -> Vec<Stored> {
        let of_input = |input| {
            let value = match input {
                Input::DispatchPtr | Input::QueuePtr | Input::DispatchId => {
                    return Some(kernel.id(id_of(input)?));
                }
                // This takes arithmetic that the checker does not follow, as does the lane's id.
                Input::WorkgroupId(_) if entry.allows_clusters() => return None,
                Input::WaveSize => Value::constant(entry.target.chip().wave_size as u64),
                Input::ScratchSize => Value::packet(24, 4),
                _ => kernel.id(id_of(input)?),
            };
            Some(value.zero_extended(32))
        };
        let claim = |(index, expected): (usize, &Expected)| {
            let value = match expected {
                Expected::Argument(value) => value.clone(),
                Expected::Input(input) => of_input(*input)?,
                Expected::Nothing => return None,
            };
            Some(Stored { offset: 8 * index, value })
        };
        self.expected.iter().enumerate().filter_map(claim).collect()
    }

    fn prove(&self, layout: &Layout<'_>, target: Target, kernel: Kernel) -> Result<(), Faults> {
        let (entry, frame) = (Entry { target, frame: layout.frame }, layout.frame);
        let kernel = kernel.compiler_loads_from(frame.lazy_end.0);
        kernel.prove_stores(self.output, &self.claims(&entry, &kernel))?;
        let claims = register_claims(layout, &entry, &kernel);
        kernel.prove_registers(Moment::Start, &claims, 0..entry.preloaded().end().0).map(drop)
    }
}

#[test]
fn every_probe_stores_what_the_host_packed() {
    let Some(tools) = Tools::find() else { return };
    for_batches(seeds("KERNARG_PROOF_PROBES", 200), 25, |seeds| {
        let (arena, mut failures) = (Bump::new(), Vec::new());
        let (mut built, mut code_objects) = (Vec::new(), Vec::new());
        for seed in seeds {
            let layout = random::layout(&arena, seed);
            let (probe, name) = (Probe::new(&layout, seed), format!("seed_{seed}"));
            match kernarg_compiler::compile_ir(
                &tools.toolchain,
                &probe.ir(),
                &name,
                &layout,
                Target::AMD,
            ) {
                Ok(objects) => {
                    code_objects.extend(objects);
                    built.push((layout, probe));
                }
                Err(error) => failures.push(format!("{name}: {error}")),
            }
        }
        let mut kernels =
            kernarg_checker::read_all(&tools.objdump, &code_objects).unwrap().into_iter().flatten();
        for (layout, probe) in &built {
            for &target in Target::AMD {
                let proof = probe.prove(layout, target, kernels.next().unwrap());
                failures.extend(proof.err().map(|faults| faults.to_string()));
            }
        }
        failures
    });
}
