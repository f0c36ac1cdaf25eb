//! Where the tools that write YOLO data sets put their settings and images.

use super::settings::Settings;
use crate::Storage;
use crate::files::{
    IMAGE_SUFFIXES, exists, files_under, first_file, is_folder, read_at_most, read_file, visible,
};
use crate::labels::{MAX_LABEL_FILE_BYTES, as_stored, is_stored, lines};
use crate::left_out::LeftOut;
use crate::path::resolve;
use crate::splits::{Split, training_split};
use crate::text::text_of;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::has_suffix;
use std::path::{Path, PathBuf};

/// CVAT starts its paths with this folder, which Darknet has but the export lacks.
const DARKNET_FOLDER: &str = "data/";
/// How many of a list's images are tried to find their folder, so that one missing image doesn't
/// hide it.
const PROBES: usize = 8;

pub struct Layout {
    /// The data set's folder.
    pub folder: PathBuf,
    /// The settings file, if there is one.
    pub file: Option<PathBuf>,
    pub settings: Settings,
    /// The folders and lists of the split's images. Never empty.
    pub sources: Vec<PathBuf>,
}

impl Layout {
    /// `path` is a `data.yaml` or an `obj.data`, a folder with one, or a folder of images and rows.
    pub async fn find(storage: &dyn Storage, path: &Path, split: &str) -> Result<Self> {
        if has_suffix(path, &["yaml", "yml", "data"]) && !is_folder(storage, path).await {
            return Self::stated(storage, path, split).await;
        }
        let names = ["data.yaml", "data.yml", "dataset.yaml"];
        if let Some(file) = first_file(storage, names.map(|name| path.join(name))).await {
            return Self::stated(storage, &file, split).await;
        }
        let darknet = match first_file(storage, [path.join("obj.data")]).await {
            Some(file) => Some(Self::stated(storage, &file, split).await),
            None => None,
        };
        // An `obj.data` often has the paths that the data set had on another machine.
        match (darknet, plain_source(storage, path, split).await) {
            (Some(Ok(layout)), _) => Ok(layout),
            (_, Ok(source)) => {
                let (folder, settings) = (path.to_owned(), Settings::default());
                Ok(Self { folder, file: None, settings, sources: vec![source] })
            }
            (Some(Err(error)), _) | (None, Err(error)) => Err(error),
        }
    }

    async fn stated(storage: &dyn Storage, file: &Path, split: &str) -> Result<Self> {
        let about_file = |error: Error| error.in_file(file);
        let bytes = read_at_most(storage, file.to_owned(), MAX_LABEL_FILE_BYTES).await?.bytes;
        let parse =
            if has_suffix(file, &["data"]) { Settings::of_darknet } else { Settings::of_yaml };
        let settings = text_of(&bytes).and_then(|text| parse(&text)).map_err(about_file)?;
        let folder = file.parent().unwrap_or(file).to_owned();
        let mut layout =
            Self { folder, file: Some(file.to_owned()), settings, sources: Vec::new() };
        for source in layout.settings.sources(split).map_err(about_file)? {
            let Some(place) = layout.locate(storage, &source).await else {
                let place = resolve(&layout.roots()[0], Path::new(&source));
                let (file, place) = (file.escaped(), place.escaped());
                fail!("{file}: there is no folder or .txt list {place}; fix `{split}` or `path`");
            };
            layout.sources.push(place);
        }
        Ok(layout)
    }

    /// Where the settings' paths may start, likeliest first.
    fn roots(&self) -> Vec<PathBuf> {
        let Some(path) = &self.settings.path else { return vec![self.folder.clone()] };
        let (path, above) = (PathBuf::from(path.replace('\\', "/")), self.folder.join(".."));
        vec![
            resolve(&self.folder, &path),
            // `path` is often where the data set was on another machine.
            self.folder.clone(),
            // YOLOv5 keeps the file in `data`, and starts `path` at the folder above.
            resolve(&above, &path),
            // Ultralytics keeps its data sets in `datasets`, in or beside the project.
            resolve(&self.folder.join("datasets"), &path),
            resolve(&above.join("datasets"), &path),
        ]
    }

    /// The folder or text file that the settings mean by a path.
    pub async fn locate(&self, storage: &dyn Storage, written: &str) -> Option<PathBuf> {
        // Roboflow writes `../train/images` for a folder that is beside the file.
        let beside =
            [written.trim_start_matches("../"), written.trim_start_matches(DARKNET_FOLDER)];
        let places = self.roots().into_iter().map(|root| resolve(&root, Path::new(written)));
        for place in places.chain(beside.map(|own| resolve(&self.folder, Path::new(own)))) {
            let is_text = has_suffix(&place, &["txt", "names", "labels"]);
            if is_folder(storage, &place).await || is_text && exists(storage, &place).await {
                return Some(place.components().collect());
            }
        }
        None
    }

