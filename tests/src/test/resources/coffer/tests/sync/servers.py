"""`rclone serve` on loopback, over a new folder and behind a proxy."""
import os, re, subprocess, time
from pathlib import Path
from proxy import Proxy

USER, PASSWORD = "coffer", "Sesame-4f1c9b7e2d"


class Server:
    def __init__(self, kind, folder, rclone="rclone", delay=0, cache="1h"):
        """It shows what is done to the folder behind its back once `cache` has passed."""
        self.folder = Path(folder).absolute()
        self.folder.mkdir()
        log = Path(f"{self.folder}.log")
        # In the environment, so that a search of all arguments for the password finds only ours.
        secrets = (
            {"RCLONE_AUTH_KEY": f'"{USER},{PASSWORD}"'}
            if kind == "s3"
            else {"RCLONE_USER": USER, "RCLONE_PASS": PASSWORD}
        )
        with log.open("w") as output:
            process = subprocess.Popen(
                [
                    "setpriv",
                    "--pdeathsig=KILL",
                    rclone,
                    "serve",
                    kind,
                    self.folder,
                    "--addr=127.0.0.1:0",
                    "--config=/dev/null",
                    f"--dir-cache-time={cache}",
                ],
                env=os.environ | secrets,
                stdout=output,
                stderr=output,
            )
        while not (port := re.search(r"http://127\.0\.0\.1:(\d+)/", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        self.proxy = Proxy(int(port[1]), delay)
        if kind == "s3":
            self.settings = dict(
                type="s3",
                provider="Other",
                endpoint=self.proxy.url,
                access_key_id=USER,
                secret_access_key=PASSWORD,
            )
        else:
            obscured = subprocess.run(
                [rclone, "obscure", "-"], input=PASSWORD, text=True, capture_output=True, check=True
            ).stdout.strip()
            self.settings = {
                "type": "webdav",
                "url": self.proxy.url,
                "user": USER,
                "pass": obscured,
            }

    def section(self, name, **more):
        """For rclone's file of remotes."""
        return f"[{name}]\n" + "".join(f"{k} = {v}\n" for k, v in (self.settings | more).items())

    def connection_string(self):
        options = "".join(f",{k}='{v}'" for k, v in self.settings.items() if k != "type")
        return f":{self.settings['type']}{options}:"
