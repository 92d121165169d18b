//! Launches with arguments whose types are compared at run time.

use crate::record::KernelRecord;
use crate::{DeviceSlice, Each, Grid, KernelArg, Layout, Plain, Result, Stream};
use kernarg_abi::{Kind, Shape};
use kernarg_binary::bundle::same_type;
use kernarg_device::Packer;
use std::fmt;

/// An argument, with its type.
pub struct Value<'a> {
    shape: &'static Shape<'static>,
    /// The packer's next leaves must have that shape.
    pack: Box<dyn Fn(&mut Packer<'_>) + 'a>,
}

impl<'a> Value<'a> {
    /// The argument for a parameter of type `T`, as a typed launch would take it.
    pub fn new<T: KernelArg + 'a>(argument: T::Host<'a>) -> Self {
        // SAFETY: `Loaded::launch` compares the shapes first.
        Self { shape: T::SHAPE, pack: Box::new(move |to| unsafe { T::pack(&argument, to) }) }
    }

    /// A number, or other plain data.
    pub fn of<T: Plain>(value: T) -> Self {
        Self::new::<T>(value)
    }

    /// A buffer for a `&[T]`.
    pub fn slice<T: Plain>(buffer: &'a DeviceSlice<T>) -> Self {
        Self::new::<&[T]>(buffer)
    }

    /// A buffer for an `Each<T>`.
    pub fn each<T: Plain>(buffer: &'a mut DeviceSlice<T>) -> Self {
        Self::new::<Each<'_, T>>(buffer)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({})", self.shape)
    }
}

/// A bundle's kernel, ready to launch.
#[derive(Clone, Copy)]
pub struct Loaded(pub(super) &'static KernelRecord);

impl Loaded {
    /// Its signature, and where each argument lies.
    pub fn layout(&self) -> Layout<'static> {
        *self.0.layout
    }

    /// Runs it over a grid, with arguments in declared order. A struct may be given field by field.
    ///
    /// # Safety
    ///
    /// The bundle's code is what a build made of the kernel. If that is an `unsafe fn`, the
    /// arguments meet what it requires.
    pub unsafe fn launch(&self, stream: &Stream, grid: Grid, values: &[Value<'_>]) -> Result<()> {
        let mut rest = values;
        for param in self.0.layout.signature.params {
            take(param.shape, &mut rest).map_err(|(path, cause)| {
                self.0.refuse(format!("`{}{path}` {cause}", param.name))
            })?;
        }
        if !rest.is_empty() {
            let (given, taken) = (values.len(), values.len() - rest.len());
            return Err(self.0.refuse(format!("it takes {taken} values, and got {given}")));
        }
        let pack = |to: &mut Packer<'_>| values.iter().for_each(|value| (value.pack)(to));
        // SAFETY: the values have the parameters' leaves, in order.
        unsafe { crate::launch::launch(self.0, stream, grid, pack) }
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.layout.signature.name.fmt(f)
    }
}

/// Takes the values that make up one of `shape`. An error has the path to a field, and a cause.
fn take(shape: &Shape<'_>, values: &mut &[Value<'_>]) -> Result<(), (String, String)> {
    let next = values.first();
    match (next, shape.kind) {
        (_, Kind::Builtin(_)) => Ok(()),
        (Some(value), _) if same_type(value.shape, shape) => {
            values.split_off_first();
            Ok(())
        }
        (_, Kind::Struct { fields, .. }) if !shape.is_buffer() => {
            fields.iter().try_for_each(|field| {
                take(field.shape, values)
                    .map_err(|(path, cause)| (format!(".{}{path}", field.name), cause))
            })
        }
        (Some(value), _) => Err((String::new(), format!("is {shape}, and got {}", value.shape))),
        (None, _) => Err((String::new(), format!("is {shape}, and got no value"))),
    }
}
