"""What a model holds of its training rows."""

from foldwise.model.assembly import Ensemble
from foldwise.model.description import Description
from foldwise.model.old_pipelines import old_pipeline
from foldwise.schemas.model_card import Retained


def retained_by(description: Description, ensemble: Ensemble) -> list[Retained]:
    """One entry for each column and kind, with the largest count that any member has."""
    columns = description.input_columns
    found = [(each.name, "hashes of levels", len(each.levels)) for each in columns if each.type == "category"]
    if old_pipeline(ensemble) is not None:
        found += [(each.name, "levels", len(each.levels)) for each in columns if each.type == "category"]
        found += [(each.name, "words, perhaps of single rows", 0) for each in columns if each.type == "text"]
    else:
        found += [each for fit in ensemble.members if fit.features is not None for each in fit.features.retained()]
    for term in description.recipe.interval.terms if description.recipe.interval else ():
        if term.column is not None:
            found.append((term.column, "quantiles" if term.knots else "levels", len(term.knots or term.levels)))
    most = {(column, kind): count for column, kind, count in sorted(found, key=lambda each: each[2])}
    places = {name: place for place, name in enumerate(description.inputs)}
    ordered = sorted(most, key=lambda pair: (places[pair[0]], pair[1]))
    return [Retained(column=column, kind=kind, count=most[column, kind] or None) for column, kind in ordered]
