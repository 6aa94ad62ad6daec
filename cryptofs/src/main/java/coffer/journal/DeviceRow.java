package coffer.journal;

import coffer.journal.Streams.Written;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** What {@link Streams} and the {@link Ledger} keep in fields rather than in tables. */
record DeviceRow(
    long checkpointSize,
    long streams,
    long devices,
    boolean company,
    boolean rebuilt,
    boolean skipped,
    boolean bare,
    List<UUID> frontier,
    List<Written> written) {
  static final DeviceRow NEW =
      new DeviceRow(0, 0, 0, false, false, false, false, List.of(), List.of());

  static DeviceRow read(Decoder in) {
    DeviceRow row =
        new DeviceRow(
            in.u64(),
            in.u64(),
            in.u64(),
            in.flag(),
            in.flag(),
            in.flag(),
            in.flag(),
            new ArrayList<>(),
            new ArrayList<>());
    for (int left = in.count(2 * Long.BYTES); left > 0; left--) {
      row.frontier.add(in.stream());
    }
    while (in.hasMore()) {
      row.written.add(in.written());
    }
    return row;
  }

  void write(Encoder out) {
    out.u64(checkpointSize);
    out.u64(streams);
    out.u64(devices);
    out.flag(company);
    out.flag(rebuilt);
    out.flag(skipped);
    out.flag(bare);
    out.u32(frontier.size());
    frontier.forEach(out::stream);
    written.forEach(out::written);
  }
}
