"""The built-in analyses."""

from collections.abc import Callable

from kinreg import analyses, hookimpl


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    for analysis in (
        analyses.LassoAnalysis,
        analyses.SelectionAnalysis,
        analyses.AveragingAnalysis,
        analyses.GroupEffects,
        analyses.AddedValueAnalysis,
        analyses.AttritionAnalysis,
        analyses.RobustnessAnalysis,
        analyses.CriticalMassAnalysis,
        analyses.StraightLineAnalysis,
        analyses.MachineLearningAnalysis,
        analyses.CheckAnalysis,
        analyses.LeaveOneSurveyOut,
        analyses.ValidationAnalysis,
        analyses.PredictionAnalysis,
    ):
        register(analysis)
