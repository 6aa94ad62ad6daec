package coffer.sgx;

import coffer.sgx.internal.ByteOrderMark;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.text.Normalizer;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.bitcoinj.crypto.MnemonicCode;
import org.bitcoinj.crypto.MnemonicException;
import org.cryptomator.cryptolib.api.Masterkey;

/**
 * A key that people keep on paper, spelled as 24 English BIP-39 words for each 256 bits. A sealed
 * vault's is 256 random bits that enrol a device; a Cryptomator vault's is its 512-bit master key.
 */
public final class RecoveryKey implements AutoCloseable {
  private static final int WORDS = 24;
  private static final int CRYPTOMATORS_OWN_WORDS = 44;
  private static final Pattern WORD = Pattern.compile("\\p{L}+");
  private static final Pattern REMARK = Pattern.compile("[^\\p{L}\\p{N}]*#\\h");

  final byte[] bytes;

  RecoveryKey(byte[] bytes) {
    this.bytes = bytes;
  }

  public static RecoveryKey of(Masterkey key) {
    return new RecoveryKey(key.getEncoded().clone());
  }

  /**
   * Reads a file as an editor saves it. The words are ASCII, so a remark that is in some other
   * encoding does no harm.
   *
   * @throws ParseException as {@link #parse} does
   */
  public static RecoveryKey read(ByteBuffer file) throws ParseException {
    // Without its zeros, UTF-16 that lacks a byte-order mark spells the same English words.
    return parse(ByteOrderMark.skip(file).decode(file).toString().replace("\0", ""));
  }

  /**
   * Reads the words, whatever their case and whatever stands between them. A line that starts with
   * "# " is a remark, such as the vault's name, unless all its words are recovery words.
   *
   * @throws ParseException with a message for the user, which may quote one word: never log it
   */
  public static RecoveryKey parse(CharSequence text) throws ParseException {
    String plain = Normalizer.normalize(text, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
    List<String> words = plain.lines().flatMap(line -> wordsOf(line).stream()).toList();
    if (words.size() == CRYPTOMATORS_OWN_WORDS) {
      throw new ParseException(Messages.get("recoveryKey.cryptomatorApp"), 0);
    }
    if (words.size() != WORDS && words.size() != 2 * WORDS) {
      throw new ParseException(
          Messages.get(
              words.size() > WORDS ? "recoveryKey.tooLong" : "recoveryKey.tooShort", words.size()),
          0);
    }
    byte[] bytes = {};
    for (List<String> part : Lists.partition(words, WORDS)) {
      try {
        bytes = Bytes.concat(bytes, MnemonicCode.INSTANCE.toEntropy(part));
      } catch (MnemonicException.MnemonicWordException e) {
        int number = words.indexOf(e.badWord) + 1;
        throw new ParseException(
            Messages.get(
                "recoveryKey.unknownWord",
                number,
                e.badWord,
                NearestWord.to(part, part.indexOf(e.badWord))),
            number);
      } catch (MnemonicException _) {
        throw new ParseException(Messages.get("recoveryKey.wrongWord"), 0);
      }
    }
    return new RecoveryKey(bytes);
  }

  private static List<String> wordsOf(String line) {
    List<String> words = WORD.matcher(line).results().map(MatchResult::group).toList();
    boolean remark =
        REMARK.matcher(line).lookingAt() && !MnemonicCode.INSTANCE.getWordList().containsAll(words);
    return remark ? List.of() : words;
  }

  public List<String> words() {
    List<String> words = new ArrayList<>();
    for (int at = 0; at < bytes.length; at += Native.KEY_SIZE) {
      byte[] part = Arrays.copyOfRange(bytes, at, at + Native.KEY_SIZE);
      words.addAll(MnemonicCode.INSTANCE.toMnemonic(part));
      Arrays.fill(part, (byte) 0);
    }
    return words;
  }

  /** Whether it is a Cryptomator vault's, rather than a sealed one's. */
  public boolean isMasterkey() {
    return bytes.length > Native.KEY_SIZE;
  }

  public Masterkey toMasterkey() {
    return new Masterkey(bytes);
  }

  /** Signs the hash of a head, which is for a witness, as a sealed vault's recovery key. */
  public byte[] signHead(byte[] hash) {
    return Native.signRecoveryHead(bytes, hash);
  }

  @Override
  public void close() {
    Arrays.fill(bytes, (byte) 0);
  }
}
