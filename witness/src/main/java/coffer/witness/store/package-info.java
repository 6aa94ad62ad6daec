/** Where a witness keeps its state: one compare-and-swap interface, on SQLite or on etcd. */
package coffer.witness.store;
