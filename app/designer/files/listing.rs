//! Lists the completions of a half-typed path, so that the user can click through folders.

use crate::background::Task;
use crate::{theme, widgets};
use eframe::egui::{Align2, Role, ScrollArea, Sense, Ui, vec2};
use lucide_icons::Icon;
use pasteup_data::path::resolve;
use std::path::{MAIN_SEPARATOR, Path, PathBuf, is_separator};

const HEIGHT: f32 = 200.0;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    is_file: bool,
    name: String,
}

pub struct Listing {
    /// The suffixes of the files to show; an empty list shows all. `None` shows only folders.
    suffixes: Option<Vec<String>>,
    /// The folder and the name prefix that were last listed.
    asked: (PathBuf, String),
    task: Option<Task<Vec<Item>>>,
    items: Vec<Item>,
    /// The folder that holds `items`.
    folder: PathBuf,
}

impl Listing {
    pub fn new(suffixes: Option<Vec<String>>) -> Self {
        Self {
            suffixes,
            asked: Default::default(),
            task: None,
            items: Vec::new(),
            folder: PathBuf::new(),
        }
    }

    /// Shows the listing. After a click, returns the new text for the path field. Entering a folder
    /// keeps the `suggested` file name.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        start: &Path,
        typed: &str,
        suggested: &str,
    ) -> Option<String> {
        let (folder, name) = typed.split_at(typed.rfind(is_separator).map_or(0, |at| at + 1));
        let kept = if suggested.is_empty() || !name.contains('.') { suggested } else { name };
        let prefix = if name == kept { "" } else { name };
        self.look(ui, resolve(start, Path::new(folder)), prefix);

        let up = self.folder.parent().map(|_| Item { is_file: false, name: "..".into() });
        let count = self.items.len() + usize::from(up.is_some());
        let mut clicked = None;
        widgets::well().inner_margin(4).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let list = ScrollArea::vertical().id_salt(&self.folder).auto_shrink(false);
            let list = list.max_height(HEIGHT).min_scrolled_height(HEIGHT);
            list.show_rows(ui, theme::ROW, count, |ui, rows| {
                for item in up.iter().chain(&self.items).skip(rows.start).take(rows.len()) {
                    if row(ui, item) {
                        clicked = Some(item);
                    }
                }
            });
        });
        let Item { is_file, name } = clicked?;
        let path = match self.folder.parent() {
            Some(parent) if name == ".." => parent.to_owned(),
            _ => self.folder.join(name),
        };
        let path = path.display().to_string();
        let inside = || format!("{}{MAIN_SEPARATOR}{kept}", path.trim_end_matches(is_separator));
        Some(if *is_file { path.clone() } else { inside() })
    }

    fn look(&mut self, ui: &Ui, folder: PathBuf, prefix: &str) {
        let wish = (folder, prefix.to_lowercase());
        if self.asked != wish {
            let ((folder, prefix), suffixes) = (wish.clone(), self.suffixes.clone());
            let work = move || list(&folder, &prefix, suffixes.as_deref());
            (self.asked, self.task) = (wish, Some(Task::once(ui.ctx(), "listing", work)));
        }
        if let Some(items) = self.task.as_ref().and_then(|task| task.messages().last()) {
            (self.items, self.folder) = (items, self.asked.0.clone());
        }
    }
}

fn list(folder: &Path, prefix: &str, suffixes: Option<&[String]>) -> Vec<Item> {
    let item = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (kind, lower) = (entry.file_type().ok()?, name.to_lowercase());
        let is_file = !(kind.is_dir() || kind.is_symlink() && entry.path().is_dir());
        let suffix = lower.rsplit_once('.').map_or("", |(_, suffix)| suffix);
        let fits =
            |suffixes: &[String]| suffixes.is_empty() || suffixes.iter().any(|s| s == suffix);
        let is_hidden = name.starts_with('.') && prefix.is_empty();
        let is_shown = lower.starts_with(prefix) && (!is_file || suffixes.is_some_and(fits));
        (is_shown && !is_hidden).then_some(Item { is_file, name })
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut items: Vec<Item> = entries.filter_map(item).collect();
    items.sort();
    items
}

fn row(ui: &mut Ui, item: &Item) -> bool {
    let size = vec2(ui.available_width(), theme::ROW);
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK);
    widgets::name(&response, Role::Button, &format!("Go to {}", item.name));
    let (colors, painter) = (theme::colors(), ui.painter());
    if response.hovered() {
        painter.rect_filled(rect, theme::RADIUS, colors.hover);
    }
    let (icon, tint, text) = match (item.is_file, item.name.as_str()) {
        (false, "..") => (Icon::CornerLeftUp, colors.muted, "The folder above"),
        (false, name) => (Icon::Folder, colors.accent, name),
        (true, name) => (Icon::File, colors.muted, name),
    };
    let (left, right) = rect.split_left_right_at_x(rect.left() + 28.0);
    widgets::paint_icon(painter, left, icon, 14.0, tint);
    widgets::paint_line(
        painter,
        right,
        Align2::LEFT_CENTER,
        text,
        theme::regular(13.0),
        colors.text,
    );
    response.clicked()
}
