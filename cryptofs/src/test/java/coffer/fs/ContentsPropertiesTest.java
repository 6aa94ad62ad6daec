package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.vault.Mode;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

class ContentsPropertiesTest {
  private static final int BLOCK = 32_768;
  private static final Map<Mode, Scratch> VAULTS = new EnumMap<>(Mode.class);

  enum Action {
    WRITE,
    WRITE_DIRECT,
    READ,
    TRUNCATE,
    ALLOCATE,
    REOPEN
  }

  record Step(Action action, int offset, int length) {}

  @BeforeContainer
  static void create() throws Exception {
    for (Mode mode : Mode.values()) {
      VAULTS.put(mode, new Scratch(mode));
    }
  }

  @AfterContainer
  static void remove() throws Exception {
    for (Scratch vault : VAULTS.values()) {
      vault.close();
    }
  }

  @Provide
  Arbitrary<List<Step>> steps() {
    Arbitrary<Integer> nearEdges =
        Combinators.combine(
                Arbitraries.of(0, 0, 1, 1, 2, 3, 32, 33), Arbitraries.of(-1, 0, 0, 1, 4096, 20_001))
            .as((blocks, bytes) -> Math.max(0, blocks * BLOCK + bytes));
    return Combinators.combine(Arbitraries.of(Action.class), nearEdges, nearEdges)
        .as(Step::new)
        .list()
        .ofMaxSize(25);
  }

  @Property(seed = "20261", tries = 150)
  void aFileBehavesLikeAnArray(@ForAll Mode mode, @ForAll("steps") List<Step> steps)
      throws Exception {
    Tree tree = VAULTS.get(mode).tree;
    FileHandle file = tree.create("f");
    byte[] model = {};
    try {
      for (Step step : steps) {
        model = apply(step, file, model);
        assertThat(tree.find("f").attributes().size()).isEqualTo(model.length);
        if (step.action == Action.REOPEN) {
          file.close();
          file = tree.find("f").node().open(true, false);
        }
      }
      assertThat(Arrays.mismatch(Tree.read(file), model)).isEqualTo(-1);
      file.close();
      assertThat(Arrays.mismatch(tree.read("f"), model)).isEqualTo(-1);
    } finally {
      file.close();
      tree.fs().namespace().unlink(tree.fs().root(), "f");
    }
  }

  private static byte[] apply(Step step, FileHandle file, byte[] model) throws Exception {
    int end = step.offset + step.length;
    switch (step.action) {
      case WRITE, WRITE_DIRECT -> {
        byte[] data = Tree.random(step.length);
        file.write(
            step.offset,
            step.action == Action.WRITE
                ? ByteBuffer.wrap(data)
                : ByteBuffer.allocateDirect(data.length).put(data).flip());
        if (data.length > 0) {
          model = Arrays.copyOf(model, Math.max(model.length, end));
          System.arraycopy(data, 0, model, step.offset, data.length);
        }
      }
      case READ -> {
        int from = Math.min(step.offset, model.length);
        int length = Math.min(Math.min(end, model.length) - from, FileHandle.MAX_READ);
        assertThat(file.read(step.offset, step.length))
            .isEqualTo(ByteBuffer.wrap(model, from, length));
      }
      case TRUNCATE -> {
        file.truncate(step.offset);
        model = Arrays.copyOf(model, step.offset);
      }
      case ALLOCATE -> {
        file.allocate(step.offset);
        model = Arrays.copyOf(model, Math.max(model.length, step.offset));
      }
      case REOPEN -> {}
    }
    return model;
  }
}
