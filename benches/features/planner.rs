//! Planning a signature that is known only at run time.

use crate::{Outcome, Table, keep};
use kernarg::prelude::*;
use kernarg_abi::{Arena, Layout, Plan, Shape};

fn plan<'a>(arena: &'a Arena, names: &[String]) -> Layout<'a> {
    let shapes = [
        arena.number::<u8>(),
        arena.keep(Shape::slice(arena.number::<f32>())),
        arena.number::<f32>(),
        arena.number::<u16>(),
    ];
    arena.plan(arena.signature("wide", names.iter().zip(shapes.into_iter().cycle())))
}

pub fn time(_: &Device, table: &mut Table) -> Outcome {
    for count in [6, 600] {
        let names: Vec<_> = (0..count).map(|index| format!("p{index}")).collect();
        let mut run = || keep(Plan::new(plan(&Arena::new(), &names), Target::Gfx942).load_count());
        table.time(&format!("plan {count} parameters"), &mut run, None)?;
        let arena = Arena::new();
        let planned = Plan::new(plan(&arena, &names), Target::Gfx942);
        table.time(
            &format!("show that plan of {count}"),
            &mut || keep(planned.to_string()),
            None,
        )?;
    }
    Ok(())
}
