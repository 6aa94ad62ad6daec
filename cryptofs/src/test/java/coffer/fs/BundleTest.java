package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.audit.Auditor;
import coffer.audit.Bundle;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BundleTest {
  @TempDir Path folder;

  @Test
  void holdsNoNameAndShowsEveryAlteration() throws Exception {
    Bundle bundle;
    String storedName;
    try (Computer a = Computer.first(folder)) {
      for (int i = 0; i < 3; i++) {
        a.tree.write("secret" + i, new byte[1]);
        a.tree.fs().flush();
      }
      storedName = a.stored("secret0").getFileName().toString();
      bundle = Bundle.parse(new Auditor(a.tree.fs()).bundle().toJson());
    }
    String json = bundle.toJson();
    List<String> all = bundle.envelopes();

    for (String name : List.of("secret", storedName)) {
      assertThat(json).doesNotContain(name, HexFormat.of().formatHex(name.getBytes(UTF_8)));
    }
    assertThat(bundle.verify().faults()).isEmpty();
    assertThat(bundle.verify().chains()).extracting(Bundle.Chain::last).containsExactly(3L);
    assertThat(faults(bundle, all.subList(1, 3))).singleElement().asString().contains("its start");
    assertThat(faults(bundle, List.of(all.get(0), all.get(2))))
        .singleElement()
        .asString()
        .contains("lacks segment 2");
    assertThat(faults(bundle, List.of(all.get(0), all.get(0), "zz"))).hasSize(2);
    for (int at = 0; at < all.getFirst().length(); at += 15) {
      assertThat(faults(bundle, List.of(flip(all.getFirst(), at)))).as("at %d", at).isNotEmpty();
    }
    assertThat(new Bundle(1, bundle.vaultId(), Map.of(), bundle.roster(), all).verify().faults())
        .containsExactly("the public keys are not those of the roster");
    String record = bundle.roster().getFirst();
    for (String altered :
        List.of(
            json.replace(record, flip(record, 300)),
            json.replace(record, flip(record, record.length() - 1)),
            json.replaceFirst(bundle.vaultId(), flip(bundle.vaultId(), 0)))) {
      assertThatThrownBy(() -> Bundle.parse(altered).verify()).hasMessageContaining("roster");
    }
    for (String junk : List.of("", "[]", "{}", "{\"cofferBundle\":1}", json.substring(0, 999))) {
      assertThatThrownBy(() -> Bundle.parse(junk)).hasMessageContaining("not a bundle");
    }
  }

  @Test
  void ofARevokedDeviceOnlyWhatCameBeforeCounts() throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"));
        Computer b = a.another(folder.resolve("b"))) {
      b.tree.write("before", new byte[1]);
      a.pull(b);
      Devices devices = a.locked().devices();
      devices.revoke(
          devices.revocable(b.locked().devices().self().orElseThrow()), Computer.PASSWORD);
      b.tree.write("after", new byte[1]);
      Bundle bundle = new Auditor(a.unlock().tree.fs()).bundle();

      assertThat(bundle.verify().faults()).isEmpty();
      assertThat(bundle.verify().chains()).extracting(Bundle.Chain::state).containsOnly("revoked");
      assertThat(faults(bundle, new Auditor(b.tree.fs()).bundle().envelopes()))
          .singleElement()
          .asString()
          .contains("envelope 2 is by a revoked device");
    }
  }

  private static List<String> faults(Bundle of, List<String> envelopes) throws VaultException {
    return new Bundle(1, of.vaultId(), of.signingKeys(), of.roster(), new ArrayList<>(envelopes))
        .verify()
        .faults();
  }

  private static String flip(String hex, int at) {
    return hex.substring(0, at) + (hex.charAt(at) == '0' ? '1' : '0') + hex.substring(at + 1);
  }
}
