//! Defines a function in libc's place.

/// Exports a hook under each of several names. In the body, the name just before it is the next
/// definition of the same function: libc's, or that of another preloaded library.
///
/// `redhook::hook!` finds that under a lock. A thread that holds the lock waits for the loader,
/// while a constructor that the loader is running may call the same hook. So threads race instead.
macro_rules! hooks {
    ($([$($name:ident),+] $arguments:tt -> $result:ty, $real:ident $body:block)*) => {
        $($(hooks!(@one $name $arguments -> $result, $real $body);)+)*
    };
    (@one $name:ident ($($argument:ident: $kind:ty),*) -> $result:ty, $real:ident $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $kind),*) -> $result {
            type Next = unsafe extern "C" fn($($kind),*) -> $result;
            static NEXT: once_cell::race::OnceNonZeroUsize =
                once_cell::race::OnceNonZeroUsize::new();
            let found = NEXT.get_or_try_init(|| {
                let next = redhook::ld_preload::dlsym_next(concat!(stringify!($name), "\0"));
                std::num::NonZeroUsize::new(next as usize).ok_or(libc::ENOSYS)
            });
            let $real = match found {
                Ok(next) => std::mem::transmute::<usize, Next>(next.get()),
                Err(errno) => return $crate::route::fail(errno),
            };
            $body
        }
    };
}
pub(crate) use hooks;
