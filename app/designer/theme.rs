//! Colours, fonts and spacing.

use eframe::egui::epaint::text::VariationCoords;
use eframe::egui::style::ScrollStyle;
use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow,
    Stroke, Style, SurrenderFocusOn, TextStyle, Theme, vec2,
};
use lucide_icons::Icon;
use pasteup_compiler::schema::{Carries, Category};
use pasteup_ir::error::Problem;
use std::cell::Cell;

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub struct Colors {
    pub canvas: Color32,
    pub grid: Color32,
    pub panel: Color32,
    pub card: Color32,
    /// The background of an inset box.
    pub well: Color32,
    pub field: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    /// The accent colour for text and lines.
    pub accent: Color32,
    /// The background behind `text` of what is selected or switched on.
    pub accent_fill: Color32,
    /// The primary button's background, behind white text.
    pub primary: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub error: Color32,
    /// The drop shadow of cards and popups.
    pub shadow: Color32,
    /// The tint that dims the window behind a dialog.
    pub backdrop: Color32,
    pub amber: Color32,
    pub blue: Color32,
    pub pink: Color32,
    pub violet: Color32,
    pub green: Color32,
}

const DARK: Colors = Colors {
    canvas: rgb(0x111317),
    grid: rgb(0x292d36),
    panel: rgb(0x1a1d23),
    card: rgb(0x22262e),
    well: rgb(0x15171c),
    field: rgb(0x2a2f39),
    hover: rgb(0x373d4a),
    line: rgb(0x30353f),
    text: rgb(0xe6e9ef),
    muted: rgb(0xb0b7c5),
    faint: rgb(0x8f98a9),
    accent: rgb(0x6ea8ff),
    accent_fill: rgb(0x2f5ca8),
    primary: rgb(0x2f66c4),
    good: rgb(0x62c993),
    warning: rgb(0xf0be5a),
    error: rgb(0xff7f7a),
    shadow: Color32::from_black_alpha(110),
    backdrop: Color32::from_black_alpha(120),
    amber: rgb(0xe8ae5c),
    blue: rgb(0x63b3f2),
    pink: rgb(0xee86b7),
    violet: rgb(0xab95f5),
    green: rgb(0x6fd0a4),
};

const LIGHT: Colors = Colors {
    canvas: rgb(0xedeff3),
    grid: rgb(0xc9ced8),
    panel: rgb(0xfafbfc),
    card: rgb(0xffffff),
    well: rgb(0xf6f7f9),
    field: rgb(0xe6e9ef),
    hover: rgb(0xd9dee7),
    line: rgb(0xd3d8e0),
    text: rgb(0x1a1e26),
    muted: rgb(0x474f5e),
    faint: rgb(0x5e6676),
    accent: rgb(0x1d5fcc),
    accent_fill: rgb(0xb4d0fb),
    primary: rgb(0x2266d9),
    good: rgb(0x157545),
    warning: rgb(0x8c5c00),
    error: rgb(0xbf2a28),
    shadow: Color32::from_black_alpha(36),
    backdrop: Color32::from_black_alpha(70),
    amber: rgb(0x9a5800),
    blue: rgb(0x1268b5),
    pink: rgb(0xb62b73),
    violet: rgb(0x6a48d2),
    green: rgb(0x0c7650),
};

thread_local! {
    /// The theme of the window that this thread is drawing.
    static IN_USE: Cell<Theme> = const { Cell::new(Theme::Dark) };
}

/// Makes [`colors`] follow the context's theme. Call it at the start of each frame.
pub fn follow(ctx: &Context) {
    IN_USE.set(ctx.theme());
}

/// The colours of the theme in use.
pub fn colors() -> &'static Colors {
    colors_of(IN_USE.get())
}

fn colors_of(theme: Theme) -> &'static Colors {
    match theme {
        Theme::Dark => &DARK,
        Theme::Light => &LIGHT,
    }
}

/// The height of a field or a button.
pub const ROW: f32 = 24.0;
pub const RADIUS: u8 = 5;

pub fn category_look(category: Category) -> (Color32, Icon) {
    match category {
        Category::Read => (colors().amber, Icon::FolderOpen),
        Category::Geometry => (colors().blue, Icon::Crop),
        Category::Labels => (colors().pink, Icon::Tag),
        Category::Paste => (colors().pink, Icon::Layers),
        Category::Color => (colors().violet, Icon::Palette),
        Category::Filter => (colors().violet, Icon::Droplets),
        Category::Erase => (colors().blue, Icon::Eraser),
        Category::Control => (colors().green, Icon::Split),
        Category::Convert => (colors().violet, Icon::Blend),
        Category::Numbers => (colors().green, Icon::Dices),
        Category::Code => (colors().amber, Icon::Code),
    }
}

pub fn wire_color(carries: Carries) -> Color32 {
    match carries {
        Carries::File => colors().amber,
        Carries::Image => colors().blue,
        Carries::Numbers => colors().green,
        Carries::Array => colors().violet,
        Carries::Anything => colors().muted,
    }
}

