//! The engine that previews come from, and the graph as it is given to it.

use super::Engine;
use super::queries::Query;
use pasteup_compiler::graph::{CanvasLayout, Graph};
use pasteup_ir::error::Result;
use pasteup_runtime::preview::GraphText;
use std::sync::Arc;

/// Cloning and comparing it take no longer for a larger graph.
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

    /// For what the user is waiting to see. Only a worker calls it.
    pub async fn in_foreground<Q: Query>(&self, query: Q) -> Result<Q::Answer> {
        self.engine.in_foreground(&self.graph, query).await
    }

    /// For all else, which takes turns on one core.
    pub async fn in_background<Q: Query>(&self, query: Q) -> Result<Q::Answer> {
        self.engine.in_background(&self.graph, query).await
    }
}
