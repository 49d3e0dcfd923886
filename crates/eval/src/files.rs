//! Reading files as people save them, and writing them so that an interruption loses nothing.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use fs_err as fs;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Of any file that is read whole.
pub const MOST_BYTES: u64 = 512 << 20;

/// The `schema_version` of a stored record. A later one is refused, not misread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version;

impl Version {
    const NUMBER: u32 = 1;
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_u32(Self::NUMBER)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match u32::deserialize(input)? {
            Self::NUMBER => Ok(Self),
            other => Err(D::Error::custom(format!(
                "schema_version is {other}, and this release reads only {}",
                Self::NUMBER
            ))),
        }
    }
}

/// For a field where `null` means the same as absence.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (file, mut bytes) = (fs::File::open(path)?, Vec::new());
    // A pipe does not know its size.
    if file.metadata()?.len() > MOST_BYTES
        || file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES
    {
        return Err(Error::invalid(path, format!("larger than {} MB", MOST_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).map_err(|error| invalid_json(path, &error))
}

pub fn read_json_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    path.exists().then(|| read_json(path)).transpose()
}

/// A sequence of JSON values, usually one to a line, or else one list of them.
pub fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = read_text(path)?;
    let values = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::Deserializer::from_str(&text).into_iter().collect()
    };
    values.map_err(|error| invalid_json(path, &error))
}

fn invalid_json(path: &Path, error: &serde_json::Error) -> Error {
    Error::invalid(
        path,
        format!("{}{error}", if error.is_data() { "" } else { "not valid JSON: " }),
    )
}

/// Replaces a file in one step.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes)?))
}

pub fn write_with<T>(path: &Path, fill: impl FnOnce(&mut fs::File) -> Result<T>) -> Result<T> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;
    // Shards on several machines may write one file at once, and may have one process id.
    let mut partial = tempfile::Builder::new()
        .suffix(".part")
        .make_in(directory, |it| fs::File::create_new(it))?;
    let value = fill(partial.as_file_mut())?;
    fs::rename(partial.into_temp_path(), path)?;
    Ok(value)
}

/// Creates a file and any directory that it needs.
pub fn create(path: &Path) -> io::Result<fs::File> {
    fs::File::create(path).or_else(|_| {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::File::create(path)
    })
}

/// Fills a directory out of sight and then puts it in place, so one that exists is complete.
pub fn write_directory<T>(path: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let partial = beside(path, "part");
    remove(&partial)?;
    fs::create_dir_all(&partial)?;
    let value = fill(&partial).inspect_err(|_| drop(remove(&partial)))?;
    remove(path)?;
    fs::rename(&partial, path)?;
    Ok(value)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, format!("{:#}\n", sorted(value)?).as_bytes())
}

pub fn write_json_lines(path: &Path, values: &[impl Serialize]) -> Result<()> {
    let lines = values.iter().map(|value| Ok(format!("{}\n", sorted(value)?)));
    write(path, lines.collect::<Result<String>>()?.as_bytes())
}

/// Removes a file, a link or a whole directory, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(data) if data.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// A directory's visible entries in name order; none if it does not exist.
pub fn list(directory: &Path) -> Result<Vec<PathBuf>> {
    if !directory.is_dir() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(directory)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub fn list_ending(directory: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    Ok(list(directory)?.into_iter().filter(|path| name(path).ends_with(ending)).collect())
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn has_content(directory: &Path) -> bool {
    directory.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// Whether joining this path to a directory stays inside that directory.
pub fn stays_inside(path: impl AsRef<Path>) -> bool {
    path.as_ref().components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Whether a tree has this file. A task may name no root at all.
pub fn is_file_in(root: &Path, path: &str) -> bool {
    !root.as_os_str().is_empty() && stays_inside(path) && root.join(path).is_file()
}

/// A hidden name next to `path`.
pub fn beside(path: &Path, ending: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.{ending}"))
}

pub fn set_executable(file: &fs::File) -> io::Result<()> {
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

pub fn is_executable(data: &std::fs::Metadata) -> bool {
    cfg_select! {
        unix => { std::os::unix::fs::PermissionsExt::mode(&data.permissions()) & 0o100 != 0 }
        _ => { false }
    }
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub fn hexadecimal(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn digest_of_json(value: &impl Serialize) -> Result<String> {
    Ok(digest(serde_json::to_vec(value).map_err(io::Error::from)?))
}

/// With keys in order, so that another program can work it out too.
pub fn digest_of_sorted_json(value: &impl Serialize) -> Result<String> {
    digest_of_json(&sorted(value)?)
}

fn sorted(value: &impl Serialize) -> Result<Value> {
    let mut value = serde_json::to_value(value).map_err(io::Error::from)?;
    value.sort_all_objects();
    Ok(value)
}

/// A string without its quotes, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_of_one_file_with_one_process_id_keep_apart() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("arm.json");
        let first = |file: &mut fs::File| {
            write(&path, b"the second")?;
            Ok(file.write_all(b"first")?)
        };
        write_with(&path, first).unwrap();
        assert_eq!(read(&path).unwrap(), b"first");
        assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    }
}
