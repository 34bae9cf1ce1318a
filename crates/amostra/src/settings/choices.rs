//! Settings that are one of some names, or that have a notation of their own.

/// Makes an enum a [`Value`](super::Value) from the one table of its names. Names after the first
/// are accepted, but not shown.
macro_rules! choices {
    ($type:ty { $($name:literal $(| $alias:literal)* => $variant:ident),+ $(,)? }) => {
        impl $crate::settings::Value for $type {
            const KIND: $crate::settings::Kind = $crate::settings::Kind::Text;

            fn read(
                given: &$crate::settings::Given,
                _: Option<&$crate::Data>,
            ) -> std::result::Result<Self, String> {
                match given.text()?.trim().to_lowercase().as_str() {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(format!("choose one of {}", [$($name),+].join(", "))),
                }
            }

            fn show(&self) -> serde_json::Value {
                let named = [$((Self::$variant, $name)),+].into_iter().find(|(own, _)| own == self);
                named.map_or_else(|| format!("{self:?}").into(), |(_, name)| name.into())
            }

            fn choices() -> Vec<&'static str> {
                vec![$($name),+]
            }
        }
    };
}

/// Makes types that parse and print their own notation [`Value`](super::Value)s.
macro_rules! parsed {
    ($($type:ty),+) => {$(
        impl $crate::settings::Value for $type {
            const KIND: $crate::settings::Kind = $crate::settings::Kind::Text;

            fn read(
                given: &$crate::settings::Given,
                _: Option<&$crate::Data>,
            ) -> std::result::Result<Self, String> {
                given.text()?.parse::<Self>().map_err(|error| error.to_string())
            }

            fn show(&self) -> serde_json::Value {
                self.to_string().into()
            }
        }
    )+};
}

pub(crate) use {choices, parsed};
