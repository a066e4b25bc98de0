//! Makes each kind of declaration a [`Node`](crate::fields::Node), and gives it a place in the reference.

/// A struct that is not stored, whose fields are reached by name all the same.
macro_rules! named {
    ($(#[doc = $about:literal])* #[derive $derives:tt] $name:ident { $($(#[doc = $doc:literal])* $field:ident: $ty:ty,)* }) => {
        $(#[doc = $about])*
        #[derive $derives]
        pub struct $name {
            $($(#[doc = $doc])* pub $field: $ty,)*
        }

        name_fields!($name [$($about)*] $($field [] $ty [$($doc)*])*);
    };
}

macro_rules! field_name {
    ($field:ident $json:literal) => {
        $json
    };
    (ty) => {
        "type"
    };
    ($field:ident) => {
        stringify!($field)
    };
}

macro_rules! name_fields {
    ($name:ident [$($about:literal)*] $($field:ident [$($json:literal)?] $ty:ty [$($doc:literal)*])*) => {
        const _: () = {
            use $crate::fields::*;

            impl Node for $name {
                fn read(&self, ask: Ask<'_>) -> Answered<'_> {
                    match ask {
                        $(Ask::Field(field_name!($field $($json)?)) => Ok(Answer::Node(&self.$field)),)*
                        _ => Err(Fault::Invalid),
                    }
                }

                fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                    match change {
                        $(Change::Field(field_name!($field $($json)?)) => Ok(Some(&mut self.$field)),)*
                        _ => Err(Fault::Invalid),
                    }
                }
            }

            describe!($name [$($about),*] $((field_name!($field $($json)?), $ty, [$($doc),*]))*);
        };
    };
}

/// One of several variants, each a field. The others are absent, and its text is the name of the one it is.
macro_rules! name_variants {
    ($name:ident [$($about:literal)*] $($variant:ident $word:literal $ty:ty [$($doc:literal)*])* $(; $empty:ident)?) => {
        const _: () = {
            use $crate::fields::*;

            impl Node for $name {
                fn read(&self, ask: Ask<'_>) -> Answered<'_> {
                    let (name, value): (_, &dyn Node) = match self {
                        $(Self::$variant(value) => ($word, value),)*
                        $(Self::$empty => return Err(Fault::Absent),)?
                    };
                    match ask {
                        Ask::Bytes => text(name),
                        Ask::Field(asked) if asked == name => Ok(Answer::Node(value)),
                        Ask::Field($($word)|*) => Err(Fault::Absent),
                        _ => Err(Fault::Invalid),
                    }
                }

                fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                    match change {
                        $(Change::Field($word) => variant!(self, Self::$variant),)*
                        _ => Err(Fault::Invalid),
                    }
                }
            }

            describe!($name [$($about,)* " It has one of these fields."] $(($word, $ty, [$($doc),*]))*);
        };
    };
}

/// The value of a variant, which `$place` first becomes if it is another.
macro_rules! variant {
    ($place:ident, $($variant:ident)::+) => {{
        if !matches!($place, $($variant)::+(_)) {
            *$place = $($variant)::+(Default::default());
        }
        if let $($variant)::+(value) = $place { Ok(Some(value)) } else { Err(Fault::Invalid) }
    }};
}

macro_rules! describe {
    ($name:ident $about:tt $(($word:expr, $ty:ty, $doc:tt))*) => {
        #[cfg(test)]
        impl reference::Describe for $name {
            fn describe(page: &mut reference::Page) -> String {
                page.table(stringify!($name), &$about, &[$(($word, <$ty>::describe, &$doc)),*])
            }
        }
    };
}

/// A word, or as a number its position among the words.
macro_rules! name_words {
    ($name:ident) => {
        const _: () = {
            use $crate::fields::*;

            impl Node for $name {
                fn read(&self, ask: Ask<'_>) -> Answered<'_> {
                    match ask {
                        Ask::Number => Ok(Answer::Number(*self as u64)),
                        Ask::Bytes => text(self.name()),
                        _ => Err(Fault::Invalid),
                    }
                }

                fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                    let chosen = match change {
                        Change::Number(at) => usize::try_from(at).ok().and_then(|at| Self::ALL.get(at)).copied(),
                        Change::Bytes(name) => Self::from_name(word(name)?),
                        Change::Clear => Some(Self::default()),
                        _ => None,
                    };
                    set(self, chosen.ok_or(Fault::Invalid)?)
                }
            }

            #[cfg(test)]
            impl reference::Describe for $name {
                fn describe(page: &mut reference::Page) -> String {
                    page.words(stringify!($name), Self::ALL.iter().map(|word| word.name()))
                }
            }
        };
    };
}

/// Words with spaces between them, or as a number a bit for each.
macro_rules! name_set {
    ($name:ident of $item:ident) => {
        const _: () = {
            use $crate::fields::*;

            impl Node for $name {
                fn read(&self, ask: Ask<'_>) -> Answered<'_> {
                    match ask {
                        Ask::Number => u128::from(self.bits()).try_into().map(Answer::Number).or(Err(Fault::TooLarge)),
                        Ask::Bytes => Ok(Answer::Bytes(self.to_string().into_bytes().into())),
                        _ => Err(Fault::Invalid),
                    }
                }

                fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                    let members = match change {
                        Change::Number(bits) => bits.try_into().ok().and_then(Self::from_bits),
                        Change::Bytes(names) => word(names)?.split_ascii_whitespace().map($item::from_name).collect(),
                        Change::Clear => Some(Self::EMPTY),
                        _ => None,
                    };
                    set(self, members.ok_or(Fault::Invalid)?)
                }
            }

            #[cfg(test)]
            impl reference::Describe for $name {
                fn describe(page: &mut reference::Page) -> String {
                    format!("set of {}", $item::describe(page))
                }
            }
        };
    };
}
