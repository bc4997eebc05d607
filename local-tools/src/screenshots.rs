//! Where screenshots are kept. Only a picture's path and size leave the device.

use std::{fs, io::Cursor, io::Write, path::Path};

use anyhow::{Context, Result};
use image::{ImageFormat, RgbaImage};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::private;

const KEPT: usize = 50;
const PREFIX: &str = "screenshot-";

pub(crate) fn keep(image: &RgbaImage, folder: &Path) -> Result<Value> {
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png)?;
    let path = folder.join(format!("{PREFIX}{}.png", Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f")));
    private::folder(folder)
        .and_then(|()| private::file().create_new(true).open(&path)?.write_all(png.get_ref()))
        .with_context(|| format!("cannot write {}", path.display()))?;

    let is_ours = |file: &fs::DirEntry| file.file_name().to_string_lossy().starts_with(PREFIX);
    let files = fs::read_dir(folder)?.flatten().filter(is_ours).map(|file| file.path());
    let mut others: Vec<_> = files.filter(|other| *other != path).collect();
    others.sort();
    for old in others.iter().rev().skip(KEPT - 1) {
        let _ = fs::remove_file(old);
    }
    Ok(json!({ "path": path.display().to_string(), "width": image.width(), "height": image.height() }))
}
