package coffer.journal;

import java.util.UUID;

/** Names one change: the stream that it is in, and its number there. */
public record Dot(UUID stream, long number) {
  @Override // Spelled out, as in Key.
  public boolean equals(Object other) {
    return other instanceof Dot dot && number == dot.number && stream.equals(dot.stream);
  }

  @Override
  public int hashCode() {
    return Long.hashCode(number);
  }
}
