"""What publishing a model shows of the people whose takes taught it."""

from recognizer.model import Model


def traces_of_takes(model: Model) -> list[str]:
    """Each thing in `model` that was derived from takes. Typed words alone leave none."""
    sounds, rejection, traces = model.sounds, model.rejection, []
    taught = len(set(model.labels) - model.typed)
    if taught and model.kind == "audio":
        traces.append("how each word or sound was said, averaged over its takes")
    elif taught:
        traces.append("the course of each class, averaged over its takes")
    if model.classifier.prototypes or len(getattr(rejection, "exemplars", ())):
        traces.append("maps of single drawings, from which their shapes can be made out")
    if sounds and len(sounds.examples):
        traces.append("features of single sounds")
    if len(getattr(rejection, "counterexamples", ())):
        traces.append("features of things that it was taught to reject")
    return traces


def privacy_notice(model: Model) -> str:
    if not (traces := traces_of_takes(model)):
        return "The model holds its labels, and nothing from anyone's takes."
    return (
        "Whoever opens the page can download the model. It holds no recording, pen trace or "
        f"speaker's name, but it does hold its labels, and {'; '.join(traces)}. With few takes, "
        "these are close to one person's voice or hand. If the takes are other people's, ask "
        "them before you publish it."
    )
