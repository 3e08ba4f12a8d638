"""trawl calls nothing that glibc 2.28, as on RHEL 8, lacks.

A newer glibc keeps every version of each function, so the oldest one tells when the function came.
"""

import re
import subprocess
import unittest
from collections import defaultdict

from harness import PROGRAM, CommandTest

OLDEST = (2, 28)
# The headers of a newer glibc or libstdc++ choose these in place of what an older one has.
CHOSEN_BY_HEADERS = re.compile(
    r"[fl]?stat(at)?(64)?|__libc_single_threaded|pthread_\w+_clock(wait|lock|rdlock|wrlock)|sem_clockwait|__isoc23_\w+"
)


def versions(program, which):
    listing = subprocess.check_output(
        ["nm", "--dynamic", "--with-symbol-versions", which, program], text=True
    )
    found = defaultdict(list)
    for name, version in re.findall(r"(\w+)@+GLIBC_([\d.]+)$", listing, re.MULTILINE):
        found[name].append(tuple(map(int, version.split("."))))
    return found


def too_new(program):
    libraries = re.findall(r"=> (\S+/lib[cm]\.so\S*)", subprocess.check_output(["ldd", program], text=True))
    known = versions(program, "--undefined-only")
    used = list(known)
    for library in libraries:
        for name, more in versions(library, "--defined-only").items():
            known[name] += more
    return [name for name in used if min(known[name])[:2] > OLDEST and not CHOSEN_BY_HEADERS.fullmatch(name)]


class Glibc(CommandTest):
    def test_trawl_needs_no_newer_function(self):
        self.assertEqual(too_new(PROGRAM), [])

    def test_a_newer_function_would_be_noticed(self):
        self.write("new.c", "int gettid(void);\nint main(void) { return gettid(); }\n")
        if subprocess.run(["cc", "new.c"], cwd=self.folder, capture_output=True, check=False).returncode != 0:
            self.skipTest("this glibc is older than 2.30")
        self.assertEqual(too_new(self.folder / "a.out"), ["gettid"])


unittest.main()
