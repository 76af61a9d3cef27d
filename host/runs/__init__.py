"""A run on disk: run.json, measurements.csv and outputs.jsonl. docs/run-format.md describes them.

Rows are appended as they are measured, and sorted when the sweep ends. In run.json, `images` holds each
image's hash and sizes, and for a finished image the `modules` that are on in its windows and its `rest`
between them. `options` names the columns that are build options, `config_file` is the way to the config, and
`variant_warnings` are those that answers repeat.
"""

from .completeness import unmeasured
from .files import is_run
from .reading import Run, read_manifest, read_run
from .writing import RunWriter, write_run

__all__ = ["Run", "RunWriter", "is_run", "read_manifest", "read_run", "unmeasured", "write_run"]
