package coffer.app.desktop;

import java.util.List;
import java.util.Map;
import org.freedesktop.dbus.Struct;
import org.freedesktop.dbus.Tuple;
import org.freedesktop.dbus.annotations.DBusInterfaceName;
import org.freedesktop.dbus.annotations.DBusMemberName;
import org.freedesktop.dbus.annotations.Position;
import org.freedesktop.dbus.errors.PropertyReadOnly;
import org.freedesktop.dbus.errors.UnknownProperty;
import org.freedesktop.dbus.interfaces.DBusInterface;
import org.freedesktop.dbus.types.UInt32;
import org.freedesktop.dbus.types.Variant;

/** The D-Bus interfaces of a tray icon and its menu. Public only for the library to reflect on. */
public final class TrayProtocol {
  static final String ITEM = "org.kde.StatusNotifierItem";
  static final String MENU = "com.canonical.dbusmenu";

  private TrayProtocol() {}

  /** The icon. */
  @DBusInterfaceName(ITEM)
  public interface Item extends DBusInterface {
    @DBusMemberName("Activate")
    void activate(int x, int y);
  }

  /** The menu. */
  @DBusInterfaceName(MENU)
  public interface Menu extends DBusInterface {
    @DBusMemberName("GetLayout")
    Pair<UInt32, Layout> layout(int parent, int depth, List<String> names);

    @DBusMemberName("GetGroupProperties")
    List<Line> lines(List<Integer> ids, List<String> names);

    @DBusMemberName("Event")
    void event(int id, String kind, Variant<?> data, UInt32 time);

    @DBusMemberName("EventGroup")
    List<Integer> events(List<Click> events);

    @DBusMemberName("AboutToShow")
    boolean aboutToShow(int id);
  }

  /** Properties that nobody can set. */
  public abstract static class Fixed implements org.freedesktop.dbus.interfaces.Properties {
    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The library's signature.
    public <A> A Get(String type, String name) {
      Variant<?> value = GetAll(type).get(name);
      if (value == null) {
        throw new UnknownProperty(name);
      }
      return (A) value;
    }

    @Override
    public <A> void Set(String type, String name, A value) {
      throw new PropertyReadOnly(name);
    }
  }

  /** Two results of one call. */
  public static final class Pair<A, B> extends Tuple {
    @Position(0)
    public final A first;

    @Position(1)
    public final B second;

    public Pair(A first, B second) {
      this.first = first;
      this.second = second;
    }
  }

  /** A line of the menu, with those under it. */
  public static final class Layout extends Struct {
    @Position(0)
    public final int id;

    @Position(1)
    public final Map<String, Variant<?>> properties;

    @Position(2)
    public final List<Variant<?>> children;

    public Layout(int id, Map<String, Variant<?>> properties, List<Variant<?>> children) {
      this.id = id;
      this.properties = properties;
      this.children = children;
    }
  }

  /** A line of the menu alone. */
  public static final class Line extends Struct {
    @Position(0)
    public final int id;

    @Position(1)
    public final Map<String, Variant<?>> properties;

    public Line(int id, Map<String, Variant<?>> properties) {
      this.id = id;
      this.properties = properties;
    }
  }

  /** Something that the user did to a line. */
  public static final class Click extends Struct {
    @Position(0)
    public final int id;

    @Position(1)
    public final String kind;

    @Position(2)
    public final Variant<?> data;

    @Position(3)
    public final UInt32 time;

    public Click(int id, String kind, Variant<?> data, UInt32 time) {
      this.id = id;
      this.kind = kind;
      this.data = data;
      this.time = time;
    }
  }

  /** A picture of a tooltip. */
  public static final class Picture extends Struct {
    @Position(0)
    public final int width;

    @Position(1)
    public final int height;

    @Position(2)
    public final byte[] pixels;

    public Picture(int width, int height, byte[] pixels) {
      this.width = width;
      this.height = height;
      this.pixels = pixels;
    }
  }

  /** The icon's tooltip. */
  public static final class Tip extends Struct {
    @Position(0)
    public final String icon = "";

    @Position(1)
    public final List<Picture> pictures = List.of();

    @Position(2)
    public final String title;

    @Position(3)
    public final String text;

    public Tip(String title, String text) {
      this.title = title;
      this.text = text;
    }
  }
}
