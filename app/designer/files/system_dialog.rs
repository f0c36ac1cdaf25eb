//! Whether the system can show a file dialog. rfd reports a missing dialog as a cancelled one.

/// Windows and macOS always have a file dialog.
#[cfg(any(not(unix), target_os = "macos"))]
pub async fn is_available() -> bool {
    true
}

/// Looks for the dialogs that rfd can use: the desktop portal's file chooser, and zenity.
#[cfg(all(unix, not(target_os = "macos")))]
pub async fn is_available() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join("zenity").is_file())
        || ask_portal_for_file_chooser().await.is_ok()
}

/// Reads the file chooser's version. A portal has that property only if a back end can show the dialog.
#[cfg(all(unix, not(target_os = "macos")))]
async fn ask_portal_for_file_chooser() -> zbus::Result<zbus::Message> {
    let bus = zbus::Connection::session().await?;
    bus.call_method(
        Some("org.freedesktop.portal.Desktop"),
        "/org/freedesktop/portal/desktop",
        Some("org.freedesktop.DBus.Properties"),
        "Get",
        &("org.freedesktop.portal.FileChooser", "version"),
    )
    .await
}
