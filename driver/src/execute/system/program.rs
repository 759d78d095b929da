//! Tells from a program's file why the shim can't enter it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use elf::ElfBytes;
use elf::endian::AnyEndian;
use memchr::memmem;

use crate::language::LANGUAGES;

/// Why the shim misses this program's reads, as a clause: "./t is statically linked, ...".
pub(crate) fn explain_unentered(program: &Path) -> Option<String> {
    let path = which::which(program).unwrap_or_else(|_| program.to_owned());
    let bytes = fs::read(&path).ok().filter(|bytes| bytes.starts_with(b"\x7fELF"))?;
    let status = fs::metadata(&path).ok()?;
    let changes_user =
        status.mode() & libc::S_ISUID != 0 && status.uid() != nix::unistd::getuid().as_raw();
    let changes_group =
        status.mode() & libc::S_ISGID != 0 && status.gid() != nix::unistd::getgid().as_raw();
    let escape = LANGUAGES.iter().find_map(|language| (language.escapes_shim)(&bytes));
    let why = match loader(&bytes) {
        _ if bytes.get(4) != Some(&2) => "is a 32-bit program",
        _ if escape.is_some() => escape?,
        None => "is statically linked, so it loads no libraries",
        Some(loader) if memmem::find(loader, b"musl").is_some() => {
            "uses musl, and the shim is built for glibc"
        }
        _ if changes_user || changes_group => "is setuid or setgid, so it ignores LD_PRELOAD",
        _ => return None,
    };
    Some(format!("{} {why}", program.display()))
}

/// The path of the dynamic loader that an ELF file asks for.
fn loader(bytes: &[u8]) -> Option<&[u8]> {
    let file = ElfBytes::<AnyEndian>::minimal_parse(bytes).ok()?;
    let segment = file.segments()?.iter().find(|header| header.p_type == elf::abi::PT_INTERP)?;
    file.segment_data(&segment).ok()
}
