"""A small window in the screen's corner, from which the folder in its argument can be dragged."""

import pathlib
import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk

source = Gtk.Button(label="drag")
source.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY | Gdk.DragAction.MOVE)
source.drag_source_add_uri_targets()
uri = pathlib.Path(sys.argv[1]).resolve().as_uri()
source.connect("drag-data-get", lambda _widget, _context, data, *_: data.set_uris([uri]))
window = Gtk.Window(title="drag source", decorated=False, child=source)
window.move(0, 0)
window.show_all()
Gtk.main()
