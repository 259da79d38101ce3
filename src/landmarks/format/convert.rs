//! Conversions between a format's frozen types and today's.
//!
//! Every field and variant is named, so adding one to today's type is a compile error here. It then needs a new format.

/// Implements `From` both ways for two structs. A field may be followed by the expression that converts it.
///
/// After `; later` come the fields that only a later format stores, each with its value in a model of this format.
macro_rules! same_fields {
    ($live:ident = $module:ident::$frozen:ident: $($field:ident $(= $convert:expr)?),+
        $(; later $($later:ident = $absent:expr),+)?) => {
        impl From<$module::$frozen> for $live {
            fn from($module::$frozen { $($field),+ }: $module::$frozen) -> Self {
                Self { $($field $(: $convert)?,)+ $($($later: $absent),+)? }
            }
        }

        impl From<$live> for $module::$frozen {
            fn from($live { $($field,)+ $($($later: _),+)? }: $live) -> Self {
                Self { $($field $(: $convert)?),+ }
            }
        }
    };
}

/// Implements `From` both ways for two enums whose variants hold nothing.
macro_rules! same_variants {
    ($live:ident = $frozen:ty: $($variant:ident),+) => {
        same_variants!(@from $frozen, $live: $($variant),+);
        same_variants!(@from $live, $frozen: $($variant),+);
    };
    (@from $from:ty, $to:ty: $($variant:ident),+) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                match value {
                    $(<$from>::$variant => Self::$variant,)+
                    #[allow(unreachable_patterns)]
                    _ => unreachable!("the learner is released with this crate"),
                }
            }
        }
    };
}

pub(super) use {same_fields, same_variants};

pub(super) fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}
