"""Model-check the runtime's sleep, wake and hand-over protocols with spin, on a weak memory."""

import re
import shutil
import unittest
from pathlib import Path

from harness import ScratchTest

MODELS = Path(__file__).parent / "models"


class ModelTest(ScratchTest):
    def errors(self, model, *defines):
        self.output("spin", *defines, "-a", model)
        self.output("gcc", "-w", "-DSAFETY", "-DVECTORSZ=2048", "pan.c", "-o", "pan")
        report = self.attempt("./pan", "-w20", "-m50000").stdout
        self.assertNotIn("too small", report)
        self.assertNotIn("invalid array index", report)
        return int(re.search(r"errors: (\d+)", report)[1]), report

    def check(self, model):
        shutil.copytree(MODELS, self.folder, dirs_exist_ok=True)
        count, report = self.errors(model)
        self.assertEqual(count, 0, report)
        self.assertEqual(self.errors(model, "-DWEAKENED")[0], 1, "the model does not notice a missing ordering")

    def test_idle_workers_wake_for_an_offer(self):
        self.check("idle.pml")

    def test_a_job_is_handed_over_and_back(self):
        self.check("hand_over.pml")

    def test_held_text_is_written(self):
        self.check("held_text.pml")

    def test_barrier(self):
        self.check("barrier.pml")

    def test_the_collector_stops_and_resumes_a_thread(self):
        self.check("collector.pml")


if __name__ == "__main__":
    unittest.main()
