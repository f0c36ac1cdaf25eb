//! Share links, whose URL fragment holds a graph. Browser only.

use super::Designer;
use crate::files::Intent;
use crate::platform::host;
use eframe::egui::Context;
use pasteup_compiler::link;

impl Designer {
    pub(crate) fn follow_link(&mut self, fragment: &str) {
        match link::graph_in(fragment) {
            Ok(Some(graph)) => self.files.request(Intent::OpenLink(Box::new(graph))),
            Ok(None) => {}
            Err(reason) => self.refusal = Some(reason),
        }
    }

    pub(crate) fn copy_link(&mut self, ctx: &Context) {
        match link::fragment_of(self.graph()) {
            Ok(fragment) => {
                host::copy_link(&fragment);
                self.show_notice(
                    ctx,
                    "The link is copied. It holds the graph, but none of your files.".to_owned(),
                );
            }
            Err(reason) => self.refusal = Some(reason),
        }
    }
}
