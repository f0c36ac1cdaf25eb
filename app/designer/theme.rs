//! Colours, type and spacing.

use eframe::egui::epaint::text::VariationCoords;
use eframe::egui::style::ScrollStyle;
use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow,
    Stroke, Style, SurrenderFocusOn, TextStyle, Theme, vec2,
};
use lucide_icons::Icon;
use pasteup_engine::error::Problem;
use pasteup_engine::schema::{Carries, Category};

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub struct Colors {
    pub canvas: Color32,
    pub grid: Color32,
    pub panel: Color32,
    pub card: Color32,
    pub field: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub accent_fill: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub error: Color32,
}

const DARK: Colors = Colors {
    canvas: rgb(0x111317),
    grid: rgb(0x292d36),
    panel: rgb(0x1a1d23),
    card: rgb(0x22262e),
    field: rgb(0x2a2f39),
    hover: rgb(0x373d4a),
    line: rgb(0x30353f),
    text: rgb(0xe6e9ef),
    muted: rgb(0xa6aebd),
    faint: rgb(0x7f8899),
    accent: rgb(0x6ea8ff),
    accent_fill: rgb(0x2f5ca8),
    good: rgb(0x62c993),
    warning: rgb(0xf0be5a),
    error: rgb(0xff7f7a),
};

/// The colours of the theme in use.
pub fn colors() -> &'static Colors {
    &DARK
}

const AMBER: Color32 = rgb(0xe8ae5c);
const BLUE: Color32 = rgb(0x63b3f2);
const PINK: Color32 = rgb(0xee86b7);
const VIOLET: Color32 = rgb(0xab95f5);
const GREEN: Color32 = rgb(0x6fd0a4);

/// The height of a field or a button.
pub const ROW: f32 = 24.0;
pub const RADIUS: u8 = 5;

pub fn category_look(category: Category) -> (Color32, Icon) {
    match category {
        Category::Read => (AMBER, Icon::FolderOpen),
        Category::Geometry => (BLUE, Icon::Crop),
        Category::Labels => (PINK, Icon::Tag),
        Category::Paste => (PINK, Icon::Layers),
        Category::Color => (VIOLET, Icon::Palette),
        Category::Filter => (VIOLET, Icon::Droplets),
        Category::Erase => (BLUE, Icon::Eraser),
        Category::Control => (GREEN, Icon::Split),
        Category::Convert => (VIOLET, Icon::Blend),
        Category::Numbers => (GREEN, Icon::Dices),
    }
}

pub fn wire_color(carries: Carries) -> Color32 {
    match carries {
        Carries::File => AMBER,
        Carries::Image => BLUE,
        Carries::Numbers => GREEN,
        Carries::Array => VIOLET,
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
    ctx.set_theme(Theme::Dark);
    ctx.style_mut_of(Theme::Dark, restyle);
    // A field must hand in its text before a press elsewhere takes it off the screen.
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

fn restyle(style: &mut Style) {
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
    visuals.panel_fill = colors().panel;
    visuals.window_fill = colors().card;
    visuals.window_stroke = Stroke::new(1.0, colors().hover);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow =
        Shadow { offset: [0, 6], blur: 20, spread: 0, color: Color32::from_black_alpha(120) };
    visuals.extreme_bg_color = colors().canvas;
    visuals.text_edit_bg_color = Some(colors().field);
    visuals.weak_text_color = Some(colors().faint);
    visuals.selection.bg_fill = colors().accent_fill;
    visuals.selection.stroke = Stroke::new(1.0, rgb(0xb9d4ff));
    visuals.text_cursor.stroke.color = colors().accent;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;

    let widgets = &mut visuals.widgets;
    for (state, fill) in [
        (&mut widgets.noninteractive, colors().panel),
        (&mut widgets.inactive, colors().field),
        (&mut widgets.hovered, colors().hover),
        (&mut widgets.active, colors().hover),
        (&mut widgets.open, colors().hover),
    ] {
        (state.bg_fill, state.weak_bg_fill) = (fill, fill);
        state.bg_stroke = Stroke::NONE;
        state.fg_stroke = Stroke::new(1.2, colors().text);
        state.corner_radius = CornerRadius::same(RADIUS);
        state.expansion = 0.0;
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, colors().line);
}
