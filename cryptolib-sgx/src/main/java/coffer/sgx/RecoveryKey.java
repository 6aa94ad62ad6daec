package coffer.sgx;

import java.text.Normalizer;
import java.text.ParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.bitcoinj.crypto.MnemonicCode;
import org.bitcoinj.crypto.MnemonicException;

/** 256 random bits that enrol a device, spelled as 24 English BIP-39 words. */
public final class RecoveryKey implements AutoCloseable {
  private static final int WORDS = 24;
  private static final Pattern WORD = Pattern.compile("\\p{L}+");

  final byte[] bytes;

  RecoveryKey(byte[] bytes) {
    this.bytes = bytes;
  }

  /**
   * Reads the words, whatever their case and whatever stands between them.
   *
   * @throws ParseException with a message for the user, which never repeats a word
   */
  public static RecoveryKey parse(CharSequence text) throws ParseException {
    String plain = Normalizer.normalize(text, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
    List<String> words = WORD.matcher(plain).results().map(MatchResult::group).toList();
    if (words.size() != WORDS) {
      throw new ParseException(
          "A recovery key has " + WORDS + " words, but this has " + words.size() + ".", 0);
    }
    try {
      return new RecoveryKey(MnemonicCode.INSTANCE.toEntropy(words));
    } catch (MnemonicException.MnemonicWordException e) {
      int number = words.indexOf(e.badWord) + 1;
      throw new ParseException("Word " + number + " of the recovery key is misspelled.", number);
    } catch (MnemonicException e) {
      throw new ParseException("A word of the recovery key is wrong or out of order.", 0);
    }
  }

  public List<String> words() {
    return MnemonicCode.INSTANCE.toMnemonic(bytes);
  }

  @Override
  public void close() {
    Arrays.fill(bytes, (byte) 0);
  }
}
