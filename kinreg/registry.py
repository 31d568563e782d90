"""Finding plugins, through pluggy's hooks and the `kinreg` entry-point group."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeAlias, TypeVar

import pluggy

from kinreg.errors import KinregError, suggest
from kinreg.interfaces.logistic import Logistic
from kinreg.interfaces.plugin import Plugin

_KINDS = "Survey, Correction, Boundary, Family, Backend, Scorer or Analysis"

hookspec = pluggy.HookspecMarker("kinreg")
hookimpl = pluggy.HookimplMarker("kinreg")

P = TypeVar("P", bound=Plugin)
Choice: TypeAlias = str | Mapping[str, Any] | P
"""A plugin as users give it: its name, its settings with a "name" key, or an instance."""


class Hooks:
    @hookspec
    def register_plugins(self, register: Callable[[type[Plugin]], object]) -> None:
        """Call `register` with each plugin class, of whatever kind."""


class Registry:
    """Plugin classes by kind and name, and the reasons why any could not be loaded."""

    def __init__(self, installed: Iterable[EntryPoint] = ()) -> None:
        self._claims: dict[tuple[str, str], list[type[Plugin]]] = {}
        self._import_failures: dict[str, str] = {}
        self.add(Logistic)
        for entry_point in installed:
            self._load(entry_point)

    def _load(self, entry_point: EntryPoint) -> None:
        # A manager for each package, so that a broken one cannot stop the others.
        manager = pluggy.PluginManager("kinreg")
        manager.add_hookspecs(Hooks)
        try:
            manager.register(entry_point.load(), entry_point.name)
            manager.check_pending()
            if not manager.hook.register_plugins.get_hookimpls():
                raise KinregError("it has no register_plugins function marked @kinreg.hookimpl")
            manager.hook.register_plugins(register=self._claim)
        except (Exception, SystemExit) as error:
            self._import_failures[entry_point.name] = (
                f"{entry_point.value} failed to load: {type(error).__name__}: {error}"
            )

    def _claim(self, plugin: type[Plugin]) -> None:
        claims = self._claims.setdefault(_key(plugin), [])
        if plugin not in claims:
            claims.append(plugin)

    def add(self, plugin: type[Plugin], *, replace: bool = False) -> None:
        key = _key(plugin)
        others = [other for other in self._claims.get(key, []) if other is not plugin]
        if others and not replace:
            raise KinregError(f"{_clash([*others, plugin])} Rename yours or pass replace=True.")
        self._claims[key] = [plugin]

    @property
    def plugins(self) -> list[type[Plugin]]:
        """The usable plugins, by kind and name."""
        return [claims[0] for _, claims in sorted(self._claims.items()) if len(claims) == 1]

    @property
    def failures(self) -> dict[str, str]:
        """Why each unusable plugin is so, by its name or its entry point's."""
        clashes = {name: _clash(c) for (_, name), c in self._claims.items() if len(c) > 1}
        return self._import_failures | clashes

    def find(self, base: type[P], name: str) -> type[P]:
        claims: list[Any] = self._claims.get((base.kind, name), [])
        if len(claims) == 1:
            return claims[0]
        if claims:
            raise KinregError(f"{_clash(claims)} Uninstall or rename one.")
        if name in self._import_failures:
            raise KinregError(f"The {base.kind} {name!r} is unusable: {self.failures[name]}")
        known = [plugin.name for plugin in self.plugins if plugin.kind == base.kind]
        broken = "".join(f" Note that {why}." for why in self._import_failures.values())
        raise KinregError(f"There is no {base.kind} {name!r}. {suggest(name, known)}{broken}")


def _key(plugin: type[Plugin]) -> tuple[str, str]:
    if not (inspect.isclass(plugin) and issubclass(plugin, Plugin) and hasattr(plugin, "kind")):
        raise KinregError(f"{plugin!r} is not a subclass of {_KINDS}.")
    if not isinstance(getattr(plugin, "name", None), str):
        raise KinregError(f'{plugin.__qualname__} needs a name: add name = "..." to the class.')
    if missing := sorted(plugin.__abstractmethods__):
        raise KinregError(f"{plugin.__qualname__} must define {', '.join(missing)}().")
    return plugin.kind, plugin.name


def _a(plugin: Plugin | type[Plugin]) -> str:
    return f"{'an' if plugin.kind[0] in 'aeiou' else 'a'} {plugin.kind}"


def _clash(claims: list[type[Plugin]]) -> str:
    classes = " and ".join(f"{claim.__module__}.{claim.__qualname__}" for claim in claims)
    return f"{classes} share the {claims[0].kind} name {claims[0].name!r}."


@cache
def registry() -> Registry:
    """This process's registry: all that is installed, and all that was registered by hand."""
    return Registry(entry_points(group="kinreg"))


def register(plugin: type[P], *, replace: bool = False) -> type[P]:
    """Make a plugin known by its name, without packaging it. Works as a class decorator.

    Parameters
    ----------
    plugin
        A subclass of Survey, Correction, Boundary, Family, Backend, Scorer or Analysis.
    replace
        Whether it may take the place of another of its kind and name, as when a notebook's cell
        is run again.

    Returns
    -------
    type
        The same class.

    Examples
    --------
    >>> import kinreg
    >>> class LowSpin(kinreg.Boundary):
    ...     name = "low_spin"
    ...     def classify(self, table):
    ...         return table["lambda_r"] < 0.15
    >>> kinreg.register(LowSpin, replace=True).name
    'low_spin'
    """
    registry().add(plugin, replace=replace)
    return plugin


def create(base: type[P], choice: Choice[P], /, **options: Any) -> P:
    """The plugin of kind `base` that `choice` names, with its settings validated."""
    if isinstance(choice, Plugin):
        if not isinstance(choice, base):
            raise KinregError(f"{choice.name!r} is {_a(choice)}, but {_a(base)} is needed.")
        given = {key: getattr(choice, key) for key in choice.model_fields_set}
        return type(choice)(**given | options) if options else choice
    settings = {"name": choice} if isinstance(choice, str) else choice
    if not isinstance(settings, Mapping) or "name" not in settings:
        raise KinregError(f'The {base.kind} needs a name: add name = "..." to its settings.')
    settings = {**settings, **options}
    return registry().find(base, settings.pop("name"))(**settings)
