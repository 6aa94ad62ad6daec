package coffer.core.view;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.internal.PlainNames;

/** A name in the directory with an id, and so unmoved by the renaming of any folder. */
public record Spot(String directory, String name) {
  /** Where an entry shows, given the name that it was asked for by. */
  public static Spot of(Entry entry, Directory shownIn, String name) {
    return new Spot(shownIn.id(), CopyNames.isDerived(name) ? name : entry.name().plain());
  }

  /** The same for every spelling of the name. */
  public Spot key() {
    return new Spot(directory, PlainNames.composed(name));
  }

  @Override // Spelled out, since a record's own are slow under the quick compiler.
  public boolean equals(Object other) {
    return other instanceof Spot spot && name.equals(spot.name) && directory.equals(spot.directory);
  }

  @Override
  public int hashCode() {
    return 31 * directory.hashCode() + name.hashCode();
  }
}
