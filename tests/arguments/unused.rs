//! What a body never uses is left out, and no way of using a value goes unseen.
#![allow(clippy::toplevel_ref_arg, reason = "it is one of the ways to use a parameter")]

use crate::{dropped, output};
use kernarg::prelude::*;
use std::ops::{Deref, Index};

#[derive(Clone, Copy, KernelArg)]
pub struct Params {
    pub a: u32,
    pub b: u32,
    pub dims: [u32; 2],
}

impl Params {
    fn b(&self) -> u32 {
        self.b
    }

    /// Named like the method of a slice that reads only its length.
    fn len(&self) -> u32 {
        self.dims[1]
    }
}

impl Index<usize> for Params {
    type Output = u32;

    fn index(&self, _: usize) -> &u32 {
        &self.b
    }
}

mod wrapper {
    use super::*;

    /// From outside, `.a` and `.b` are both fields of the inner value.
    #[derive(KernelArg)]
    pub struct Wrapper {
        a: u32,
        pub inner: Params,
    }

    impl Deref for Wrapper {
        type Target = Params;

        fn deref(&self) -> &Params {
            &self.inner
        }
    }

    impl From<Params> for Wrapper {
        fn from(inner: Params) -> Self {
            Self { a: 99, inner }
        }
    }
}
use wrapper::Wrapper;

/// A test for each body: what it computes from `PARAMS`, and what its layout leaves out.
macro_rules! bodies {
    ($($test:ident($p:pat, $type:ty) { $($body:tt)* } == $value:literal, drops $dropped:literal;)*) => {
        $(#[kernel]
        #[allow(unused_braces)]
        fn $test($p: $type, mut out: Each<u32>) {
            *out = { $($body)* };
        }

        #[test]
        fn $test() {
            let found = output(|device, grid, out| $test::launch(device, grid, PARAMS.into(), out));
            assert_eq!((found, &*dropped($test::LAYOUT)), ($value, $dropped));
        })*
        kernels!(twins, hidden_axis, $($test),*);
    };
}

macro_rules! second {
    ($params:expr) => {
        $params.b
    };
}

const PARAMS: Params = Params { a: 1, b: 20, dims: [300, 4000] };

bodies! {
    nothing(_p, Params) { 7 } == 7, drops "_p.a _p.b _p.dims[0] _p.dims[1]";
    one_field(p, Params) { p.b } == 20, drops "p.a p.dims[0] p.dims[1]";
    one_element(p, Params) { (p).dims[0x1] } == 4000, drops "p.a p.b p.dims[0]";
    raw_names(r#p, Params) { p.r#a } == 1, drops "p.b p.dims[0] p.dims[1]";
    computed_index(p, Params) { p.dims[p.a as usize] } == 4000, drops "p.b";
    method_of_field(p, Params) { p.dims.iter().sum() } == 4300, drops "p.a p.b";
    method(p, Params) { p.b() } == 20, drops "";
    method_called_len(p, Params) { p.len() } == 4000, drops "";
    function(p, Params) { Params::b(&p) } == 20, drops "";
    index_operator(p, Params) { p[0] } == 20, drops "";
    deref(p, Wrapper) { p.b } == 20, drops "";
    deref_past_private_field(p, Wrapper) { p.a } == 1, drops "";
    public_field_of_wrapper(p, Wrapper) { p.inner.a } == 1, drops "p.a p.inner.b p.inner.dims[0] p.inner.dims[1]";
    parameter_pattern(Params { b, .. }, Params) { b } == 20, drops "";
    by_reference(ref p, Params) { p.b } == 20, drops "p.a p.dims[0] p.dims[1]";
    let_pattern(p, Params) { let Params { dims: [_, last], .. } = p; last } == 4000, drops "";
    let_else(p, Params) { 'found: { let 0 = p.a else { break 'found p.b }; 0 } } == 20, drops "p.dims[0] p.dims[1]";
    match_guard(p, Params) { match p.a { 1 if p.b == 20 => 5, _ => 6 } } == 5, drops "p.dims[0] p.dims[1]";
    struct_update(p, Params) { Params { a: 0, ..p }.b } == 20, drops "";
    shadowed(p, Params) { let a = { let p = PARAMS; p.a }; a + p.b } == 21, drops "p.dims[0] p.dims[1]";
    rebound(p, Params) { let p = &p; p.b } == 20, drops "";
    assigned(mut p, Params) { p.a += 1; p.a } == 2, drops "p.b p.dims[0] p.dims[1]";
    closure(p, Params) { let get = move |more| p.b + more; get(1) + get(2) } == 43, drops "p.a p.dims[0] p.dims[1]";
    macro_argument(p, Params) { u32::from(matches!(p.b, 20)) } == 1, drops "";
    macro_in_body(p, Params) { macro_rules! hidden { () => { p.b } } hidden!() } == 20, drops "";
    macro_adds_field(p, Params) { second!(p) } == 20, drops "";
    attribute_on_item(p, Params) { #[derive(Clone)] struct Local(u32); Local(p.a).0 } == 1, drops "";
}

/// Hygiene makes two parameters of one name.
macro_rules! twins {
    ($theirs:ident) => {
        #[kernel]
        fn twins($theirs: u32, value: u32, mut out: Each<[u32; 2]>) {
            *out = [$theirs, value];
        }
    };
}
twins!(value);

#[test]
fn parameters_of_one_name_both_arrive() {
    assert_eq!(output(|device, grid, out| twins::launch(device, grid, 1, 2, out)), [1, 2]);
}

#[kernel(workgroup = [2, 2])]
fn hidden_axis(id: GlobalId, mut out: Each<usize>) {
    macro_rules! row {
        () => {
            id.y()
        };
    }
    *out = row!();
}

#[test]
fn a_macro_reads_an_axis_of_a_built_in() {
    let grid = Grid::cover([2, 3]);
    let rows = crate::outputs(6, |device, _, out| hidden_axis::launch(device, grid, out));
    assert_eq!(rows, [0, 0, 1, 1, 2, 2]);
}