    /// The split's image files, sorted by path.
    pub async fn images(
        &self,
        storage: &dyn Storage,
        left_out: &mut LeftOut,
    ) -> Result<Vec<PathBuf>> {
        let mut images = Vec::new();
        for source in &self.sources {
            if is_list(source) {
                for image in self.listed_in(storage, source).await? {
                    let stored = as_stored(storage, Path::new(""), &image).await;
                    images.push(stored.unwrap_or(image));
                }
                continue;
            }
            for file in files_under(storage, source, Path::new("")).await? {
                // YOLO's own trainers go by the suffix alone.
                if left_out.is_image(storage, source, &file).await
                    && has_suffix(&file, IMAGE_SUFFIXES)
                {
                    images.push(source.join(file));
                }
            }
        }
        images.sort();
        Ok(images)
    }

    /// The images in a list file. Its paths are relative to its own folder, or to whichever other
    /// root has the first images.
    async fn listed_in(&self, storage: &dyn Storage, list: &Path) -> Result<Vec<PathBuf>> {
        let bytes = read_file(storage, list.to_owned()).await?.bytes;
        let text = text_of(&bytes).map_err(|error| error.in_file(list))?;
        let listed: Vec<String> = lines(&text).map(|(_, line)| line.replace('\\', "/")).collect();
        let own = list.parent().unwrap_or(list);
        let place = |start: &Path, prefix: &str, line: &str| -> PathBuf {
            start.join(line.strip_prefix(prefix).unwrap_or(line)).components().collect()
        };
        let starts = [vec![own.to_owned(), self.folder.clone()], self.roots()].concat();
        for line in listed.iter().take(PROBES) {
            for prefix in ["", DARKNET_FOLDER] {
                for start in &starts {
                    if is_stored(storage, start, &place(Path::new(""), prefix, line)).await {
                        return Ok(listed.iter().map(|line| place(start, prefix, line)).collect());
                    }
                }
            }
        }
        Ok(listed.iter().map(|line| place(own, "", line)).collect())
    }
}

pub fn is_list(source: &Path) -> bool {
    has_suffix(source, &["txt"])
}

async fn folders_in(storage: &dyn Storage, folder: &Path) -> Vec<PathBuf> {
    let listed = visible(storage, folder).await.unwrap_or_default().into_iter();
    listed.filter(|item| item.is_folder).map(|item| folder.join(item.name)).collect()
}

/// The folder or list that is named after the split. Of several, only an exact name matches.
fn named_after<'a>(folders: &'a [PathBuf], split: &str) -> Option<&'a PathBuf> {
    let wanted = Split::in_name(split.as_ref());
    let is_named = |folder: &&PathBuf| folder.file_name().and_then(Split::in_name) == wanted;
    match Vec::from_iter(folders.iter().filter(is_named))[..] {
        [only] => Some(only),
        ref several => {
            several.iter().copied().find(|own| own.file_stem().is_some_and(|stem| stem == split))
        }
    }
}

/// The folder or list of a split's images, in a folder that has no settings.
async fn plain_source(storage: &dyn Storage, folder: &Path, split: &str) -> Result<PathBuf> {
    let inside = visible(storage, folder).await?;
    let is_images =
        |own: &&PathBuf| own.file_name().is_some_and(|name| name.eq_ignore_ascii_case("images"));
    let outer = folders_in(storage, folder).await;
    let images = outer.iter().find(is_images);
    let inner = match images {
        Some(images) => folders_in(storage, images).await,
        None => Vec::new(),
    };
    let is_split = training_split(&inner).is_some()
        || inner
            .iter()
            .any(|own| ["train", "val", "valid", "test"].iter().any(|name| own.ends_with(name)));
    if let Some(source) = named_after(&inner, split).filter(|_| is_split) {
        return Ok(source.clone());
    }
    let own = named_after(&outer, split);
    if let Some(own) = own
        && let Some(source) = folders_in(storage, own).await.iter().find(is_images)
    {
        return Ok(source.clone());
    }
    let lists = Vec::from_iter(
        inside.iter().map(|item| folder.join(&item.name)).filter(|own| is_list(own)),
    );
    if let Some(list) = named_after(&lists, split).filter(|_| training_split(&lists).is_some()) {
        return Ok(list.clone());
    }
    // A set that is not split serves for any split.
    if let Some(source) = images.filter(|_| !is_split).or(own) {
        return Ok(source.clone());
    }
    if outer.iter().all(|own| own.ends_with("labels"))
        && inside.iter().any(|item| has_suffix(Path::new(&item.name), IMAGE_SUFFIXES))
    {
        return Ok(folder.to_owned());
    }
    fail!(
        "{} has no data.yaml and no folder images/{split}, {split}/images or {split}; check `path` \
         and `split`",
        folder.escaped()
    )
}
