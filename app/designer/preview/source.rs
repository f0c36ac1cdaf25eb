//! The source of previews: an engine and the serialised graph.

use super::Engine;
use super::queries::Query;
use pasteup_compiler::graph::{CanvasLayout, Graph};
use pasteup_ir::error::Result;
use pasteup_runtime::preview::GraphText;
use std::sync::Arc;

/// An engine and a graph. Both are shared pointers, so cloning and comparing are O(1).
#[derive(Clone)]
pub struct Source {
    pub engine: Arc<Engine>,
    graph: Arc<GraphText>,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.engine, &other.engine) && Arc::ptr_eq(&self.graph, &other.graph)
    }
}

impl Source {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, graph: Arc::default() }
    }

    pub fn set_graph(&mut self, graph: &Graph, allows_code: bool) {
        let mut bare = graph.clone();
        bare.layout = CanvasLayout::default();
        let text = GraphText { ron: bare.to_string(), folder: bare.folder, allows_code };
        if text != *self.graph {
            self.graph = Arc::new(text);
        }
    }

    /// Runs a query that the user is waiting for, on all cores. Call it only from a worker.
    pub async fn in_foreground<Q: Query>(&self, query: Q) -> Result<Q::Answer> {
        self.engine.in_foreground(&self.graph, query).await
    }

    /// Runs a low-priority query. These take turns on one core.
    pub async fn in_background<Q: Query>(&self, query: Q) -> Result<Q::Answer> {
        self.engine.in_background(&self.graph, query).await
    }
}
