#!/usr/bin/env python3
"""What `jarvis update` reads.

release.py manifest PLATFORM    A package's own description, from the list of its files on standard input.
release.py feed VERSION FOLDER  The feed of the tarballs in FOLDER, which must be served beside it.
"""

import hashlib
import json
import os
import sys
from pathlib import Path


def manifest(platform: str) -> dict[str, object]:
    return {
        "platform": platform,
        "feed": os.environ.get("JARVIS_RELEASE_FEED") or None,
        "public_key": os.environ.get("JARVIS_RELEASE_KEY") or None,
        "files": sorted(str(Path(line)) for line in sys.stdin.read().splitlines()),
    }


def feed(version: str, folder: str) -> dict[str, object]:
    ending = f"-{version}.tar.gz"
    tarballs = {
        file.name.removesuffix(ending): {
            "url": file.name,
            "bytes": file.stat().st_size,
            "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        }
        for file in sorted(Path(folder).glob(f"*{ending}"))
    }
    if not tarballs:
        sys.exit(f"{folder} has no file whose name ends in {ending}")
    return {"version": version, "tarballs": tarballs}


match sys.argv[1:]:
    case ["manifest", platform]:
        print(json.dumps(manifest(platform), indent=1))
    case ["feed", version, folder]:
        print(json.dumps(feed(version, folder), indent=1))
    case _:
        sys.exit(__doc__)
