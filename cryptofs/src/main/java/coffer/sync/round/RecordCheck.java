package coffer.sync.round;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.FileHash;
import coffer.journal.Envelope;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.Preamble;
import coffer.sgx.Roster;
import coffer.sync.local.FileState;
import coffer.sync.local.LocalFolder;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Tells, without a key, whether a record is whole and is what its name says. */
record RecordCheck(LocalFolder local, Supplier<Optional<Roster>> roster) {
  private static final long MAX_HISTORY = 1L << 30;
  private static final int MAX_SMALL = 64 << 10;
  private static final Pattern LATER_FORMAT = Pattern.compile("\"format\"\\s*:\\s*([2-9]|\\d\\d)");

  /**
   * One that starts as a later format does is not: anyone could have written it, and it would lock
   * the vault. A format is raised by a signed roster record that starts as today's do.
   */
  boolean isSound(FileState file, Place place) throws IOException {
    try (Descriptor opened = place.open(Place.Access.READ)) {
      long size = opened.place().stat().size();
      byte[] start = local.bytes(opened, 0, Envelope.SIZE);
      if (Preamble.isNewer(start)) {
        return false;
      }
      return switch (file.kind) {
        case SEGMENT ->
            Envelope.parse(start).orElse(null) instanceof Envelope envelope
                && file.path.contains(envelope.hash())
                && isSigned(envelope)
                && FileHash.of(opened, Envelope.SIZE, size).equals(envelope.bodyHash());
        case HISTORY -> size <= MAX_HISTORY && file.path.contains(FileHash.of(opened, 0, size));
        case ROSTER -> size <= MAX_SMALL && file.path.contains(FileHash.of(opened, 0, size));
        default -> size > 0 && size <= MAX_SMALL;
      };
    }
  }

  /** Whether a piece or pack that is not sound can do no harm in the vault. */
  boolean mayBeHistory(Place place) throws IOException {
    try (Descriptor opened = place.open(Place.Access.READ)) {
      return opened.place().stat().size() <= MAX_HISTORY
          && !Preamble.isNewer(local.bytes(opened, 0, Envelope.SIZE));
    }
  }

  /** Whether it is a {@code vault.coffer} that a later Coffer has written. */
  boolean namesLaterFormat(Place place) throws IOException {
    try (Descriptor opened = place.open(Place.Access.READ)) {
      return LATER_FORMAT.matcher(new String(local.bytes(opened, 0, MAX_SMALL), UTF_8)).find();
    }
  }

  Optional<Envelope> envelope(Place segment) throws IOException {
    try (Descriptor opened = segment.open(Place.Access.READ)) {
      return Envelope.parse(local.bytes(opened, 0, Envelope.SIZE));
    }
  }

  private boolean isSigned(Envelope envelope) {
    return roster
        .get()
        .filter(known -> known.vaultId().equals(envelope.vaultId()))
        .flatMap(known -> known.member(envelope.member()))
        .filter(author -> envelope.isSignedBy(author.signingKey()))
        .isPresent();
  }
}
