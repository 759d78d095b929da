//! Prints a file's size and bytes.

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).unwrap_or_default();
    print!("{} {}", std::fs::metadata(&path)?.len(), std::fs::read_to_string(&path)?);
    Ok(())
}
