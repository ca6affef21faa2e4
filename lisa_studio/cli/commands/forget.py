"""`lisa-studio forget`."""

from pathlib import Path
from typing import Annotated

import typer

from lisa_studio.cli.outputs import require_free_for_model
from lisa_studio.cli.progress_bar import progress_bar


def command(
    model: Annotated[Path, typer.Argument(help="A .lisa file.")],
    name: Annotated[str, typer.Argument(help="The person, or other category, to remove.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model to write. It may be MODEL itself.")],
    attribute: Annotated[str | None, typer.Option(metavar="NAME", help="By default, any that has the name.")] = None,
) -> None:
    """Remove a person from a model's recognizers: the name, the pictures, and all that was learned from them."""
    from lisa_studio.detector import Detector
    from lisa_studio.jobs.recognition.people import forget
    from lisa_studio.jobs.recognition.wording import summary_of

    require_free_for_model(output)
    with progress_bar() as progress:
        rest = forget(Detector.load(model), name, attribute=attribute, progress=progress)
    rest.save(output)
    print(f"Wrote {output}, without {name}.", *map(summary_of, rest.model.recognizers), sep="\n")
