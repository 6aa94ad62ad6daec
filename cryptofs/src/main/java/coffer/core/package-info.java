/**
 * Wires the packages below this one into a file system; docs/architecture.md has their order.
 *
 * <p>Nothing here or below is an interface for programs: that is {@code coffer.fs}. A member is
 * public only because another package needs it.
 */
package coffer.core;
