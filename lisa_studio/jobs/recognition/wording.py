"""How recognizers and their answers are put in words, alike in the terminal and the window."""

from lisa_studio.engine.recognition.examples import Value, text_of
from lisa_studio.engine.recognition.recognizer import Recognizer, Verdict


def summary_of(recognizer: Recognizer) -> str:
    examples = recognizer.examples
    categories = f"Categories: {len(examples.categories):,}. " if examples.categories else ""
    return (
        f"{', '.join(recognizer.attributes)}. {categories}Examples: {len(examples):,}. "
        f"Bits: {len(recognizer.weighted.features)}. Shortlist: {recognizer.candidates:,}."
    )


def short(attributes: dict[str, Value]) -> str:
    """The values alone, with numbers rounded."""
    return ", ".join(_rounded(value) if isinstance(value, float) else text_of(value) for value in attributes.values())


def _rounded(number: float) -> str:
    return f"{number:.4g}" if abs(number) < 1000 else f"{number:.0f}"


def reason_for(recognizer: Recognizer, verdict: Verdict) -> str:
    """Why the best match was taken, or was not."""
    limits, best = recognizer.limits, short(verdict.guesses)
    if verdict.similarity < limits.similarity:
        return (
            f"The best match, {best}, has a similarity of {verdict.similarity:.3f}; it needs {limits.similarity:.3f}."
        )
    if not verdict.known:
        return f"The best match, {best}, scores {verdict.scores.max():.2f}; strangers reach {limits.score:.2f}."
    return f"Its similarity to the nearest such example is {verdict.similarity:.3f}."
