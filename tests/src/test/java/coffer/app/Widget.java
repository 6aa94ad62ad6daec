package coffer.app;

/**
 * Something in a window that can be read or used.
 *
 * @param name what a screen reader would call it
 * @param clipped whether some of its text is cut off
 */
record Widget(
    String text,
    String name,
    boolean control,
    boolean enabled,
    boolean focused,
    boolean clipped,
    int x,
    int y) {}
