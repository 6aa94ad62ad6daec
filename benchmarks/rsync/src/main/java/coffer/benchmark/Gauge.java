package coffer.benchmark;

/** What is measured beside the rows. */
enum Gauge implements Measure {
  MOUNT_EMPTY("mount, empty vault (s)"),
  MOUNT_FILLED("mount, filled vault (s)"),
  UNMOUNT("unmount after the writes (s)"),
  RESIDENT_EMPTY("resident after mount, empty vault (MB)"),
  RESIDENT_FILLED("resident after mount, filled vault (MB)"),
  RESIDENT_PEAK("resident at the peak (MB)"),
  DESCRIPTORS("descriptors at the peak"),
  IDLE("CPU when idle (% of a core)"),
  VAULT_SIZE("vault after the writes (MB)"),
  STATE_SIZE("local state after the writes (MB)"),
  FINAL_STATE_SIZE("local state at the end (MB)");

  private final String label;

  Gauge(String label) {
    this.label = label;
  }

  @Override
  public String label() {
    return label;
  }
}
