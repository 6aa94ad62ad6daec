package coffer.sync.local;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutTest {
  @ParameterizedTest
  @CsvSource({
    "d/AB/C/name.c9r, d/AB/C/name (0000002a).c9r",
    "d/AB/C/name (00000001).c9r, d/AB/C/name (0000002a).c9r",
    "masterkey.cryptomator.1.bkup, masterkey (0000002a).cryptomator.1.bkup",
    "journal/hash.seg, journal/hash (0000002a).seg",
    "journal.old/hash, journal.old/hash (0000002a)"
  })
  void everyNameHasAPlaceForItsCopy(String path, String copy) {
    assertThat(Layout.copyOf(path, 42L << 32)).isEqualTo(copy);
  }
}
