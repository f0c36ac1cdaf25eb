use pasteup::{Graph, Options, Pipeline};

fn main() -> pasteup::Result<()> {
    let graph = Graph::load("assets/examples/collage.ron")?;
    for batch in Pipeline::new(&graph, Options::new().batches(1).backend(pasteup::Backend::Cpu))? {
        let batch = batch?;
        for name in ["images"] {
            let tensors = batch.output(name)?; // One for each sample.
            println!("{name}: {} of {:?}", tensors.len(), tensors[0].shape());
        }
    }
    Ok(())
}
