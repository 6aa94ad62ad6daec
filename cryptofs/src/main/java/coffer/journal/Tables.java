package coffer.journal;

import coffer.index.Index;
import coffer.journal.Table.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The ledger's tables, as docs/journal-format.md defines them. */
final class Tables {
  /** An entry that has a file. */
  record Holder(long fileId, Key key) {
    @Override // Spelled out, as a key's are.
    public boolean equals(Object other) {
      return other instanceof Holder holder && fileId == holder.fileId && key.equals(holder.key);
    }

    @Override
    public int hashCode() {
      return Long.hashCode(fileId) ^ key.hashCode();
    }
  }

  /** {@code own} is whether this very state began it: not a clone, or a lost home. */
  record StreamRow(Position position, boolean own) {}

  private static final Shape<Key, List<Head>> ENTRIES =
      new Shape<>(
          "entries",
          0,
          Encoder::key,
          Decoder::key,
          each(Encoder::head),
          (in, key) -> rest(in, of -> of.head(key)));

  private static final Shape<Holder, Boolean> HOLDERS =
      Shape.set(
          "holders",
          (out, holder) -> {
            out.u64(holder.fileId);
            out.key(holder.key);
          },
          in -> new Holder(in.u64(), in.key()));

  private static final Shape<String, List<Key>> LINKS =
      Shape.of(
          "links", Encoder::text, Decoder::text, each(Encoder::key), in -> rest(in, Decoder::key));
  private static final Shape<String, Description> DIRECTORIES = descriptions("directories");
  private static final Shape<String, Description> FORMER_DIRECTORIES =
      descriptions("former_directories").keepingLast(20_000);
  // Twice as many as there can be.
  private static final Shape<Dot, Boolean> DESCRIBED =
      Shape.set("described", Encoder::dot, Decoder::dot).keepingLast(40_000);
  private static final Shape<Key, Boolean> CONFLICTS =
      Shape.set("conflicts", Encoder::key, Decoder::key);

  private static final Shape<String, Boolean> STRAYS =
      Shape.set("strays", Encoder::text, Decoder::text);

  // Beyond these, an old version is merely unknown rather than proved stale.
  private static final Shape<Long, Integer> RETIRED =
      Shape.of("retired", Encoder::u64, Decoder::u64, Encoder::u32, Decoder::u32)
          .keepingLast(100_000);
  private static final Shape<String, Key> FORMER_ENTRIES =
      Shape.of("former_entries", Encoder::text, Decoder::text, Encoder::key, Decoder::key)
          .keepingLast(20_000);
  private static final Shape<Long, FormerSizes.Row> FORMER_SIZES =
      Shape.of(
              "former_sizes",
              Encoder::u64,
              Decoder::u64,
              (Encoder out, FormerSizes.Row row) -> {
                out.u64(row.seconds());
                out.u32(row.version());
              },
              in -> new FormerSizes.Row(in.u64(), in.u32()))
          .keepingLast(100_000);
  private static final Shape<UUID, StreamRow> STREAMS =
      Shape.of(
          "streams",
          Encoder::stream,
          Decoder::stream,
          (out, row) -> {
            out.position(row.position);
            out.flag(row.own);
          },
          in -> new StreamRow(in.position(), in.flag()));
  private static final Shape<String, DeviceRow> DEVICE =
      Shape.of(
          "device", Encoder::text, Decoder::text, (out, row) -> row.write(out), DeviceRow::read);

  static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          true,
          Stream.of(
                  ENTRIES,
                  HOLDERS,
                  LINKS,
                  DIRECTORIES,
                  FORMER_DIRECTORIES,
                  DESCRIBED,
                  CONFLICTS,
                  STRAYS,
                  RETIRED,
                  FORMER_ENTRIES,
                  FORMER_SIZES,
                  STREAMS,
                  DEVICE)
              .map(Shape::definition)
              .collect(Collectors.joining("; ")));

  final List<Table<?, ?>> all = new ArrayList<>();

  /** The newest changes of each entry. */
  final Table<Key, List<Head>> entries;

  final Table<Holder, Boolean> holders;

  /** By a directory's id. Several, if two devices have moved it to different places. */
  final Table<String, List<Key>> links;

  final Table<String, Description> directories;

  /** The same for those that nothing leads to: another device's change may bring one back. */
  final Table<String, Description> formerDirectories;

  /** The segments, by stream and sequence, that {@link SkippedAttributes} need not read. */
  final Table<Dot, Boolean> described;

  /** The entries with several current versions. */
  final Table<Key, Boolean> conflicts;

  /** The ids of the directories that held entries when nothing led to them. */
  final Table<String, Boolean> strays;

  /** Each replaced run's mark, with the hash code of the entry that it was replaced in. */
  final Table<Long, Integer> retired;

  /** By its id, the last entry that has stopped leading to a directory. */
  final Table<String, Key> formerEntries;

  final Table<Long, FormerSizes.Row> formerSizes;
  final Table<UUID, StreamRow> streams;

  /** Has one row. */
  final Table<String, DeviceRow> device;

  Tables(Index index) {
    entries = add(index, ENTRIES);
    holders = add(index, HOLDERS);
    links = add(index, LINKS);
    directories = add(index, DIRECTORIES);
    formerDirectories = add(index, FORMER_DIRECTORIES);
    described = add(index, DESCRIBED);
    conflicts = add(index, CONFLICTS);
    strays = add(index, STRAYS);
    retired = add(index, RETIRED);
    formerEntries = add(index, FORMER_ENTRIES);
    formerSizes = add(index, FORMER_SIZES);
    streams = add(index, STREAMS);
    device = add(index, DEVICE);
  }

  private <K, V> Table<K, V> add(Index index, Shape<K, V> shape) {
    Table<K, V> table = new Table<>(index, shape);
    all.add(table);
    return table;
  }

  private static Shape<String, Description> descriptions(String name) {
    return new Shape<>(
        name,
        0,
        Encoder::text,
        Decoder::text,
        (out, row) -> out.attributes(row.attributes()),
        (in, id) -> Description.ofDirectory(id, in.attributes()));
  }

  private static <T> BiConsumer<Encoder, List<T>> each(BiConsumer<Encoder, T> write) {
    return (out, values) -> values.forEach(value -> write.accept(out, value));
  }

  private static <T> List<T> rest(Decoder in, Function<Decoder, T> read) {
    List<T> values = new ArrayList<>(1);
    while (in.hasMore()) {
      values.add(read.apply(in));
    }
    return List.copyOf(values);
  }
}
