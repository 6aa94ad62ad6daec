package coffer.sgx;

import static coffer.sgx.JdkReader.take;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.BaseEncoding;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.siv.SivMode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SealedCryptorTest {
  private static final int BLOCK = 32_768;

  private final Password password = new Password("secret");
  private final Slot.Founding founding = Slot.found(Protection.SOFTWARE, password, "test");
  private final RosterRecord record = founding.enrolment().record();
  private final SealedCryptor cryptor =
      founding.enrolment().slot().unlock(password, List.of(record));
  private final FileHeader header = cryptor.newHeader(FileKind.CONTENTS);
  private final byte[] headerBytes = SealedHeaders.bytesOf(header);

  @AfterEach
  void lock() {
    cryptor.destroy();
  }

  @Test
  void idsAndNamesAreAsDocumented() throws Exception {
    JdkReader jdk = jdk();

    assertThat(HexFormat.of().formatHex(jdk.vaultId))
        .isEqualTo(founding.enrolment().vaultId())
        .isEqualTo(record.id());
    assertThat(headerBytes).hasSize(48).startsWith(JdkReader.ascii("COFFER\1\1"));
    assertThat(Arrays.copyOfRange(headerBytes, 8, 24)).isEqualTo(jdk.epoch());
    byte[] id = JdkReader.ascii("id");
    byte[] name =
        new SivMode()
            .encrypt(
                Arrays.copyOf(jdk.nameKey, 32),
                Arrays.copyOfRange(jdk.nameKey, 32, 64),
                JdkReader.ascii("name"),
                id);
    assertThat(cryptor.fileNameCryptor().encryptFilename(BaseEncoding.base64Url(), "name", id))
        .isEqualTo(BaseEncoding.base64Url().encode(name));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK, 32 * BLOCK + 17})
  void theJdkOpensARunAndSealsTheSameBytes(int size) throws Exception {
    JdkReader jdk = jdk();
    byte[] plain = random(size);
    long first = (1L << 32) - 1;
    ByteBuffer sealed = ByteBuffer.allocateDirect(size + BLOCK);
    cryptor.seal(header, first, direct(plain), true, sealed);

    assertThat(sealed.flip().remaining()).isEqualTo(size + (size / BLOCK + 1) * 28);
    BigInteger firstNonce = new BigInteger(1, take(sealed.duplicate(), 12));
    for (int i = 0; sealed.hasRemaining(); i++) {
      byte[] block = take(sealed, Math.min(sealed.remaining(), BLOCK + 28));
      byte[] nonce = Arrays.copyOf(block, 12);
      byte[] expected = Arrays.copyOfRange(plain, i * BLOCK, Math.min(size, (i + 1) * BLOCK));
      assertThat(new BigInteger(1, nonce)).isEqualTo(firstNonce.add(BigInteger.valueOf(i)));
      assertThat(jdk.openBlock(headerBytes, first + i, block)).isEqualTo(expected);
      assertThat(jdk.sealBlock(headerBytes, first + i, nonce, expected)).isEqualTo(block);
    }
  }

  @Test
  void cryptolibsOwnCallsAgreeWithTheJdk() throws Exception {
    FileContentCryptor blocks = cryptor.fileContentCryptor();
    for (byte[] plain : List.of(random(0), random(9), random(BLOCK))) {
      ByteBuffer ours = blocks.encryptChunk(ByteBuffer.wrap(plain), 7, header);
      assertThat(jdk().openBlock(headerBytes, 7, take(ours, ours.remaining()))).isEqualTo(plain);

      ByteBuffer theirs = ByteBuffer.wrap(jdk().sealBlock(headerBytes, 7, random(12), plain));
      assertThatThrownBy(() -> blocks.decryptChunk(theirs, 8, header, true))
          .isInstanceOf(AuthenticationFailedException.class);
      assertThat(blocks.decryptChunk(theirs, 7, header, true)).isEqualTo(ByteBuffer.wrap(plain));
    }
  }

  @Test
  void sizesAllowForTheShortLastBlock() {
    FileContentCryptor blocks = cryptor.fileContentCryptor();

    assertThat(blocks.ciphertextSize(0)).isEqualTo(28);
    assertThat(blocks.ciphertextSize(BLOCK)).isEqualTo(BLOCK + 56);
    for (long size : new long[] {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 1L << 40}) {
      assertThat(blocks.cleartextSize(blocks.ciphertextSize(size))).isEqualTo(size);
    }
    for (long cut : new long[] {0, 27, BLOCK + 28, BLOCK + 55}) {
      assertThatIllegalArgumentException().isThrownBy(() -> blocks.cleartextSize(cut));
    }
  }

  @Test
  void oneKindOfFileCannotPassForAnother() {
    assertThatThrownBy(() -> cryptor.readHeader(ByteBuffer.wrap(headerBytes), FileKind.LINK_TARGET))
        .isInstanceOf(AuthenticationFailedException.class);
  }

  @Test
  void theLibraryRefusesRegionsOutsideItsBuffersAndWorksNoMoreOnceLocked() {
    ByteBuffer small = ByteBuffer.allocateDirect(64);
    for (ByteBuffer input : List.of(small, ByteBuffer.allocate(200))) {
      assertThatThrownBy(
              () -> Native.transform(true, 0, headerBytes, 0, input, 60, 8, small, 0, 36))
          .hasMessage("BAD_ARGUMENT");
    }
    cryptor.destroy();
    assertThatThrownBy(() -> cryptor.newHeader(FileKind.CONTENTS)).hasMessage("LOCKED");
  }

  @Test
  void theHeapHoldsTheNameKeyButNoContentKey(@TempDir Path scratch) throws Exception {
    ByteBuffer sealed = cryptor.fileContentCryptor().encryptChunk(direct(random(99)), 0, header);
    cryptor.fileContentCryptor().decryptChunk(sealed, 0, header, true);
    Path dump = scratch.resolve("heap.hprof");
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
        .dumpHeap(dump.toString(), /* live= */ false);

    JdkReader jdk = jdk(); // Only now does Java learn the keys.
    String heap = Files.readString(dump, ISO_8859_1);
    assertThat(heap.contains(new String(jdk.nameKey, ISO_8859_1))).isTrue();
    assertThat(heap.contains(new String(jdk.contentKey, ISO_8859_1))).isFalse();
    assertThat(heap.contains(new String(jdk.fileKey(headerBytes), ISO_8859_1))).isFalse();
  }

  private JdkReader jdk() throws Exception {
    return new JdkReader(record.bytes(), founding.recoveryKey().bytes);
  }

  private static byte[] random(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  private static ByteBuffer direct(byte[] bytes) {
    return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
  }
}
