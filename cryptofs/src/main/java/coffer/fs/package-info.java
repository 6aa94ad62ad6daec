/**
 * A vault as a file system. Start at {@link coffer.fs.CryptoFileSystem}; names are in {@link
 * coffer.fs.Namespace} and contents in {@link coffer.fs.FileHandle}.
 *
 * <p>The parts below share locks and stored entries, so they are one package with few public types.
 * Each line goes from the outside in.
 *
 * <ul>
 *   <li>Names: Namespace, Changes, View, Listings, Entries, Directories, Folders, Names, Storage.
 *   <li>Contents: Node, FileHandle, OpenFile, ContentFile, Geometry; Rewrites and Sightings when
 *       sync replaces an open file, or its key is retired.
 *   <li>Attributes: Permissions, and StoreLimit for those that the backing file system drops.
 *   <li>Folders that sync has moved: Outline, Surveyor, Survey. DeletedFolders brings back those
 *       that it has hidden, and VaultFolder follows the vault's own.
 *   <li>Crashes: Guard, Footing and NewHeaders prepare, in an UndoLog of UndoSegments. Afterwards
 *       Crash reads that, Settler and Mender mend, and Reconciler tells the journal.
 *   <li>The journal: Freshness is the Witness. It follows an open file with a Trace, and asks Gate,
 *       Comparison and Alarms, whose OpenAlerts outlast locking. StoredTimes makes changes show.
 *       Verifier and Evidence serve the commands.
 *   <li>History: Recorder keeps Events in an EventLog and versions on a Shelf, which Trimmer
 *       bounds. History reads them through Timeline, Catalogue, Past and Present, for Rebuilder and
 *       Restorer. A Watch keeps Notes of what changes from outside: JournalWatch in a sealed vault,
 *       and else FingerprintWatch, which FingerprintReplay reads.
 *   <li>Checking: Checker runs FolderCheck, FileChecks and Orphans; a Finding uses Repairs.
 * </ul>
 */
package coffer.fs;
