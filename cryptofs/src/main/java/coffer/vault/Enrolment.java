package coffer.vault;

import java.util.Locale;

/** Where this device stands with a sealed vault. */
public enum Enrolment {
  NONE,
  /** It has asked to join, and no approval has arrived. */
  WAITING,
  ENROLLED,
  /** It was revoked, or approved by a member that was. It can still read what it has keys for. */
  REVOKED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
