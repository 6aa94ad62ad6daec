package coffer.core.view;

import coffer.core.store.Entry;
import coffer.core.store.EntryName;

/** An entry, and the name that it shows under. */
public record Listed(EntryName name, Entry entry) {
  public boolean isCopy() {
    return name.copy != null;
  }
}
