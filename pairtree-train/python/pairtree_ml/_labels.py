"""Labels, between Python's values and the library's text."""

from dataclasses import dataclass
from inspect import currentframe
from traceback import walk_stack
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._columns import Array, Cells, is_a, unmasked
from ._core import fold_label

_MOST_SHOWN = 12


@dataclass
class Labels:
    """A column of one or two classes."""

    #: In scikit-learn's order, which is sorted.
    classes: Array
    #: Each class as a CSV would hold it.
    texts: list[str]
    #: Each row's index in `classes`.
    codes: Array

    @classmethod
    def of(cls, y: Any) -> "Labels":
        values = column_or_1d(unmasked(y), warn=True)
        classes = _classes_in(values)
        texts: list[str] = classes.astype(str).tolist()
        if is_a(y, "polars", "Series") and classes.dtype == bool:
            texts = [text.lower() for text in texts]
        folded = {fold_label(text) for text in texts}
        if None in folded or len(folded) < len(texts):
            raise ValueError(
                f"y holds {texts}, but no label may read as a blank, and case and spacing do not "
                "tell two apart; rename them"
            )
        return cls(classes, texts, (values != classes[0]).astype(np.int32))

    def cells(self) -> Cells:
        return self.codes, self.texts

    def positive(self, given: Any, has_costs: bool) -> Any:
        """The `positive` option; `None` leaves the library to tell it, or else to ask for it."""
        classes = self.classes.tolist()
        if given is not None:
            if classes == [0, 1] and _labels_may_be_recoded():
                raise ValueError(
                    "this scikit-learn tool recodes y as 0 and 1, so `positive` could name the "
                    "wrong label; leave it out, and give y as 1 for the positive label and else 0"
                )
            return self.texts[classes.index(given)] if given in classes else given
        # With costs a wrong guess would swap them. Without, the choice changes no decision.
        may_guess = classes == [-1, 1] or not has_costs
        return self.texts[-1] if may_guess and classes != [0] else None

    def by_action(self, positive: str, actions: list[str]) -> Array:
        """The class of each action. With one class, the other action keeps its name."""
        last_is_positive = fold_label(self.texts[-1]) == fold_label(positive)
        if len(self.classes) == 2:
            return self.classes if last_is_positive else self.classes[::-1]
        (only,), labels = self.classes.tolist(), labels_named(actions)
        if only not in labels.tolist():
            labels = labels.astype(object)
            labels[int(last_is_positive)] = only
        return labels


def _labels_may_be_recoded() -> bool:
    """Whether the fit was started by a tool that encodes `y`. Nothing in the call shows that."""
    for frame, _ in walk_stack(currentframe()):
        module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        if module.startswith(("sklearn.ensemble.", "sklearn.multiclass")):
            return True
        if function == "_fit_and_predict" and frame.f_locals.get("method") != "predict":
            return True
    return False


def labels_named(actions: list[str]) -> Array:
    """The values that the actions' names stand for: integers, booleans or the names themselves."""
    if all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in actions):
        return np.array([int(name) for name in actions])
    if sorted(name.lower() for name in actions) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in actions])
    return np.array(actions, dtype=object)


def _classes_in(values: Array) -> Array:
    """Finds two classes in two passes, where `np.unique` would sort every row."""
    try:
        others = values[values != values[0]]
        classes: Array = np.unique(np.concatenate([values[:1], others[:1]]))
        is_binary = (others == others[:1]).all()
    except (TypeError, IndexError):
        classes = np.array([None])
    if classes[0] is None:
        raise ValueError("y must hold labels of one type, and no blanks")
    if classes.dtype.kind == "f":
        assert_all_finite(values, input_name="y")
        is_binary &= not (classes % 1).any()
    if is_binary:
        return classes
    if values.dtype != object:
        check_classification_targets(values)
    found = sorted({str(label) for label in values.tolist()})
    shown = ", ".join(found[:_MOST_SHOWN]) + (" and more" if len(found) > _MOST_SHOWN else "")
    raise ValueError(f"Only binary classification is supported. y holds {shown}")
