"""Publishes the image for amd64 and arm64, then tags a commit whose action.yml names it by digest.

    python scripts/release.py REGISTRY/OWNER/NAME

Run it on the commit to release, logged in to the registry. The tagged commit is a child of that commit and
is on no branch, so the branch keeps building from the Dockerfile. It needs Docker with buildx, and git.
"""

import json
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

PLATFORMS = ("linux/amd64", "linux/arm64")


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"`{command[0]} {command[1]}` exited {done.returncode}. No tag was pushed.")
    return done.stdout.strip()


def publish_image(name, version):
    """The image's reference, by digest."""
    with tempfile.TemporaryDirectory() as folder:
        metadata = Path(folder, "metadata.json")
        options = (f"--platform={','.join(PLATFORMS)}", "--build-arg=BYTECODE=yes", f"--tag={name}:{version}")
        run("docker", "buildx", "build", *options, f"--metadata-file={metadata}", "--push", ".")
        return f"{name}@{json.loads(metadata.read_bytes())['containerimage.digest']}"


def try_image(image):
    example = f"--volume={Path('examples').resolve()}:/examples:ro"
    for platform in PLATFORMS:
        # Docker's classic store holds one platform of a digest at a time.
        run(
            "docker",
            "run",
            "--rm",
            f"--platform={platform}",
            example,
            image,
            "report",
            "/examples/pull-request",
        )
        run("docker", "image", "rm", image)


def tag(image, version):
    """Pushes `vX.Y.Z`, and moves `vX` to it."""
    action = Path("action.yml")
    pinned, found = re.subn(r"(?m)^( +image: )Dockerfile$", rf"\1docker://{image}", action.read_text())
    if found != 1:
        raise SystemExit("action.yml does not say `image: Dockerfile`. Release from a commit of the branch.")
    run("git", "switch", "--quiet", "--detach")
    action.write_text(pinned)
    run("git", "commit", "--quiet", f"--message=Release {version}", "action.yml")
    major = version.partition(".")[0]
    run(
        "git",
        "push",
        "--quiet",
        "--atomic",
        "origin",
        f"HEAD:refs/tags/v{version}",
        f"+HEAD:refs/tags/v{major}",
    )


def main(name):
    version = runpy.run_path("bot/__init__.py")["__version__"]
    if run("git", "status", "--porcelain", "--untracked-files=no"):
        raise SystemExit("There are uncommitted changes. Commit them first.")
    if run("git", "ls-remote", "origin", f"refs/tags/v{version}"):
        raise SystemExit(f"v{version} is released already. Raise the version in bot/__init__.py.")
    image = publish_image(name.lower(), version)
    try_image(image)
    tag(image, version)
    print(f"Released v{version} with {image}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
