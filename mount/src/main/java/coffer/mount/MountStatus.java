package coffer.mount;

import java.util.List;

/**
 * What a vault process says of itself.
 *
 * @param bytesRead plain bytes that the kernel has asked for since unlocking
 * @param warnings the most recent, oldest first
 */
public record MountStatus(
    String vault,
    String mountPoint,
    long pid,
    boolean readOnly,
    long bytesRead,
    long bytesWritten,
    List<Warning> warnings) {

  /**
   * Something that the user should know of.
   *
   * @param time in ISO 8601
   * @param storedPath relative to the vault; empty if it concerns no file
   * @param conflict whether it tells of a second version that can be read, rather than of trouble
   */
  public record Warning(String time, String storedPath, String problem, boolean conflict) {}
}
