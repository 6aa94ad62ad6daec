/**
 * What is on this device alone, and in no stored file: sockets and FIFOs, and which names are one
 * file where no journal says so. Start at {@link coffer.core.local.SpecialNames}.
 */
package coffer.core.local;
