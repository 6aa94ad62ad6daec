/**
 * A spare of each file's current version, so that what replaces, damages or deletes it from outside
 * leaves it restorable. Start at {@link coffer.core.current.Spares}.
 */
package coffer.core.current;
