//! Reads the environment that another process has now.
//!
//! `/proc` shows only the variables with which a process started. Those that it has set since, as test
//! code does through `os.environ` or `process.env`, are in the C library's list `environ`.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::{LazyLock, Mutex, PoisonError};

use elf::ElfStream;
use elf::endian::NativeEndian;
use rustc_hash::FxHashMap;

use crate::process_info;

const MOST_ENTRIES: u64 = 4096;
/// A longer entry is cut off.
const LONGEST_ENTRY: usize = 16 << 10;

/// For each program or library that has been looked into, where it has `environ`.
static SYMBOLS: LazyLock<Mutex<FxHashMap<String, Option<Symbol>>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy)]
struct Symbol {
    address: u64,
    /// Whether the address counts from where the file is loaded.
    is_relative: bool,
}

/// Each entry is `NAME=value`. Those of the start come first, and may come again.
pub(crate) fn entries(process: i32) -> Vec<String> {
    process_info::environment(process).chain(in_memory(process).unwrap_or_default()).collect()
}

fn in_memory(process: i32) -> Option<Vec<String>> {
    let memory = File::open(format!("/proc/{process}/mem")).ok()?;
    let pointer_at = |address: u64| {
        let mut bytes = [0; 8];
        memory.read_exact_at(&mut bytes, address).ok()?;
        Some(u64::from_ne_bytes(bytes)).filter(|pointer| *pointer != 0)
    };
    let list = pointer_at(address_of_list(process)?)?;
    let mut buffer = vec![0; LONGEST_ENTRY];
    let entry = |position: u64| {
        let length =
            memory.read_at(&mut buffer, pointer_at(list.checked_add(8 * position)?)?).ok()?;
        let entry = buffer[..length].split(|byte| *byte == 0).next()?;
        Some(String::from_utf8_lossy(entry).into_owned())
    };
    Some((0..MOST_ENTRIES).map_while(entry).collect())
}

/// A program that names `environ` has the variable itself, and otherwise the C library has it.
fn address_of_list(process: i32) -> Option<u64> {
    let maps = fs::read_to_string(format!("/proc/{process}/maps")).ok()?;
    let program = fs::read_link(format!("/proc/{process}/exe")).ok()?;
    let in_file = |ending: &str| {
        let line = maps.lines().find(|line| line.ends_with(ending))?;
        let start = u64::from_str_radix(line.split('-').next()?, 16).ok()?;
        let path = &line[line.find('/')?..];
        let mut symbols = SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner);
        let symbol = (*symbols.entry(path.to_owned()).or_insert_with(|| symbol_in(path)))?;
        symbol.address.checked_add(if symbol.is_relative { start } else { 0 })
    };
    in_file(program.to_str()?).or_else(|| in_file("/libc.so.6"))
}

fn symbol_in(path: &str) -> Option<Symbol> {
    let mut file = ElfStream::<NativeEndian, _>::open_stream(File::open(path).ok()?).ok()?;
    let is_relative = file.ehdr.e_type == elf::abi::ET_DYN;
    let (symbols, names) = file.dynamic_symbol_table().ok()??;
    let symbol = symbols.iter().find(|symbol| {
        let name = names.get_raw(symbol.st_name as usize);
        !symbol.is_undefined() && matches!(name, Ok(b"environ" | b"__environ"))
    })?;
    Some(Symbol { address: symbol.st_value, is_relative })
}
