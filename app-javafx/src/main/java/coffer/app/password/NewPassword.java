package coffer.app.password;

import coffer.app.core.Strings;
import coffer.app.core.Worker;
import coffer.sgx.Password;
import coffer.vault.VaultException;
import java.io.IOException;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.SimpleIntegerProperty;

/** A password that is being chosen: typed twice, and rated as it is typed. */
public final class NewPassword implements AutoCloseable {
  public static final int UNRATED = -1;
  static final int MIN_LENGTH = 8;

  public final SecretBuffer first = new SecretBuffer();
  public final SecretBuffer second = new SecretBuffer();

  /** zxcvbn's score, from 0 to 4. */
  public final IntegerProperty score = new SimpleIntegerProperty(UNRATED);

  private final StrengthEstimator estimator = new StrengthEstimator();
  private final Worker worker;
  private boolean rating;
  private boolean changed;

  public NewPassword(Worker worker) {
    this.worker = worker;
    first.onChange(this::rate);
  }

  /** The password, for the caller to close. */
  public Password chosen() throws VaultException {
    if (first.length.get() < MIN_LENGTH) {
      throw new VaultException(Strings.get("password.short", MIN_LENGTH));
    }
    Password password = first.toPassword();
    try (Password again = second.toPassword()) {
      if (!password.matches(again)) {
        password.close();
        throw new VaultException(Strings.get("password.differs"));
      }
    }
    return password;
  }

  @Override
  public void close() {
    first.clear();
    second.clear();
    estimator.close();
  }

  private void rate() {
    changed = rating;
    if (first.isEmpty()) {
      score.set(UNRATED);
    } else if (!rating) {
      rating = true;
      Password password = first.toPassword();
      worker.fetch(() -> estimate(password), this::rated, _ -> rated(UNRATED));
    }
  }

  private int estimate(Password password) {
    try (password) {
      return estimator.score(password);
    } catch (IOException _) {
      return UNRATED; // The meter is advice: a password can be chosen without it.
    }
  }

  private void rated(int result) {
    rating = false;
    if (changed) {
      rate();
    } else {
      score.set(result);
    }
  }
}
