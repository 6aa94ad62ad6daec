package coffer.tests;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.sgx.VaultSecrets;
import com.google.gson.Gson;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Dumps a working vault process with gdb, as root can, and searches the dump for its secrets. */
class CoreDumpTest {
  private static final String PASSWORD = "a passphrase that is long enough to be found in halves";
  private static final String MOUNT = "coffer mount vault mnt ";

  // gdb writes out address space that is only reserved, so reserve less.
  private static final String SMALL =
      "export MALLOC_ARENA_MAX=1 JAVA_TOOL_OPTIONS='-Xmx48m -XX:ReservedCodeCacheSize=16m"
          + " -XX:CompressedClassSpaceSize=16m'; ";

  /** Each takes in more than the last. */
  private enum Dump {
    MEMORY,
    WITH_REGISTERS,
    WITH_EXCLUDED_PAGES
  }

  @RegisterExtension final Device device = new Device();

  private final Map<String, byte[]> sought = new LinkedHashMap<>();
  private VaultSecrets secrets;

  @BeforeEach
  void create() throws Exception {
    Device.assumeRoot("dump a process that forbids it");
    Files.writeString(device.path("pw"), PASSWORD);
    String words = device.ok("coffer create vault --password-file pw");
    secrets = new VaultSecrets(device.path(device.ok("ls vault/roster/*")), words);
    String slot = device.ok("ls home/data/vaults/*/slot");
    String stretched =
        device.python(
            """
            out, password = ctypes.create_string_buffer(32), get('pw')
            size = ctypes.c_size_t
            assert ctypes.CDLL('libargon2.so').argon2id_hash_raw(
                3, 65536, 4, password, size(len(password)), get('SLOT')[21:37], size(16), out, size(32)) == 0
            print(out.raw.hex())
            """
                .replace("SLOT", slot));
    sought.putAll(VaultSecrets.ofSlot(device.path(slot), HexFormat.of().parseHex(stretched)));
    sought.put("password", PASSWORD.getBytes(UTF_8));
    sought.put("password in UTF-16", PASSWORD.getBytes(UTF_16LE));
    sought.put("content key", secrets.contentKey());
    sought.put("name key", secrets.nameKey());
  }

  /** The name key is meant to be there, and shows that the search works. */
  @Test
  void aBusyVaultShowsOnlyItsNameKey() throws Exception {
    device.ok(SMALL + MOUNT + "--password-file pw");
    Process writer = keepBusy();
    assertThat(foundIn(Dump.MEMORY)).containsExactly("name key");

    // A thread that is stopped inside a call has that call's key in its registers; no other has.
    device.ok("touch stop");
    assertThat(writer.waitFor()).isZero();
    assumeTrue(
        device.sh("grep -q secretmem /proc/" + pid() + "/maps").status() == 0,
        "needs memfd_secret, to keep keys from a debugger that asks for everything");
    assertThat(foundIn(Dump.WITH_EXCLUDED_PAGES)).containsExactly("name key");
  }

  @Test
  void noPasswordStaysInTheProcessThatReadIt() throws Exception {
    device.start(SMALL + "exec " + MOUNT + "--foreground --password-command 'cat pw'");
    device.await("mountpoint -q mnt");
    assertThat(foundIn(Dump.WITH_REGISTERS)).containsExactly("name key");
  }

  /** Without secret pages a debugger can ask for key memory too, and then all of it is found. */
  @Test
  void theSameSearchFindsThemOnceTheyAreInReach() throws Exception {
    assumeTrue(Device.LONG, "needs -Dcoffer.long=true: finding the name key also tries the search");
    device.ok(
        SMALL + "ulimit -l 0; setpriv --bounding-set -ipc_lock " + MOUNT + "--password-file pw");
    keepBusy();
    assertThat(foundIn(Dump.MEMORY)).containsExactly("name key");

    device.ok("cp pw mnt/; iconv -t UTF-16LE pw >mnt/wide; touch stop");
    device.start("exec 3<mnt/pw 4<mnt/wide; touch held; exec sleep 600");
    device.await("[[ -e held ]]");
    assertThat(foundIn(Dump.WITH_EXCLUDED_PAGES))
        .contains("content key", "seed", "password", "password in UTF-16");
  }

  /** Writes and reads one file, through the vault process and not the page cache. */
  private Process keepBusy() throws Exception {
    device.ok("head -c 1M /dev/urandom >mnt/file");
    Path stored = device.path(device.ok("find vault/d -size +1M -type f"));
    sought.put("file key", secrets.fileKey(stored));
    Process writer =
        device.start(
            """
            until [[ -e stop ]]; do
              dd if=/dev/zero of=mnt/file bs=64K count=16 conv=notrunc status=none
              dd if=mnt/file of=/dev/null bs=64K iflag=direct status=none
              touch busy
            done
            """);
    device.await("[[ -e busy ]]");
    return writer;
  }

  private String pid() throws Exception {
    return device.ok("coffer status --json | grep -Po '\"pid\": \\K\\d+'");
  }

  /**
   * The names of the secrets of which either of the first two 16 bytes, forwards or backwards, is
   * in a new dump.
   */
  private List<String> foundIn(Dump dump) throws Exception {
    device.ok(
        "gdb -nx -batch -iex 'set auto-solib-add off' -iex 'set debuginfod enabled off' -p "
            + pid()
            + " -ex 'set dump-excluded-mappings "
            + (dump == Dump.WITH_EXCLUDED_PAGES ? "on" : "off")
            + "' -ex 'gcore core'");
    Map<String, String> hex = new LinkedHashMap<>();
    sought.forEach((name, bytes) -> hex.put(name, HexFormat.of().formatHex(bytes)));
    Files.writeString(device.path("sought"), new Gson().toJson(hex));
    String search =
        """
        import json, struct
        with open('core', 'rb') as core:
            table, count = struct.unpack('<32xQ16xH', core.read(58))
            core.seek(table)
            segments = [struct.unpack('<I4xQ16xQ16x', core.read(56)) for _ in range(count)]
            pages, empty = [], bytes(4096)
            for kind, start, size in segments:
                if kind == 1 or REGISTERS:
                    core.seek(start)
                    for at in range(0, size, 4096):
                        if (page := core.read(min(4096, size - at))) != empty:
                            pages.append(page)
        memory = b''.join(pages)
        for name, secret in json.loads(get('sought')).items():
            secret = bytes.fromhex(secret)
            halves = [secret[:16], secret[16:32]]
            if any(half in memory or half[::-1] in memory for half in halves):
                print(name)
        """;
    return device
        .python(search.replace("REGISTERS", dump == Dump.MEMORY ? "False" : "True"))
        .lines()
        .toList();
  }
}
