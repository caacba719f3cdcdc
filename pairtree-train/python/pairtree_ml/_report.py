"""The model card, as a notebook shows it."""

import html
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """The page that `pairtree report` writes."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        """In a frame, so that the page's style and the notebook's stay apart."""
        style = "width: 100%; height: 50em; border: 0"
        page = html.escape(self.html)
        return f'<iframe sandbox title="Model card" style="{style}" srcdoc="{page}"></iframe>'
