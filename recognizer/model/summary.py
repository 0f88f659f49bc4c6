"""What a model chose and how its training went, in words."""

from recognizer.emissions import FAMILIES
from recognizer.model import Model
from recognizer.model.history import Stage


def describe_recipe(model: Model) -> list[str]:
    """The choices that matter for this model, one a line."""
    recipe, classifier = model.recipe, model.classifier
    emission, family = recipe.emission, FAMILIES[recipe.emission]
    if model.pipeline.quantiser:
        emission += f", codebooks of {', '.join(map(str, model.pipeline.quantiser.sizes))}"
    elif "codebook" in family.options and not model.pipeline.alphabet:
        emission += f", a codebook of up to {recipe.codebook}"
    elif "mixtures" in family.options:
        emission += f", up to {recipe.mixtures} components"
    if recipe.smoothing == "deleted":
        emission += ", deleted interpolation"
    if recipe.emit_on == "transitions":
        emission += ", on transitions"
    topology = recipe.topology + f", order {recipe.order}" * (recipe.order > 1)
    if recipe.topology == "parallel" and recipe.units != "hangul":
        topology += f", up to {recipe.styles} styles"
    states = f"{len(classifier.hmms.emissions):,} in all"
    if recipe.silence:
        states += f", {recipe.silence} of them for silence"
    weights = f"likelihood {classifier.weights.likelihood:.2g}"
    if classifier.rescore:
        weights += f", duration {classifier.weights.duration:.2g}"
    if classifier.prototypes:
        weights += f", prototypes {classifier.weights.prototypes:.2g}"
    lines = {
        "recipe": recipe.preset,
        "features": recipe.features + (f" at {recipe.rate} Hz" if recipe.rate else ""),
        "emission": emission,
        "topology": topology,
        "states": f"{recipe.states}: {states}",
        "units": recipe.units,
        "training": f"{recipe.training} from a start of {recipe.init}",
        "copies": f"{recipe.copies} varied copies of each sample",
        "duration": recipe.duration + f", {recipe.duration_family}" * (recipe.duration == "hsmm"),
        "refine": recipe.refine,
        "weights": weights,
        "threshold": f"answers below {model.threshold:.2f} are rejected",
    }
    if sounds := model.sounds:
        kinds = zip(sounds.labels, sounds.lasting.tolist(), strict=True)
        lines["sounds"] = ", ".join(label + " (lasting)" * lasts for label, lasts in kinds)
    return [f"{name:<10} {value}" for name, value in lines.items()]


def describe_stage(stage: Stage) -> str:
    if not stage.objective:
        return f"{stage.name}: no iterations"
    outcome = "converged" if stage.converged else "stopped at the limit"
    first, last = stage.objective[0], stage.objective[-1]
    return (
        f"{stage.name}: {first:.3f} to {last:.3f} in {len(stage.objective)} iterations, {outcome}"
    )
