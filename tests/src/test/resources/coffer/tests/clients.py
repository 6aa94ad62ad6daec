"""Real sync clients between the folders a/ and b/. Neither reaches beyond loopback."""
import glob, os, secrets, signal, socket, subprocess, time, urllib.request


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return done.stdout.strip()


def until(condition):
    """The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)


def stored(side):
    """What a side holds, without clients' own hidden files; None if it changed meanwhile."""
    try:
        paths = glob.glob("**", root_dir=side, recursive=True)
        return {p: open(f"{side}/{p}", "rb").read() for p in paths if os.path.isfile(f"{side}/{p}")}
    except FileNotFoundError:
        return None


def arriving():
    """Whether b/ has the start of a large file, under whatever name."""
    paths = (f"{folder}/{name}" for folder, _, names in os.walk("b") for name in names)
    try:
        return any(min(s.st_size, s.st_blocks * 512) > 100_000 for s in map(os.stat, paths))
    except FileNotFoundError:
        return False


class Syncthing:
    CONFIG = """<configuration version="36">
      <folder id="vaults" path="{path}" rescanIntervalS="0" fsWatcherEnabled="false">
        <device id="{a}"/><device id="{b}"/><maxConflicts>-1</maxConflicts>
        <minDiskFree unit="%">0</minDiskFree>
      </folder>
      <device id="{a}"><address>tcp://127.0.0.1:{port_a}</address></device>
      <device id="{b}"><address>dynamic</address></device>
      <gui enabled="true"><address>127.0.0.1:{gui}</address><apikey>{key}</apikey></gui>
      <options>
        <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
        <globalAnnounceEnabled>false</globalAnnounceEnabled>
        <localAnnounceEnabled>false</localAnnounceEnabled>
        <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled>
        <stunKeepaliveStartS>0</stunKeepaliveStartS><urAccepted>-1</urAccepted>
        <crashReportingEnabled>false</crashReportingEnabled>
        <autoUpgradeIntervalH>0</autoUpgradeIntervalH><startBrowser>false</startBrowser>
        <setLowPriority>false</setLowPriority><reconnectionIntervalS>5</reconnectionIntervalS>
        <limitBandwidthInLan>true</limitBandwidthInLan><maxRecvKbps>{limit}</maxRecvKbps>
      </options>
    </configuration>"""

    def __init__(self):
        self.key, self.ids, self.processes = secrets.token_hex(), {}, {}
        for side in "ab":
            home = f"--home=syncthing-{side}"
            run("syncthing", "generate", home, "--no-default-folder", "--skip-port-probing")
            self.ids[side] = run("syncthing", "serve", home, "--device-id")
        probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]
        ports = [probe.getsockname()[1] for probe in probes]
        self.ports, self.guis = dict(zip("ab", ports)), dict(zip("ab", ports[2:]))
        for probe in probes:
            probe.close()

    def sync(self):
        for side in "ab":
            if side not in self.processes:
                self._start(side)
        until(self._agree)

    def go_offline(self):
        self._stop("b", signal.SIGTERM)

    def cut_halfway(self):
        self.go_offline()
        self._scan("a")
        self._start("b", limit=300)
        until(arriving)
        self._stop("b", signal.SIGKILL)

    def close(self):
        for side in list(self.processes):
            self._stop(side, signal.SIGKILL)

    def _agree(self):
        return self._scan("a") and self._scan("b") and (stored("a") or 0) == stored("b")

    def _start(self, side, limit=0):
        with open(f"syncthing-{side}/config.xml", "w") as config:
            config.write(
                self.CONFIG.format(
                    path=os.path.abspath(side),
                    port=self.ports[side],
                    port_a=self.ports["a"],
                    gui=self.guis[side],
                    key=self.key,
                    limit=limit,
                    **self.ids,
                )
            )
        with open(f"syncthing-{side}/log", "a") as log:
            self.processes[side] = subprocess.Popen(
                [
                    "syncthing",
                    "serve",
                    f"--home=syncthing-{side}",
                    "--no-browser",
                    "--no-restart",
                    "--no-upgrade",
                ],
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _stop(self, side, how):
        process = self.processes.pop(side)
        os.killpg(process.pid, how)  # It runs as a monitor and its child.
        process.wait()

    def _scan(self, side):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.guis[side]}/rest/db/scan?folder=vaults",
            method="POST",
            headers={"X-API-Key": self.key},
        )
        try:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
            return True
        except OSError:
            return False


class Bisync:
    COMMAND = ["rclone", "bisync", "a", "b", "--workdir", "bisync", "--config", "/dev/null"]

    def sync(self):
        # A mount records its changes three seconds late, and bisync misses what comes during a run.
        before = None
        while (now := (stored("a"), stored("b"))) != before or None in now:
            before = now
            time.sleep(5)
        run(*self.COMMAND, *([] if os.path.exists("bisync") else ["--resync"]))
        assert stored("a") == stored("b")

    def go_offline(self):
        pass

    def cut_halfway(self):
        # Without a server-side copy, so that the limit applies between local folders.
        slow = ["--bwlimit", "300k", "--disable", "Copy"]
        with subprocess.Popen(self.COMMAND + slow, stderr=subprocess.DEVNULL) as process:
            try:
                until(arriving)
            finally:
                process.kill()
        for lock in glob.glob("bisync/*.lck"):
            os.unlink(lock)

    def close(self):
        pass
