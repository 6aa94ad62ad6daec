package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Names that are not UTF-8, as in a tree from the days of Latin-1. */
class ByteNamesTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void aSealedVaultKeepsThemAndACryptomatorVaultGetsThemRespelled() throws Exception {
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
            file=$'\\xfc/caf\\xe9'
            [[ $(coffer locate vault "$(coffer locate vault "mnt/$file")") == "/$file" ]]
            echo later >"mnt/$file"
            coffer history vault "mnt/$file" | sed -n 1p
            coffer history vault --json | grep '"path"' | xargs -0 echo -n | tr -d ' '
            coffer restore vault "$file" --to $'\\xe9t\\xe9'; mv mnt/$'\\xe9t\\xe9' "mnt/$file"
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

    device
        .sh("coffer convert vault other --password-file pw")
        .exits(0)
        .says("/\\xfc/caf\\xe8: copied as \"caf%E8\"", "/\\xfc/caf\\xe9: copied as \"caf%E9 (2)\"");
    device.ok("coffer mount other mnt --password-file pw");
    device.python(
        """
        assert sorted(get('mnt/%FC/' + name) for name in os.listdir('mnt/%FC')) == sorted(
            os.listdir(b'old/\\xfc'))
        assert os.readlink(b'mnt/%E0') == b'\\xfc/caf\\xe9'
        fails(errno.EILSEQ, get, b'mnt/%FC/caf\\xe9')
        fails(errno.EILSEQ, os.rename, 'mnt/%E0', b'mnt/\\xe0')
        """);
  }

  @Test
  void foldersOfThisComputerHaveToBeText() throws Exception {
    device.sh("mkdir $'\\xe9'; cd $'\\xe9'; coffer create vault").exits(2).says("not valid UTF-8");
    device.sh("COFFER_HOME=$PWD/$'\\xe9' coffer status").exits(1).says("not valid UTF-8");
  }
}
