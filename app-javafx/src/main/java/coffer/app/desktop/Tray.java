package coffer.app.desktop;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** An icon with a menu, wherever a panel implements the StatusNotifierItem protocol. */
public final class Tray {
  /** A line of the menu. One with no label is a separator. */
  public record Entry(String label, Runnable action) {
    public static final Entry SEPARATOR = new Entry("", () -> {});
  }

  private static final String WATCHER = "org.kde.StatusNotifierWatcher";

  private final Bus bus;
  private final TrayMenu menu = new TrayMenu();
  private final TrayItem item;
  private final Executor inOrder = Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());

  /** The icon is square, in ARGB. */
  public Tray(Bus bus, int[] icon, Runnable activate) {
    this.bus = bus;
    item = new TrayItem(icon, activate);
  }

  /** Blocks. Tells whether the icon can be seen, now and whenever a panel comes or goes. */
  public void start(Consumer<Boolean> shown) {
    Runnable register = () -> inOrder.execute(() -> shown.accept(register()));
    try {
      bus.export(item);
      bus.export(menu);
      bus.onOwner(WATCHER, _ -> register.run());
      bus.on(WATCHER, "StatusNotifierHostRegistered", _ -> register.run());
      bus.on(WATCHER, "StatusNotifierHostUnregistered", _ -> register.run());
    } catch (IOException _) {
      // Registering fails too, and reports it.
    }
    register.run();
  }

  /** Does not block. */
  public void setMenu(List<Entry> entries) {
    emit(menu.getObjectPath(), TrayProtocol.MENU, "LayoutUpdated", "ui", menu.set(entries), 0);
  }

  /** Sets the tooltip, and whether the icon shows as a warning. Does not block. */
  public void setStatus(String summary, boolean needsAttention) {
    item.describe(summary, needsAttention);
    emit(item.getObjectPath(), TrayProtocol.ITEM, "NewStatus", "s", item.status());
    emit(item.getObjectPath(), TrayProtocol.ITEM, "NewToolTip", "");
  }

  private void emit(String path, String type, String member, String signature, Object... values) {
    inOrder.execute(
        () -> {
          try {
            bus.emit(path, type, member, signature, values);
          } catch (IOException _) {
            // Nobody shows it.
          }
        });
  }

  private boolean register() {
    try {
      bus.remote(WATCHER, "/StatusNotifierWatcher", WATCHER)
          .call("RegisterStatusNotifierItem", "s", bus.ownName());
      Object hosted =
          bus.remote(WATCHER, "/StatusNotifierWatcher", "org.freedesktop.DBus.Properties")
              .call("Get", "ss", WATCHER, "IsStatusNotifierHostRegistered")[0];
      return Bus.unwrap(hosted).equals(true);
    } catch (IOException _) {
      return false;
    }
  }
}
