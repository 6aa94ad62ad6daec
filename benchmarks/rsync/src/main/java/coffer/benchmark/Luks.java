package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** ext4 on dm-crypt, in a sparse image. Root sets it up, and the user works in it. */
record Luks(boolean root, long imageBytes) implements Subject {
  private static final String IMAGE = "vault/image";
  private static final String NAME = "coffer-bench-" + ProcessHandle.current().pid();
  private static final String DEVICE = "/dev/mapper/" + NAME;

  @Override
  public String version(Shell shell) throws IOException {
    if (!Files.exists(Path.of("/sys/module/dm_crypt"))
        && !shell.succeeds("modprobe", "--dry-run", "dm-crypt")) {
      throw new IOException("this kernel has no dm-crypt");
    }
    if (!root) {
      throw new IOException("it needs root");
    }
    return shell.run("cryptsetup", "--version").replaceAll(" flags:.*", "");
  }

  @Override
  public void create(Shell shell) throws IOException {
    Shell admin = shell.privileged();
    shell.run("truncate", "--size=" + imageBytes, IMAGE);
    admin.run("cryptsetup", "luksFormat", "--batch-mode", "--key-file=pw", IMAGE);
    String owner = shell.run("id", "-u") + ":" + shell.run("id", "-g");
    open(admin);
    try {
      admin.run("mkfs.ext4", "-q", "-E", "root_owner=" + owner, DEVICE);
    } finally {
      admin.run("cryptsetup", "close", NAME);
    }
  }

  @Override
  public Mounted mount(Shell shell) throws IOException {
    Shell admin = shell.privileged();
    open(admin);
    try {
      admin.run("mount", "-o", "nosuid,nodev", DEVICE, "mnt");
    } catch (IOException e) {
      admin.run("cryptsetup", "close", NAME);
      throw e;
    }
    return () -> {
      admin.run("umount", "mnt");
      admin.run("cryptsetup", "close", NAME);
    };
  }

  private static void open(Shell admin) throws IOException {
    admin.run("cryptsetup", "open", "--key-file=pw", IMAGE, NAME);
  }
}
