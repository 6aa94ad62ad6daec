package coffer.core.history;

import coffer.core.history.Past.Folder;
import coffer.core.history.Past.OnRecord;
import coffer.core.integrity.SealedAttributes;
import coffer.core.records.RecordedTree;
import coffer.core.records.RecordedTree.Named;
import coffer.core.store.Directory;
import coffer.journal.Attributes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tree as all devices' records have it. */
record RecordedPast(RecordedTree tree, SealedAttributes sealing) implements Past {
  @Nullable Thing at(List<String> path) throws IOException {
    if (path.isEmpty()) {
      return folder(Directory.ROOT_ID);
    }
    return tree.find(path) instanceof Named named ? thing(named) : null;
  }

  @Override
  public Map<String, Thing> in(String directory) throws IOException {
    Map<String, Thing> all = new TreeMap<>();
    for (Named named : tree.list(directory).values()) {
      all.put(named.name(), thing(named));
    }
    return all;
  }

  @Override
  public boolean knowsFolders() {
    return true;
  }

  private Thing thing(Named named) throws IOException {
    return named.folder().isEmpty() ? new OnRecord(named.life()) : folder(named.folder());
  }

  private Folder folder(String id) throws IOException {
    Attributes told = tree.attributesOf(id);
    return new Folder(id, told.mode(), sealing.open(told.extended(), ""));
  }
}
