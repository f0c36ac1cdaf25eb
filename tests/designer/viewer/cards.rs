//! What the cards read for the sample on show.

use super::Project;
use crate::user::User;
use eframe::egui::Shape;

impl User {
    /// The texts on a node's card, and the width over the height of its image.
    fn reads(&self, node: &str) -> (Vec<String>, Option<f32>) {
        let card = self.rect(&format!("Node {node}"));
        let (mut texts, mut ratio) = (Vec::new(), None);
        for clipped in &self.window.output().shapes {
            let bounds = clipped.shape.visual_bounding_rect();
            match &clipped.shape {
                _ if !card.contains_rect(bounds) => {}
                Shape::Text(text) => texts.push(text.galley.text().to_owned()),
                shape if shape.texture_id() != Default::default() => {
                    ratio = Some(bounds.aspect_ratio());
                }
                _ => {}
            }
        }
        (texts, ratio)
    }
}

#[test]
fn the_cards_follow_the_sample_and_a_node_that_fails_leaves_the_others_alone() {
    let failing = r#""big": Crop(input: From("photo"), crop: [99, 99]), "crop": Random"#;
    let project = Project::with(r#""crop": Random"#, failing);
    let (mut user, run) = (project.open(), project.run(1));
    for number in [1, 3] {
        user.click(&format!("Sample {number}"));
        user.look();
        let width = project.photo(&run[number].source).width();
        let (texts, ratio) = user.reads("photo");
        assert!(texts.contains(&format!("48×{width}×3 U8")), "{texts:?}");
        assert!(texts.iter().any(|text| text.starts_with("CPU ") && text.ends_with('s')));
        assert!((ratio.unwrap() - width as f32 / 48.0).abs() < 0.05);

        let name = run[number].source.rsplit('/').next().unwrap();
        assert!(user.reads("files").0.iter().any(|text| text.starts_with(name)));
        assert!(user.reads("crop").1.is_some() && user.reads("big").1.is_none());
    }
}
