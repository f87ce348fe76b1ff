"""Where the lab cannot work. `setup.py` and `app.py` run this file by its path, before anything is imported,
so it uses only what an old Python has.
"""

import platform
import struct
import sys
import sysconfig


def obstacle() -> str:
    """Why this Python cannot run the lab, or nothing."""
    major, minor = sys.version_info[:2]
    elsewhere = "use the notebook in examples/ on Colab, or another computer."
    if platform.system() == "Darwin" and platform.machine() == "x86_64":
        return (
            "Seq2Seq Lab cannot run on an Intel Mac, since TensorFlow has no build for it: "
            f"on Apple silicon install an arm64 Python, and otherwise {elsewhere}"
        )
    if sysconfig.get_platform() == "win-arm64":
        return f"Seq2Seq Lab cannot run on Windows on ARM, since TensorFlow has no build for it: {elsewhere}"
    if struct.calcsize("P") < 8:
        return "Seq2Seq Lab needs a 64-bit Python, and this one is 32-bit."
    if (major, minor) != (3, 14):
        return (
            f"Seq2Seq Lab needs Python 3.14, the newest that TensorFlow has, and this is {major}.{minor}: "
            "`uv run app.py` fetches one that suits (see the README)."
        )
    return ""


if __name__ == "__main__" and obstacle():
    sys.exit(obstacle())
