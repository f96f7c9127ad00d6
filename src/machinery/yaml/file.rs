//! The one way in which a user's file becomes text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use super::{MAX_BYTES, Problem};

/// Reads UTF-8 or, after a byte order mark, UTF-16. It stops at [`MAX_BYTES`].
pub fn read_file(path: &Path) -> io::Result<String> {
    let is_pipe = fs::metadata(path)?.file_type().is_fifo();
    // The shell's `<(...)` and standard input already have their writer.
    if is_pipe && !path.starts_with("/dev") && !path.starts_with("/proc") {
        return Err(io::Error::other(
            "it is a named pipe, which may never end; use a file",
        ));
    }
    let mut bytes = Vec::new();
    let mut limited = File::open(path)?.take(MAX_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other(Problem::TooLarge));
    }
    if is_pipe && bytes.is_empty() {
        return Err(io::Error::other(
            "the pipe is empty, or has been read already; use a file",
        ));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let is_fault = |it: char| it == '\0' || (is_malformed && it == char::REPLACEMENT_CHARACTER);
    match text.lines().position(|line| line.contains(is_fault)) {
        Some(index) => Err(io::Error::other(format!(
            "line {} is not UTF-8 text; save the file as UTF-8",
            index + 1
        ))),
        None => Ok(text.into_owned()),
    }
}
