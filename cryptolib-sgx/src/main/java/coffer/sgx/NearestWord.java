package coffer.sgx;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.bitcoinj.crypto.MnemonicCode;
import org.bitcoinj.crypto.MnemonicException;

/** Finds the recovery word that was meant. */
final class NearestWord {
  private static final int LONGEST = 16;

  private NearestWord() {}

  /** Of the words that are equally near, prefers one that makes the checksum hold. */
  static String to(List<String> words, int index) {
    String typed = words.get(index).substring(0, Math.min(LONGEST, words.get(index).length()));
    return Collections.min(
        MnemonicCode.INSTANCE.getWordList(),
        Comparator.comparingInt((String word) -> edits(typed, word))
            .thenComparing(word -> !holdsWith(words, index, word)));
  }

  private static boolean holdsWith(List<String> words, int index, String word) {
    List<String> mended = new ArrayList<>(words);
    mended.set(index, word);
    try {
      MnemonicCode.INSTANCE.check(mended);
      return true;
    } catch (MnemonicException _) {
      return false;
    }
  }

  /** Letters added, dropped, changed, or swapped with their neighbour. */
  private static int edits(String a, String b) {
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int changed = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(changed, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
