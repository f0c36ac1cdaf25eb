import json
import os

import numpy as np
from pasteup import Pipeline

# Every process of Ray's imports this, which keeps it on this machine.
LOOPBACK_ONLY = """
import os, sys
def refuse_others(event, details):
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = details if event == "socket.getaddrinfo" else details[1]
        if isinstance(address, tuple) and address[0] not in (None, "localhost", "127.0.0.1", "::1"):
            print(address[0], file=open(os.path.expanduser("~/refused"), "a"), flush=True)
            raise OSError("only loopback")
sys.addaudithook(refuse_others)
"""

READ = """
import json, sys, ray
from pasteup import fn, pipeline_def
from pasteup.ray import GraphSource
ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=100_000_000)
def rows(graph, **options):
    source = GraphSource(graph, backend="cpu", **options)
    found = ray.data.read_datasource(source, override_num_blocks=3).take_all()
    return [{name: getattr(value, "tolist", lambda: value)() for name, value in row.items()} for row in found]
in_code = pipeline_def(lambda: {"mean": fn.reductions.mean(fn.readers.numpy(file_root=sys.argv[2]))})()
json.dump([rows(sys.argv[1], epochs=2, batch_size=3), rows(in_code)], open(sys.argv[3], "w"))
ray.shutdown()
"""


def test_the_tasks_give_each_sample_of_a_lone_run_once(graph, tmp_path, python):
    (tmp_path / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    # Without this file Ray asks the clouds' metadata servers where it is, also with no statistics.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    python(
        *("-c", READ, graph, tmp_path / "arrays", tmp_path / "rows.json"),
        HOME=str(tmp_path),
        PYTHONPATH=os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]),
        RAY_USAGE_STATS_ENABLED="0",
        # Despite its name, it binds a Ray on any system to loopback.
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    )
    assert not (tmp_path / "refused").exists(), (tmp_path / "refused").read_text()
    rows, means = json.loads((tmp_path / "rows.json").read_text())
    pipeline = Pipeline.load(graph, backend="cpu", batch_size=1)
    expected = [
        {name: np.asarray(output)[0].tolist() for name, output in batch.items()}
        | {"source": batch.sources[0], "epoch": batch.epoch}
        for batch in [*pipeline, *pipeline]
    ]

    def place(row):
        return row["epoch"], row["source"]

    assert sorted(rows, key=place) == sorted(expected, key=place)
    assert len(means) == 10
    for row in means:
        assert abs(row["mean"] - np.load(tmp_path / "arrays" / row["source"]).mean()) < 1e-3
