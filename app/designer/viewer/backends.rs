//! The status bar's menu for the back end that previews run on.

use crate::background::LatestReply;
use crate::{WGPU, desktop_or_browser, theme, widgets};
use eframe::egui::{Button, Color32, Context, Popup, RectAlign, RichText, Ui};
use lucide_icons::Icon;
use pasteup_ir::error::Result;
use pasteup_runtime::run::{Backend, describe_device};

const CHOICES: [(Backend, &str); 3] =
    [(Backend::Cuda, "CUDA"), (Backend::Wgpu, WGPU), (Backend::Cpu, "CPU")];

/// For each of `CHOICES`, its device's description or why it is unavailable.
type Findings = Vec<Result<String, String>>;

async fn look_for_devices(_: &Context, _: &u32) -> Result<Findings> {
    let mut findings = Findings::new();
    for (backend, _) in CHOICES {
        findings.push(describe_device(backend).await.map_err(|error| error.to_string()));
    }
    Ok(findings)
}

pub struct Backends {
    pub chosen: Backend,
    /// The back end that made the latest preview.
    pub ran_on: Option<Backend>,
    /// How often the menu has been opened. A new count makes `findings` probe the devices again.
    openings: u32,
    findings: LatestReply<u32, Findings>,
}

impl Default for Backends {
    fn default() -> Self {
        Self {
            chosen: Backend::Auto,
            ran_on: None,
            openings: 0,
            findings: LatestReply::new(look_for_devices),
        }
    }
}

impl Backends {
    pub fn wait(&mut self) {
        self.findings.receive(true);
    }

    pub fn caption(&self) -> String {
        match self.ran_on {
            Some(Backend::Cpu) => "Preview on the CPU".to_owned(),
            Some(Backend::Cuda) => "Preview on CUDA".to_owned(),
            Some(Backend::Wgpu) => format!("Preview on {WGPU}"),
            Some(Backend::Auto) | None => "Preview back end".to_owned(),
        }
    }

    /// Shows the menu, and returns the back end that the user has picked.
    pub fn show(&mut self, ui: &mut Ui) -> Option<Backend> {
        let colors = theme::colors();
        let meant = CHOICES.iter().find(|(backend, ..)| *backend == self.chosen);
        let missed = meant.filter(|_| self.ran_on.is_some_and(|ran_on| ran_on != self.chosen));
        let mut text = self.caption();
        if let Some((.., name)) = missed {
            text += &format!(", as {name} doesn't work");
        }
        let ink = if missed.is_some() { colors.warning } else { colors.muted };
        let content =
            (RichText::new(&text).small().color(ink), widgets::icon(Icon::ChevronUp).size(11.0));
        ui.add_space(4.0);
        let button =
            ui.add(Button::new(content).frame_when_inactive(false).small()).accessible_name(text);
        self.openings += u32::from(button.clicked());
        let menu = Popup::menu(&button).align(RectAlign::TOP_START).gap(6.0);
        menu.show(|ui| self.menu(ui))?.inner
    }

    fn menu(&mut self, ui: &mut Ui) -> Option<Backend> {
        self.findings.follow(ui.ctx(), self.openings);
        ui.set_width(330.0);
        ui.spacing_mut().item_spacing.y = 4.0;
        let mut picked = None;
        let mut row = |ui: &mut Ui, backend: Backend, name: &str, finding: Result<&str, &str>| {
            let tick = widgets::icon(Icon::Check).color(if backend == self.chosen {
                theme::colors().accent
            } else {
                Color32::TRANSPARENT
            });
            let button = ui.add_enabled(finding.is_ok(), Button::new((tick, name)).gap(7.0));
            if button.accessible_name(format!("Use {name}")).clicked() {
                picked = Some(backend);
            }
            ui.add_space(-4.0);
            ui.horizontal_top(|ui| {
                ui.add_space(24.0);
                match finding {
                    Ok(device) => widgets::note(ui, device),
                    Err(reason) => widgets::note(ui, &format!("Not here, as {reason}.")),
                }
            });
        };
        let order = desktop_or_browser(
            "CUDA, else wgpu on a real GPU, else the CPU",
            "WebGPU, else the CPU",
        );
        row(ui, Backend::Auto, "Automatic", Ok(order));
        for (index, (backend, name)) in CHOICES.into_iter().enumerate() {
            let finding = self.findings.answer().map(|(_, findings)| &findings[index]);
            row(
                ui,
                backend,
                name,
                finding.map_or(Ok("Looking…"), |found| found.as_deref().map_err(String::as_str)),
            );
        }
        picked
    }
}
