"""The benchmark's programs in plain NumPy style compile unchanged, and agree with NumPy."""

import pickle
from pathlib import Path

from support import run_python

ROOT = str(Path(__file__).parents[1])
RUN_ALL = """
import pickle, sys
sys.path.insert(0, sys.argv[1])
from bench import measure, worker
runner, path = sys.argv[2:]
worker.start(runner)
results = {}
for name in worker.list_programs("plain"):
    worker.compile_program("plain", name)
    results[name] = worker.finish()[1]
if runner == "numpy":
    pickle.dump(results, open(path, "wb"))
else:
    expected = pickle.load(open(path, "rb"))
    print(len(results), [name for name in results if not measure.agree(expected[name], results[name])])
"""


def test_every_program_agrees_with_numpy(tmp_path):
    answers = tmp_path / "answers.pickle"
    run_python("-c", RUN_ALL, ROOT, "numpy", str(answers))
    count = len(pickle.loads(answers.read_bytes()))
    assert count >= 25
    assert run_python("-c", RUN_ALL, ROOT, "ferrule", str(answers)) == f"{count} []"