pub fn problem_look(problem: &Problem) -> (Color32, Icon) {
    if problem.is_error() {
        (colors().error, Icon::CircleAlert)
    } else {
        (colors().warning, Icon::TriangleAlert)
    }
}

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("strong".into()))
}

/// Icons have a family of their own, because Inter uses the same private code points.
pub fn icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("icons".into()))
}

/// Gives a context the designer's look. Call it before the first frame.
pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    for theme in [Theme::Dark, Theme::Light] {
        ctx.style_mut_of(theme, |style| restyle(style, colors_of(theme)));
    }
    // A field loses focus on press, so that it commits its text before the click can remove it.
    ctx.options_mut(|options| options.input_options.surrender_focus_on = SurrenderFocusOn::Presses);
}

fn fonts() -> FontDefinitions {
    let inter = |weight: f32| {
        let mut font = FontData::from_static(damascene_fonts_inter::INTER_VARIABLE);
        font.tweak.coords = VariationCoords::new([(b"wght", weight)]);
        font
    };
    let mut lucide = FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES);
    lucide.tweak.y_offset_factor = 0.06;
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default();
    for (name, family, font) in [
        ("Inter", FontFamily::Proportional, inter(400.0)),
        ("Inter SemiBold", strong(1.0).family, inter(600.0)),
        ("Lucide", icons(1.0).family, lucide),
    ] {
        fonts.font_data.insert(name.to_owned(), font.into());
        fonts.families.insert(family, [vec![name.to_owned()], fallbacks.clone()].concat());
    }
    fonts
}

fn restyle(style: &mut Style, colors: &Colors) {
    style.text_styles.extend([
        (TextStyle::Small, regular(11.5)),
        (TextStyle::Body, regular(13.0)),
        (TextStyle::Button, regular(13.0)),
        (TextStyle::Heading, strong(15.0)),
        (TextStyle::Monospace, FontId::monospace(11.5)),
    ]);
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.4;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 5.0);
    spacing.button_padding = vec2(8.0, 3.0);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.menu_margin = Margin::same(6);
    spacing.tooltip_width = 340.0;
    spacing.combo_height = 320.0;
    spacing.scroll = ScrollStyle { dormant_handle_opacity: 0.3, ..ScrollStyle::floating() };

    let visuals = &mut style.visuals;
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.card;
    visuals.window_stroke = Stroke::new(1.0, colors.hover);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 20, spread: 0, color: colors.shadow };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.faint_bg_color = colors.card;
    visuals.hyperlink_color = colors.accent;
    (visuals.warn_fg_color, visuals.error_fg_color) = (colors.warning, colors.error);
    visuals.extreme_bg_color = colors.canvas;
    visuals.text_edit_bg_color = Some(colors.field);
    visuals.weak_text_color = Some(colors.faint);
    visuals.selection.bg_fill = colors.accent_fill;
    visuals.selection.stroke = Stroke::new(1.0, colors.text.lerp_to_gamma(colors.accent, 0.35));
    visuals.text_cursor.stroke.color = colors.accent;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;

    let widgets = &mut visuals.widgets;
    for (state, fill) in [
        (&mut widgets.noninteractive, colors.panel),
        (&mut widgets.inactive, colors.field),
        (&mut widgets.hovered, colors.hover),
        (&mut widgets.active, colors.hover),
        (&mut widgets.open, colors.hover),
    ] {
        (state.bg_fill, state.weak_bg_fill) = (fill, fill);
        state.bg_stroke = Stroke::NONE;
        state.fg_stroke = Stroke::new(1.2, colors.text);
        state.corner_radius = CornerRadius::same(RADIUS);
        state.expansion = 0.0;
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, colors.line);
}

#[cfg(test)]
mod tests {
    use super::*;
    use eframe::egui::Rgba;

    /// The WCAG contrast ratio.
    fn contrast(a: Color32, b: Color32) -> f32 {
        let luminance = |color: Rgba| 0.2126 * color.r() + 0.7152 * color.g() + 0.0722 * color.b();
        let [a, b] = [a, b].map(|color| luminance(color.into()) + 0.05);
        a.max(b) / a.min(b)
    }

    #[test]
    fn text_is_readable_in_both_themes() {
        for c in [&DARK, &LIGHT] {
            let inks = [c.text, c.muted, c.faint, c.accent, c.good, c.warning, c.error];
            let mut pairs = vec![(c.text, c.accent_fill), (Color32::WHITE, c.primary)];
            for ink in inks.into_iter().chain([c.amber, c.blue, c.pink, c.violet, c.green]) {
                pairs.extend(
                    [c.canvas, c.panel, c.card, c.well, c.field].map(|ground| (ink, ground)),
                );
            }
            for (ink, ground) in pairs {
                assert!(contrast(ink, ground) >= 4.5, "{ink:?} on {ground:?}");
            }
        }
    }
}
