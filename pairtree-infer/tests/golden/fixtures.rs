use std::path::{Path, PathBuf};

use pairtree_infer::format::{Frame, crc32};
use pairtree_infer::{Error, ModelRef, Stakes};

/// Bytes that start at a multiple of 4.
#[derive(Clone)]
pub struct Bytes {
    words: Vec<u32>,
    len: usize,
}

impl Bytes {
    pub fn new(bytes: &[u8]) -> Self {
        let mut copy = Self { words: vec![0; bytes.len().div_ceil(4)], len: bytes.len() };
        copy.copy_from_slice(bytes);
        copy
    }

    /// These bytes with a length and a checksum that match them.
    pub fn sealed(mut self) -> Self {
        self.words[2] = (self.len as u32).to_le();
        self.words[1] = crc32(&self[Frame::CHECKED_FROM..]).to_le();
        self
    }

    pub fn load(&self) -> Result<ModelRef<'_>, Error> {
        ModelRef::load_any_schema(self)
    }

    pub fn fingerprint(&self) -> u32 {
        self.load().unwrap().fingerprint()
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}

impl std::ops::DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

pub struct Vector {
    pub features: Vec<f32>,
    pub stakes: Option<Stakes>,
    pub score: i32,
    pub action: u16,
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/golden")
}

pub fn names() -> Vec<String> {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name());
    let names: Vec<String> =
        files.filter_map(|file| Some(file.to_str()?.strip_suffix(".blob")?.into())).collect();
    assert!(!names.is_empty());
    names
}

pub fn file(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(name)).unwrap()
}

pub fn blob(name: &str) -> Bytes {
    Bytes::new(&file(&format!("{name}.blob")))
}

pub fn vectors(name: &str) -> Vec<Vector> {
    let text = std::fs::read_to_string(folder().join(format!("{name}.csv"))).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    let vector = |line: &str| {
        let number = |cell: &str| if cell.is_empty() { f32::NAN } else { cell.parse().unwrap() };
        let mut features: Vec<f32> = line.split(',').map(number).collect();
        let mut last = || features.pop().unwrap();
        let (action, score) = (last() as u16, last() as i32);
        let stakes = (header.contains("false_positive"))
            .then(|| Stakes { false_negative: last(), false_positive: last() });
        Vector { features, stakes, score, action }
    };
    rows.lines().map(vector).collect()
}
