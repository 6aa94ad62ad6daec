/**
 * The plain tree that the stored one stands for: listings, conflict copies, and folders that sync
 * has moved. It writes nothing. Start at {@link coffer.core.view.View}.
 */
package coffer.core.view;
