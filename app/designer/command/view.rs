//! The commands of the viewer, and the views that they open.

use super::{Command, Entry, Menu, PLAIN, Shortcuts, entry};
use eframe::egui::Key;
use lucide_icons::Icon;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Batch,
    Variations,
    Compare,
    Pixels,
    Files,
    Statistics,
    Scan,
}

impl View {
    pub const ALL: [Self; 7] = [
        Self::Batch,
        Self::Variations,
        Self::Compare,
        Self::Pixels,
        Self::Files,
        Self::Statistics,
        Self::Scan,
    ];

    /// The view's name, icon and tooltip.
    pub const fn look(self) -> (&'static str, Icon, &'static str) {
        match self {
            Self::Batch => {
                ("Batch", Icon::LayoutGrid, "Samples in the order that a run gives them")
            }
            Self::Variations => ("Variations", Icon::Dices, "One file in epoch after epoch"),
            Self::Compare => ("Compare", Icon::Columns2, "One sample before and after"),
            Self::Pixels => {
                ("Pixels", Icon::ScanSearch, "One sample's values, channels and histogram")
            }
            Self::Files => ("Files", Icon::FolderSearch, "Browse the data set, or find a file"),
            Self::Statistics => {
                ("Statistics", Icon::ChartColumn, "Classes and sizes, before and after")
            }
            Self::Scan => ("Scan", Icon::ListChecks, "Broken files and suspect labels"),
        }
    }

    pub fn is_grid(self) -> bool {
        matches!(self, Self::Batch | Self::Variations)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewCommand {
    Open(View),
    /// Pins or unpins the shown sample.
    Pin,
    Maximise,
    /// Opens or closes the paste inspector.
    InspectLayout,
    /// Starts a scan, and shows it.
    Scan,
}

const fn opens(view: View, label: &'static str, shortcuts: Shortcuts) -> Entry {
    entry(Command::View(ViewCommand::Open(view)), label, view.look().1, (Menu::View, 3), shortcuts)
}

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    opens(View::Batch, "Show the batch", &[(PLAIN, Key::Num1)]),
    opens(View::Variations, "Show variations", &[(PLAIN, Key::Num2)]),
    opens(View::Compare, "Compare before and after", &[(PLAIN, Key::Num3)]),
    opens(View::Pixels, "Show pixels and histogram", &[(PLAIN, Key::Num4)]),
    opens(View::Files, "Find a file in the data set", &[(PLAIN, Key::Num5)]),
    opens(View::Statistics, "Show statistics", &[(PLAIN, Key::Num6)]),
    opens(View::Scan, "Show broken files", &[(PLAIN, Key::Num7)]),
    entry(Command::View(ViewCommand::Scan), "Scan the data set", Icon::ListChecks, (Menu::Run, 0), &[]),
    entry(Command::View(ViewCommand::Pin), "Pin or unpin the sample", Icon::Pin, (Menu::View, 4), &[(PLAIN, Key::P)]),
    entry(Command::View(ViewCommand::Maximise), "Maximise the preview", Icon::Maximize2, (Menu::View, 4), &[(PLAIN, Key::V)]),
    entry(Command::View(ViewCommand::InspectLayout), "Inspect layout", Icon::LayoutDashboard, (Menu::View, 4), &[(PLAIN, Key::I)]),
];
