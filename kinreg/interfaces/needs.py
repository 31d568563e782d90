"""What boundaries and corrections share: a list of the columns that they read."""

from typing import Any, ClassVar

from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin


class ReadsColumns(Plugin):
    """A plugin that works on a table's columns."""

    needs: ClassVar[tuple[str, ...]] = ()
    """The columns that it reads, as an attribute or a property. A galaxy that lacks one of them
    gets no result, whatever the plugin says."""

    def __init_subclass__(cls, **options: Any) -> None:
        # Pydantic would take an annotated `needs` for a setting, which a parent's property hides.
        if isinstance(vars(cls).get("needs"), str | tuple | list | set | frozenset):
            cls.__annotations__["needs"] = ClassVar[tuple[str, ...]]
        super().__init_subclass__(**options)


def needed_columns(plugin: ReadsColumns) -> tuple[str, ...]:
    """A plugin's `needs`, where one string is one name and not its letters."""
    needs: Any = vars(plugin).get("needs", plugin.needs)
    if isinstance(needs, str):
        return (needs,)
    if not isinstance(needs, tuple | list | set | frozenset):
        raise KinregError(
            f"The {plugin.name} {plugin.kind}'s needs must be a tuple of column names."
        )
    return tuple(needs)
