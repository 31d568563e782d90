"""Get CmdStan for the tests, unless this Python already finds one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from kinreg import KinregError
from kinreg_stan.installation import OLDEST, find_cmdstan


def install():
    client = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if client:
        prefix = Path(sys.prefix, "cmdstan")
        channel = ["--override-channels", "--channel", "conda-forge"]
        package = "cmdstan>={}.{}".format(*OLDEST)
        command = [client, "create", "--yes", "--quiet", "--prefix", prefix, *channel, package]
    else:
        command = [sys.executable, "-m", "cmdstanpy.install_cmdstan", f"--cores={os.cpu_count()}"]
    subprocess.run(command, check=True)


def main():
    try:
        find_cmdstan()
    except KinregError as error:
        if os.environ.get("CMDSTAN"):  # it would hide whatever is installed now
            sys.exit(str(error))
        install()
        print(f"CmdStan is in {find_cmdstan().folder}")


if __name__ == "__main__":
    main()
