//! Recognises dropped or picked paths in the background.

use crate::background::{Service, ServiceEndpoint};
use crate::platform::storage;
use pasteup_runtime::recognize::{Found, KnownFiles, recognize};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
pub struct DatasetDetector {
    pub paths: Vec<PathBuf>,
    pub known: KnownFiles,
}

impl Service for DatasetDetector {
    type Request = ();
    type Reply = Result<Found, String>;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        endpoint.send(recognize(storage(), &self.paths, &self.known).await);
    }
}
