package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Names that are not UTF-8, as in a tree from the days of Latin-1. */
@Tag("quick")
class ByteNamesTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void aSealedVaultKeepsThemAndEveryCommandTakesAndShowsThem() throws Exception {
    device.mountNew("sealed");
    device.python(
        """
        # What a careless decoder, escaper or normalizer would take for one another.
        names = [b'caf\\xe9', b'caf\\xe8', b'caf?', b'caf\\xef\\xbf\\xbd', b'caf\\xc3\\xa9',
                 b'caf\\xed\\xb3\\xa9', b'caf%E9', b'\\xff\\xc3\\xa9', b'\\xffe\\xcc\\x81', b'\\xfe' * 255]
        os.makedirs(b'old/\\xfc')
        for name in names:
            put(b'old/\\xfc/' + name, name)
        os.symlink(b'\\xfc/caf\\xe9', b'old/\\xe0')
        """);
    String shown =
        device.ok(
            """
            rsync -a old/ mnt/; diff -r --no-dereference old mnt
            file=$'\\xfc/caf\\xe9' to=mnt/$'\\xe9t\\xe9, "a"\\n'
            [[ $(coffer locate vault "$(coffer locate vault "mnt/$file")") == "/$file" ]]
            echo later >"mnt/$file"
            coffer history vault "mnt/$file" | sed -n 1p
            coffer history vault --json | grep '"path"' | xargs -0 echo -n | tr -d ' '
            coffer restore vault "$file" --to "$to"; mv "$to" "mnt/$file"
            coffer audit vault --sql "SELECT DISTINCT path FROM changes WHERE kind = 'link'"
            coffer unmount mnt
            [[ -z $(grep -rl "caf[^0-9a-f]" home/state) ]]
            """);
    assertThat(shown)
        .isEqualTo(
            """
            /\\xfc/caf\\xe9
            "path":"/\\udcfc/caf\\udce9",
            path
            /\\xe0\
            """);
  }

  @Test
  void foldersOfThisComputerHaveToBeText() throws Exception {
    device.sh("mkdir $'\\xe9'; cd $'\\xe9'; coffer create vault").exits(2).says("not valid UTF-8");
    device.sh("COFFER_HOME=$PWD/$'\\xe9' coffer status").exits(1).says("not valid UTF-8");
  }
}
