//! Functions that run as written on the CPU, and that the compiler replaces on a GPU.

/// Defines functions whose bodies are for the CPU. On a GPU, `name` becomes a call of
/// `__kernarg_name`, which each GPU family defines. They take and return scalars and pointers.
///
/// The word before `fn` is `pure_hook` if the GPU's version touches no memory and involves no other
/// work-item, and otherwise `ordered_hook`. The compiler finds the functions by that word.
macro_rules! hooks {
    ($($(#[$meta:meta])* $vis:vis $kind:ident fn $name:ident($($param:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$meta])*
        #[inline(always)]
        $vis fn $name($($param: $type),*) $(-> $result)? {
            #[inline(always)]
            #[allow(unused_variables)]
            extern "C-unwind" fn $kind($($param: $type),*) $(-> $result)? $body
            // rustc would inline a direct call before the compiler could see it.
            ($kind as extern "C-unwind" fn($($type),*) $(-> $result)?)($($param),*)
        }
    )*};
}

hooks! {
    /// Whether this code runs on a GPU. The other branch is gone before a GPU's code is checked.
    pub pure_hook fn is_gpu() -> bool {
        false
    }

    /// Marks code that must run once for each work-item, and so cannot stand between phases.
    pub ordered_hook fn effect() {}
}
