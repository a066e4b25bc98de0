//! Tables of C functions that are found by name at run time.

/// Declares a struct of function pointers, and a `load` that fills it.
macro_rules! functions {
    (
        $visibility:vis struct $table:ident { $($field:ident = $name:ident($($argument:ty),*) $(-> $result:ty)?;)* }
        optional { $($optional:ident = $optional_name:ident($($optional_argument:ty),*) $(-> $optional_result:ty)?;)* }
    ) => {
        $visibility struct $table {
            $(pub $field: unsafe extern "system" fn($($argument),*) $(-> $result)?,)*
            $(pub $optional: Option<unsafe extern "system" fn($($optional_argument),*) $(-> $optional_result)?>,)*
        }

        impl $table {
            /// # Safety
            /// For each name, `find` returns null or the function of that name.
            pub unsafe fn load(find: &mut dyn FnMut(&CStr) -> *const c_void) -> Result<Self, NoDriver> {
                let mut find = |name: &str| find(CStr::from_bytes_with_nul(name.as_bytes()).unwrap_or_default());
                // SAFETY: an optional function pointer is laid out as an address, with null for
                // `None`, and the caller vouches for the functions' types.
                unsafe {
                    Ok(Self {
                        $($field: std::mem::transmute::<*const c_void, Option<unsafe extern "system" fn($($argument),*) $(-> $result)?>>(
                            find(concat!(stringify!($name), "\0")),
                        )
                        .ok_or(NoDriver::Function(stringify!($name)))?,)*
                        $($optional: std::mem::transmute::<*const c_void, Option<unsafe extern "system" fn($($optional_argument),*) $(-> $optional_result)?>>(
                            find(concat!(stringify!($optional_name), "\0")),
                        ),)*
                    })
                }
            }
        }
    };
}

pub(super) use functions;
