/**
 * A vault as a file system. Start at {@link coffer.fs.CryptoFileSystem}; names are in {@link
 * coffer.fs.Namespace} and contents in {@link coffer.fs.FileHandle}.
 *
 * <p>The parts below share locks and stored entries, so they are one package with few public types.
 * Each line goes from the outside in.
 *
 * <ul>
 *   <li>Names: Namespace, Changes, View, Listings, Entries, Directories, Folders, Names, Storage.
 *   <li>Contents: Node, FileHandle, OpenFile, ContentFile, Geometry; Rewrites and SeenBlocks when
 *       sync replaces an open file, or its key is retired.
 *   <li>Attributes: Permissions, and StoreLimit for those that the backing file system drops.
 *   <li>Folders that sync has moved: DirectoryLinks, SurveyScheduler, Survey. DeletedFolders brings
 *       back those that it has hidden, and VaultFolder follows the vault's own.
 *   <li>Crashes: UndoWriter, RenameBarrier and NewHeaders prepare, in an UndoLog of UndoSegments.
 *       Afterwards Crash reads that, CrashRecovery and TornFileRepair mend, and JournalRecovery
 *       tells the journal.
 *   <li>The journal: JournalObserver is the TreeObserver. It follows an open file with a
 *       ExpectedBlocks, and asks ReadPolicy, Comparison and AlertReporter, whose OpenAlerts outlast
 *       locking. StoredTimes makes changes show. Verifier and Evidence serve the commands.
 *   <li>History: Recorder keeps Events in an EventLog and versions on a HistoryStore, which Trimmer
 *       bounds. History reads them through Timeline, VersionFinder, PastTree and PresentTree, for
 *       VersionReader and Restorer. A Watch keeps Notes of what changes from outside: JournalWatch
 *       in a sealed vault, and else FingerprintWatch, which FingerprintReplay reads.
 *   <li>Checking: Checker runs FolderCheck, FileChecks and Orphans; a Finding uses Repairs.
 * </ul>
 */
package coffer.fs;
