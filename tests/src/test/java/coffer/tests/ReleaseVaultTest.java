package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The earlier release's real command beside today's. A device {@code x} has the copy {@code vx}.
 */
class ReleaseVaultTest {
  private static final String SHELL =
      """
      old() { COFFER_HOME=$PWD/$1 "$release/bin/coffer" "${@:2}"; }
      new() { COFFER_HOME=$PWD/$1 coffer "${@:2}"; }
      push() { rsync -ac --exclude='~syncthing~*' "v$1/" "v$2/"; }
      pw='--password-file pw'
      """;

  @RegisterExtension final Device device = new Device();

  @Test
  void anOldDeviceAndANewOneShareAVaultAndTheOldOnesHomeOpensAfterAnUpgrade() throws Exception {
    sh("""
    mkdir -p tree/folder; head -c 300000 /dev/urandom >tree/folder/large; ln -s folder tree/link
    echo long >"tree/$(printf 'long%.0s' {1..50})"
    old a mount --create va ma $pw --recovery-key-file first; cp -a tree ma/by-old
    echo one >ma/note; echo two >ma/note

    push a b; code=$(new b device request vb --name new $pw)
    push b a; old a device approve va $code $pw
    push a c; code=$(old c device request vc --name third $pw)
    push c b; new b device approve vb $code $pw
    old a unmount ma; push a b; new b mount vb mb $pw; diff -r tree mb/by-old
    cp -a tree mb/by-new; new b unmount mb
    push b c; old c mount vc mc $pw; diff -r tree mc/by-new; old c unmount mc

    new b device revoke vb third $pw
    new b recovery-key vb --replace $pw --recovery-key-file second
    new b mount vb mb $pw; echo after >>mb/by-old/folder/large; mv mb/by-new mb/moved
    new b unmount mb; push b c; rsync -ac --delete vb/d/ va/d/; push b a
    old a mount va ma $pw; [[ $(tail -c 6 ma/by-old/folder/large) == after ]]
    diff -r tree ma/moved; old a recovery-key va --replace $pw --recovery-key-file third
    echo answer >ma/answer; old a check va; old a unmount ma
    push a b; new b mount vb mb $pw; [[ $(cat mb/answer) == answer ]]
    new b check vb; new b unmount mb
    """)
        .exits(0);
    sh("old c mount vc mc $pw").exits(4).says("revoked");
    sh("""
    new a mount va ma $pw; diff -r tree ma/moved
    new a restore va note; [[ $(cat ma/note) == one ]]
    new a check va; new a unmount ma
    """)
        .exits(0);
  }

  @Test
  void anOldDevicesEditsAndCheckpointsLoseNoAttributeAndItsModesAreTakenOver() throws Exception {
    Run run =
        sh("""
        umask 022
        bare() { rsync -rc --delete "v$1/" "v$2/"; } # As a client that carries only bytes.
        show() {
          for name in script folder edited folder/moved saved kept linked; do
            echo $(stat -c %a $1/$name; getfattr --only-values -n user.tag $1/$name 2>/dev/null)
          done | paste -sd,; stat -c %.9Y $1/kept
        }
        old a mount --create va ma $pw --recovery-key-file key
        mkdir -m 750 ma/folder; echo old >ma/script; chmod 755 ma/script; old a unmount ma
        push a b; new b recover vb $pw --recovery-key-file key; new b mount vb mb $pw
        for name in edited moved saved kept; do
          echo new >mb/$name; chmod 710 mb/$name; setfattr -n user.tag -v $name mb/$name
        done
        setfattr -n user.tag -v folder mb/folder; ln mb/kept mb/linked; touch -d @5.000000001 mb/kept
        new b unmount mb; bare b a; ls va/journal >before

        old a mount va ma $pw; old a check va >&2; cmp ma/kept ma/linked
        echo old >>ma/edited; mv ma/moved ma/folder/; sed -i s/new/old/ ma/saved; old a unmount ma
        # Accepting the loss of its own last segments makes it write a checkpoint.
        ls va/journal | grep -vFf before | sed s,^,va/journal/, | xargs rm
        old a accept va $pw >&2; old a check va $pw >&2

        bare a b; new b mount vb mb $pw; show mb; new b check vb >&2; new b unmount mb
        bare b c; new c recover vc $pw --recovery-key-file key
        new c mount vc mc $pw; show mc; new c check vc >&2; new c unmount mc
        """)
            .exits(0);
    assertThat(run.out())
        .isEqualTo(
            "755,750 folder,710 edited,710 moved,710 saved,710 kept,710 kept\n5.000000001\n"
                .repeat(2));
  }

