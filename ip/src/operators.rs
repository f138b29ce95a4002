//! The operator traits of the number types.

/// Implements each operator by a formula, as in `impl Add::add(a, b) for Fixed = a.plus(b);`. With a
/// type parameter, that must have the operator too.
macro_rules! operators {
    ($(
        impl $trait:ident::$method:ident($a:ident $(, $b:ident)?) for $type:ident $(<$part:ident>)? = $formula:expr;
    )*) => {$(
        impl $(<$part: std::ops::$trait<Output = $part>>)? std::ops::$trait for $type $(<$part>)? {
            type Output = Self;

            #[track_caller]
            fn $method(self $(, $b: Self)?) -> Self {
                let $a = self;
                $formula
            }
        }
    )*};
}

pub(crate) use operators;
