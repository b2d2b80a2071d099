"""`plainfit export`."""

from pathlib import Path

import click

from plainfit._runtime.extras import require_extra
from plainfit.cli import options
from plainfit.cli.terminal import reporting_bad_input, say, say_json, say_table


@click.command(no_args_is_help=True)
@options.model_argument
@options.file_option("--onnx", "Where to write, as in m.onnx.", required=True)
@options.json_option
def export(model: Path, onnx: Path, json: bool) -> None:
    """Translate a model into ONNX, to predict without Python."""
    with reporting_bad_input():
        require_extra("onnx", "Export to ONNX")
        from plainfit.store import load
        from plainfit.store.atomic import atomic_write
        from plainfit.store.onnx import to_onnx
        from plainfit.store.onnx.graph import described
        from plainfit.workflow.output import Output, check_outputs

        check_outputs([Output("--onnx", onnx, ".onnx")], model)
        translated = to_onnx(load(model))
        with atomic_write(onnx) as draft:
            draft.write_bytes(translated.SerializeToString())

    ends = {
        "inputs": described(translated.graph.input),
        "outputs": described(translated.graph.output),
    }
    if json:
        say_json({"out": str(onnx), **ends})
        return
    say(f"Wrote {onnx}")
    rows = [[end[:-1], name, kind] for end, kinds in ends.items() for name, kind in kinds.items()]
    say_table([["", "name", "type"], *rows], left=(0, 1, 2))
