"""Get the browser and LaTeX that the report's tests use, where the system lets us."""

import os
import shutil
import subprocess

DEBIAN_PACKAGES = {"chromium": "chromium", "pdflatex": "texlive-latex-recommended"}

if missing := [package for tool, package in DEBIAN_PACKAGES.items() if not shutil.which(tool)]:
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        install = ["apt-get", "install", "-qq", "--no-install-recommends", *missing]
        subprocess.run(install, check=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    else:
        print(f"Some tests will skip until an administrator installs: {' '.join(missing)}")
