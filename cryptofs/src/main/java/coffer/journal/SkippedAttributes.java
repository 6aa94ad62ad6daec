package coffer.journal;

import coffer.sgx.BatchCryptor;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Reads the attributes in segments that were passed over. The first release leaves them out of its
 * ledger and its checkpoints, so either can stand for a segment's changes and not for those. The
 * {@link Journal}'s monitor guards it.
 */
record SkippedAttributes(
    Segments segments, LedgerStore store, BatchCryptor cryptor, BooleanSupplier maySave) {
  /** Whether it is behind what has been applied, and its attributes may not have been taken. */
  boolean wants(Reader.Present segment, Predicate<Reader.Present> counts) {
    Envelope envelope = segment.envelope;
    if (segment.described
        || !store.streams.skipped
        || envelope.sequence() > store.streams.sequence(envelope.stream())) {
      return false;
    }
    segment.described =
        store.streams.isOwn(envelope.stream()) || store.described.get(placeOf(segment)) != null;
    return !segment.described && counts.test(segment);
  }

  void take(Reader.Present segment) {
    LedgerAttributes attributes = store.ledger.attributes;
    try (Checkpoint checkpoint = new Checkpoint()) {
      Body body =
          segments.body(
              segment.file,
              segment.envelope,
              cryptor,
              head -> {
                if (attributes.adds(head)) {
                  checkpoint.add(head);
                }
              });
      store.inBulk(
          (checkpoint.isLarge() || store.isLarge()) && maySave.getAsBoolean(),
          pause -> {
            body.changes().forEach(attributes::take);
            for (String id : checkpoint.directoryIds) {
              checkpoint.in(id).values().forEach(heads -> heads.forEach(attributes::take));
              pause.run();
            }
            body.descriptions().forEach(told -> attributes.take(told, false));
            taken(segment);
          });
    } catch (IOException _) {
      // It may not have fully arrived. A check says why, if it lasts.
    }
  }

  void taken(Reader.Present segment) {
    if (store.streams.skipped) {
      store.described.put(placeOf(segment), true);
    }
  }

  private static Dot placeOf(Reader.Present segment) {
    return new Dot(segment.envelope.stream(), segment.envelope.sequence());
  }
}
