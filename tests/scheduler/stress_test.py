"""Run stress.cpp under ThreadSanitizer."""

import platform
import unittest

from harness import ROOT, ScratchTest

PARTS = ["runtime/scheduler/*.cpp", "runtime/settings.cpp", "runtime/failure/message.cpp", "runtime/platform/system.cpp"]


@unittest.skipUnless(platform.machine() == "x86_64", "the stand-ins keep the thread's state as x86-64 does")
class StressTest(ScratchTest):
    def test_no_race_and_all_in_order(self):
        sources = [path for pattern in [*PARTS, "tests/scheduler/*.cpp"] for path in sorted(ROOT.glob(pattern))]
        self.write("all.cpp", "".join(f'#include "{path}"\n' for path in sources))
        self.output("g++", "-std=c++23", "-O1", "-g1", "-w", "-fsanitize=thread", f"-I{ROOT}", "all.cpp", "-o", "stress")
        # ThreadSanitizer cannot cope with the addresses that recent kernels choose at random.
        self.output("setarch", "-R", "./stress", env={"TSAN_OPTIONS": "halt_on_error=1 report_thread_leaks=0"})


if __name__ == "__main__":
    unittest.main()
