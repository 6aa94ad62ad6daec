package coffer.attest;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

final class MemoryStore implements EvidenceStore {
  final Map<String, byte[]> files = new TreeMap<>();

  @Override
  public List<byte[]> read(String prefix) {
    return files.keySet().stream().filter(name -> name.startsWith(prefix)).map(files::get).toList();
  }

  @Override
  public void put(String name, byte[] bytes) {
    files.put(name, bytes);
  }

  @Override
  public void remove(String prefix) {
    files.keySet().removeIf(name -> name.startsWith(prefix));
  }
}
