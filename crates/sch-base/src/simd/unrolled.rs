//! Short loops that are written out by a macro.

/// A loop over at most 8 indices, written out. Thousands of these are inlined into the vector
/// routines, and leaving them for the optimiser to unroll takes a large part of the build.
#[macro_export]
macro_rules! unrolled {
    ($k:ident in 0..$count:expr => $step:expr) => {
        $crate::unrolled!($k, $count, $step, 0 1 2 3 4 5 6 7)
    };
    ($k:ident in 1..$count:expr => $step:expr) => {
        $crate::unrolled!($k, $count, $step, 1 2 3 4 5 6 7)
    };
    ($k:ident, $count:expr, $step:expr, $($index:literal)*) => {{
        const { assert!($count <= 8) };
        // The steps past the count are never run, but the lint would look at their indices.
        #[allow(unconditional_panic)]
        let () = {
            $(if const { $index < $count } {
                let $k = $index;
                $step;
            })*
        };
    }};
}
