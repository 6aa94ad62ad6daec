package coffer.fs;

/** A name that a listing gave, which is quicker to look up than its text. */
public abstract class Name {
  protected Name() {}

  public abstract String plain();
}
