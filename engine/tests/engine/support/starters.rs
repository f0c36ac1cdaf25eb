//! Helpers for the tests that run every operator.

use super::*;
use pasteup_compiler::graph::Node;
use pasteup_compiler::schema::{Carries, Schema};
use pasteup_compiler::starter::wired_starter;

pub fn starter(schema: &Schema) -> Node {
    wired_starter(schema, ".").unwrap()
}

impl Folder {
    /// A folder of noise images called `00.png` and so on, with label files in every format.
    pub fn labelled(sizes: &[[u32; 2]]) -> Self {
        let (folder, mut rng) = (Self::new(), TestRng::new(3));
        let (mut images, mut objects) = (Vec::new(), Vec::new());
        for (n, &[height, width]) in sizes.iter().enumerate() {
            let name = format!("{n:02}.png");
            let noise = |_, _| image::Rgba((rng.bits() as u32).to_le_bytes());
            image::RgbaImage::from_fn(width, height, noise)
                .save(folder.path().join(&name))
                .unwrap();
            folder.write(&format!("{n:02}.txt"), "0 0.5 0.5 0.5 0.5");
            let xml = format!("<annotation><filename>{name}</filename></annotation>");
            folder.write(&format!("{n:02}.xml"), xml);
            images.push(format!(r#"{{"id": {n}, "file_name": "{name}"}}"#));
            objects.push(format!(
                r#"{{"id": {n}, "image_id": {n}, "category_id": 1, "bbox": [0, 0, {width}, {height}], "segmentation": [[0, 0, {width}, 0, 0, {height}]]}}"#
            ));
        }
        let names: Vec<String> = (0..sizes.len()).map(|n| format!("{n:02}.png")).collect();
        folder.tar("all.tar", "ustar", &names);
        let (images, objects) = (images.join(","), objects.join(","));
        folder.write(
            "instances.json",
            format!(r#"{{"images": [{images}], "categories": [{{"id": 1, "name": "a"}}], "annotations": [{objects}]}}"#),
        );
        folder
    }

    /// A graph of the nodes in `supplies` and an operator's starter as node `x`, which gives the
    /// one output.
    pub fn around(&self, supplies: &str, schema: &Schema) -> Graph {
        match schema.ports.iter().find(|port| port.carries != Carries::File) {
            Some(port) => self.graph(supplies, &[&format!("x.{}", port.name)]),
            None => self.graph(&format!(r#"{supplies}, "y": Decode(input: From("x"))"#), &["y"]),
        }
        .with_node("x", starter(schema))
    }
}
