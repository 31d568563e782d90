"""Conformance checks for plugins.

With pytest, each check becomes a test of its own::

    @pytest.mark.parametrize("check", checks_for(MyBackend()), ids=str)
    def test_conforms(check):
        check()
"""

from kinreg.testing.requirement import ConformanceError
from kinreg.testing.suite import Check, check_plugin, checks_for

__all__ = ["Check", "ConformanceError", "check_plugin", "checks_for"]
