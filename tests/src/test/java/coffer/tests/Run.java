package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

/** A finished command. */
record Run(String command, int status, String out, String err) {
  Run exits(int expected) {
    assertThat(status).as("%s%n%s%s", command, out, err).isEqualTo(expected);
    assertThat(err).as("a stack trace from %s", command).doesNotContain("\tat ", "Exception");
    return this;
  }

  Run says(String... parts) {
    assertThat(err).contains(parts);
    return this;
  }
}
