package coffer.fuzz;

import java.util.List;

/**
 * One parser to fuzz.
 *
 * @param runs how many inputs it gets in a short run
 * @param seeds inputs as Coffer or a sync client writes them
 */
public record Target(String name, int runs, List<byte[]> seeds, Parser parser) {
  /** For a parser alone. */
  public static final int QUICK = 150;

  /** For one that opens a vault for each input. */
  public static final int SLOW = 15;

  public interface Parser {
    /**
     * Whether the input was taken, as far as the target is meant to get. It may throw an {@link
     * java.io.IOException} or a {@link coffer.vault.VaultException}; anything else is a finding.
     */
    boolean accepts(byte[] input) throws Exception;
  }
}
