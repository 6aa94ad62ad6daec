package coffer.app.password;

import coffer.sgx.Password;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.SimpleIntegerProperty;

/** A secret that is being typed. Positions count code points, and nothing is left unwiped. */
public final class SecretBuffer {
  /** The number of code points. */
  public final IntegerProperty length = new SimpleIntegerProperty();

  private final List<Runnable> listeners = new ArrayList<>();
  private char[] chars = {};

  public void replace(int start, int end, CharSequence text) {
    int from = Character.offsetByCodePoints(chars, 0, chars.length, 0, start);
    int to = Character.offsetByCodePoints(chars, 0, chars.length, 0, end);
    CharBuffer next = CharBuffer.allocate(chars.length + text.length());
    next.put(chars, 0, from);
    // A password that was copied from a file often ends in a line break.
    text.chars().filter(c -> c != '\n' && c != '\r').forEach(c -> next.put((char) c));
    next.put(chars, to, chars.length - to);
    Arrays.fill(chars, '\0');
    chars = Arrays.copyOf(next.array(), next.position());
    Arrays.fill(next.array(), '\0');
    length.set(Character.codePointCount(chars, 0, chars.length));
    listeners.forEach(Runnable::run);
  }

  public void set(CharSequence text) {
    replace(0, length.get(), text);
  }

  public void clear() {
    set("");
  }

  public boolean isEmpty() {
    return chars.length == 0;
  }

  /** A copy, for the caller to close. */
  public Password toPassword() {
    return new Password(CharBuffer.wrap(chars));
  }

  /** The same, leaving this empty. */
  public Password take() {
    Password password = toPassword();
    clear();
    return password;
  }

  public void onChange(Runnable listener) {
    listeners.add(listener);
  }
}
