"""What all kinds of plugin share."""

from typing import Any, ClassVar

from kinreg.options import Options, explained


class Plugin(Options):
    """A named, replaceable part of the method. Its pydantic fields are its settings."""

    kind: ClassVar[str]
    name: ClassVar[str]
    citations: ClassVar[tuple[str, ...]] = ()
    """What a paper that used this plugin should cite."""

    def __init__(self, /, **options: Any) -> None:
        with explained(f"{self.kind} {self.name!r}"):
            super().__init__(**options)
