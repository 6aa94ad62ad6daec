package coffer.app.core;

import coffer.app.desktop.FileManager;
import coffer.mount.Mounts;
import coffer.vault.DeviceHome;

/** What every workflow may need, made once at the start. */
public record Services(
    DeviceHome home,
    Folders folders,
    Mounts mounts,
    Worker worker,
    Notices notices,
    PasswordStore passwords,
    FileManager fileManager) {}
