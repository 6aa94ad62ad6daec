/**
 * The history that is kept in the vault. A piece is a bag of replaced blocks, and only the signed
 * records say which versions those make: so {@code Assembly} can take a block from anywhere. {@code
 * Sharer} writes pieces, {@code Retention} drops them or puts them back, and {@link
 * coffer.core.shared.SharedStore} runs all that in order.
 */
package coffer.core.shared;
