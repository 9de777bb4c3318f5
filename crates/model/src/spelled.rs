//! Enums whose variants each have one spelling: in JSON, in an address and in the database.

/// A word that spells none of an enum's variants.
#[derive(Clone, Debug, PartialEq)]
pub struct UnknownWord {
    pub word: String,
    pub known: Vec<&'static str>,
}

impl std::fmt::Display for UnknownWord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` is not one of {}", self.word, self.known.join(", "))
    }
}

impl std::error::Error for UnknownWord {}

/// Declares the enum with `ALL`, `as_str`, `Display`, and a `FromStr` that takes any letter case.
macro_rules! spelled {
    ($(#[$about:meta])* pub enum $name:ident { $($(#[$on:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$on])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                let variant = Self::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(word.trim()));
                variant.ok_or_else(|| $crate::UnknownWord { word: word.into(), known: vec![$($word),*] })
            }
        }
    };
}

pub(crate) use spelled;
