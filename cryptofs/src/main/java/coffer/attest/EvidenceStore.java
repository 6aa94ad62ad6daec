package coffer.attest;

import java.io.IOException;
import java.util.List;

/** A folder of small files that never change. */
public interface EvidenceStore {
  /** The most that built-in sync carries beside a request. */
  int MAX_SIZE = 64 << 10;

  /** The contents of those whose names start so. */
  List<byte[]> read(String prefix) throws IOException;

  /** Does nothing if it is there already. */
  void put(String name, byte[] bytes) throws IOException;

  void remove(String prefix) throws IOException;
}
