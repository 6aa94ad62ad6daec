package coffer.fs;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Announces each conflict once. */
final class Conflicts {
  private final Consumer<DamageException> report;
  private final Set<String> announced = ConcurrentHashMap.newKeySet();

  Conflicts(Consumer<DamageException> report) {
    this.report = report;
  }

  void copy(Entry entry) {
    announce(entry, "sync kept a second version, which shows with \"conflict\" in its name");
  }

  void duplicate(Entry entry) {
    announce(entry, "two devices moved a folder to different places, and it shows in one of them");
  }

  void loop(Entry entry) {
    announce(
        entry, "two devices moved folders into each other, so they show at the top of the vault");
  }

  void announce(Entry entry, String what) {
    String path = entry.payload().path();
    if (announced.add(path)) {
      report.accept(DamageException.conflict(path, what));
    }
  }
}