  @Test
  void anOldDeviceSharesAVaultThatHasSharedHistoryAndSnapshots() throws Exception {
    Run run =
        sh("""
        new a mount --create va ma $pw --recovery-key-file key; echo one | tee ma/{f,g} >/dev/null
        new a snapshot create va first; echo two >ma/f; new a unmount ma
        push a b; old b recover vb $pw --recovery-key-file key; old b mount vb mb $pw; cat mb/f
        echo three >mb/g; old b check vb >&2; old b audit vb >&2; old b unmount mb
        push b a; new a mount va ma $pw; cat ma/g; new a check va >&2
        new a restore va / --snapshot first; cat ma/{f,g}; new a unmount ma
        """)
            .exits(0);

    assertThat(run.out()).isEqualTo("two\nthree\none\none\n");
  }

  @Test
  void aKillAtAnyStepOfMigratingAHomeCostsNothingThatTheDeviceKnew() throws Exception {
    Run run =
        sh("""
        old a mount --create va ma $pw; for i in {1..40}; do echo $i >ma/$i; done
        stored=va/$(old a locate va 1 | grep -o 'd/../.*'); old a unmount ma; cp $stored older
        old a mount va ma $pw; echo new >>ma/1; old a unmount ma; cp $stored newer; cp -a a before
        ledger=$(find "$PWD/a" -name ledger)
        killed_at() {
          rm -r a; cp -a before a; cp newer $stored
          ! COFFER_HOME=$PWD/a strace -f -o /dev/null -P $ledger -P $ledger.db -P $ledger.db-wal \\
            -e trace=$1 -e inject=$1:signal=KILL:when=$2 coffer check va --repair $pw &>/dev/null
        }
        try() {
          killed_at $1 $2 || { echo "no $1 $2"; return; }
          new a check va --repair $pw >said 2>&1; [[ $(<said) != *rebuilt* && $(wc -c <$ledger) == 8 ]]
          cp older $stored; new a check va --json $pw >said || true; grep -q '"stale"' said
          echo "survived $1 $2"
        }
        try pwrite64 1; try pwrite64 40; try ftruncate 1
        for when in %s; do try fsync $when; done
        """
                .formatted(Device.LONG ? "{1..9}" : "1 3"))
            .exits(0);

    assertThat(run.out())
        .contains(
            "survived pwrite64 1",
            "survived pwrite64 40",
            "survived ftruncate 1",
            "survived fsync 1",
            "survived fsync 3");
  }

  @Test
  void everyJsonKeyIsStillPrintedWithItsType() throws Exception {
    sh("""
    old a mount --create va ma $pw; echo one >ma/f; echo two >ma/f; echo x >ma/stale
    stored=va/$(old a locate va stale | grep -o 'd/../.*'); cp $stored kept
    echo y >ma/stale; old a unmount ma; cat kept >$stored
    old b device request va $pw; echo junk >${stored%/*}/AAAAAAAAAAAAAAAAAAAAAAAAAAAA.c9r
    for command in old new; do
      json() { $command a "${@:2}" --json >$command-$1 || [[ $? == 5 ]]; }
      $command a mount va ma $pw; ls ma; if cat ma/stale; then exit 1; fi
      json check check va; json status status va; json devices device list va
      json history history va; json audit audit va; json invariants audit va --invariants
      $command a unmount ma
    done
    """)
        .exits(0);

    assertThat(keys("old-status")).contains(".alerts[].path", ".warnings[].problem");
    assertThat(keys("old-check")).contains(".findings[].path");
    assertThat(keys("old-devices")).contains(".requests[].code");
    assertThat(keys("old-history")).contains(".versions[].size is a number");
    for (String name : List.of("status", "check", "devices", "history", "audit", "invariants")) {
      assertThat(keys("new-" + name)).as(name).containsAll(keys("old-" + name));
    }
  }

  private Set<String> keys(String file) throws Exception {
    Set<String> keys = new TreeSet<>();
    collect("", JsonParser.parseString(Files.readString(device.path(file))), keys);
    assertThat(keys).as(file).hasSizeGreaterThan(3);
    return keys;
  }

  private static void collect(String path, JsonElement value, Set<String> into) {
    into.add(path);
    if (value.isJsonObject()) {
      value
          .getAsJsonObject()
          .asMap()
          .forEach((key, inner) -> collect(path + "." + key, inner, into));
    } else if (value.isJsonArray()) {
      value.getAsJsonArray().forEach(inner -> collect(path + "[]", inner, into));
    } else if (value instanceof JsonPrimitive plain) {
      into.add(
          path + " is a " + (plain.isNumber() ? "number" : plain.isBoolean() ? "flag" : "text"));
    }
  }

  private Run sh(String script) throws Exception {
    return device.sh("release='" + Release.product() + "'\n" + SHELL + script);
  }
}
