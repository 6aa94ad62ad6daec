package coffer.app.desktop;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.freedesktop.dbus.types.UInt32;
import org.freedesktop.dbus.types.Variant;

/** The tray icon's menu, as a panel sees it. */
public final class TrayMenu extends TrayProtocol.Fixed implements TrayProtocol.Menu {
  static final String PATH = "/MenuBar";
  private static final int ROOT = 0;

  // Guarded by this. No id is used twice, so a click on an outdated menu does nothing.
  private final Map<Integer, Tray.Entry> entries = new LinkedHashMap<>();
  private int lastId;

  /** Returns the new revision. */
  synchronized UInt32 set(List<Tray.Entry> lines) {
    entries.clear();
    lines.forEach(line -> entries.put(++lastId, line));
    return new UInt32(lastId);
  }

  @Override
  public synchronized TrayProtocol.Pair<UInt32, TrayProtocol.Layout> layout(
      int parent, int depth, List<String> names) {
    List<Variant<?>> children = new ArrayList<>();
    if (parent == ROOT && depth != 0) {
      for (int id : entries.keySet()) {
        children.add(new Variant<>(new TrayProtocol.Layout(id, properties(id), List.of())));
      }
    }
    return new TrayProtocol.Pair<>(
        new UInt32(lastId), new TrayProtocol.Layout(parent, properties(parent), children));
  }

  @Override
  public synchronized List<TrayProtocol.Line> lines(List<Integer> ids, List<String> names) {
    return (ids.isEmpty() ? entries.keySet() : ids)
        .stream().map(id -> new TrayProtocol.Line(id, properties(id))).toList();
  }

  @Override
  public synchronized void event(int id, String kind, Variant<?> data, UInt32 time) {
    Tray.Entry entry = entries.get(id);
    if (entry != null && kind.equals("clicked")) {
      entry.action().run();
    }
  }

  @Override
  public List<Integer> events(List<TrayProtocol.Click> events) {
    events.forEach(click -> event(click.id, click.kind, click.data, click.time));
    return List.of();
  }

  @Override
  public boolean aboutToShow(int id) {
    return false;
  }

  @Override
  public Map<String, Variant<?>> GetAll(String type) {
    return Map.of("Version", new Variant<>(new UInt32(3)), "Status", new Variant<>("normal"));
  }

  @Override
  public String getObjectPath() {
    return PATH;
  }

  private Map<String, Variant<?>> properties(int id) {
    Tray.Entry entry = entries.get(id);
    if (entry == null) {
      return id == ROOT ? Map.of("children-display", new Variant<>("submenu")) : Map.of();
    }
    return entry.label().isEmpty()
        ? Map.of("type", new Variant<>("separator"))
        : Map.of("label", new Variant<>(entry.label().replace("_", "__"))); // One marks a shortcut.
  }
}
