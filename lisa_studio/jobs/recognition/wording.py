"""How recognizers and their answers are put in words, alike in the terminal and the window."""

from lisa_studio.engine.recognition.examples import Value, text_of
from lisa_studio.engine.recognition.recognizer import Recognizer


def summary_of(recognizer: Recognizer) -> str:
    examples = recognizer.examples
    categories = f"Categories: {len(examples.categories):,}. " if examples.categories else ""
    return (
        f"{', '.join(recognizer.attributes)}. {categories}Examples: {len(examples):,}. "
        f"Bits: {len(recognizer.weighted.features)}. Shortlist: {recognizer.candidates:,}."
    )


def short(attributes: dict[str, Value]) -> str:
    """The values alone, with numbers rounded."""
    return ", ".join(f"{value:.4g}" if isinstance(value, float) else text_of(value) for value in attributes.values())
