"""Running a study's analyses, so that no one's failure costs the others their results."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from kinreg.catalogue import Sample
from kinreg.errors import KinregError
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable
from kinreg.report.gallery import Gallery
from kinreg.study.result import Study
from kinreg.study.writing import plain

log = logging.getLogger("kinreg")

Reasons = dict[str, str]


def read_targets(analyses: Iterable[Analysis]) -> tuple[dict[str, Sample], Reasons, Reasons]:
    """The further surveys that analyses read, and why any was skipped or failed, by their keys."""
    samples, skipped, failed = {}, {}, {}
    for analysis in analyses:
        try:
            if (sample := analysis.read()) is not None:
                samples[analysis.key] = sample
        except NotApplicable as why:
            skipped[analysis.key] = str(why)
        except Exception as error:
            if mistake := _mistake(analysis, error):
                raise mistake from None
            failed[analysis.key] = _logged(analysis, error)
    return samples, skipped, failed


def analyse(study: Study, gallery: Gallery | None = None) -> tuple[Study, KinregError | None]:
    """The study with its analyses' results, and the first mistake in their settings, if any.

    A `gallery` is given the figures as they come.
    """
    first_mistake = None
    for analysis in study.settings.analyses:
        if (key := analysis.key) in {*study.skipped, *study.failed}:
            continue
        if gallery:
            gallery.add(study)
        try:
            if not analysis.applies(study):
                continue
            log.info("Running [%s].", key)
            study = replace(study, results={**study.results, key: _result(analysis, study)})
        except NotApplicable as why:
            study = replace(study, skipped={**study.skipped, key: str(why)})
        except Exception as error:
            study = replace(study, failed={**study.failed, key: _logged(analysis, error)})
            first_mistake = first_mistake or _mistake(analysis, error)
    return study, first_mistake


def _result(analysis: Analysis, study: Study) -> AnalysisResult:
    for need in analysis.needs:
        if reason := study.lacks(need):
            raise NotApplicable(reason)
    result = analysis.run(study)
    if not isinstance(result, AnalysisResult):
        raise TypeError(f"run must return a kinreg.AnalysisResult, not {type(result).__name__}")
    return replace(result, data=plain(dict(result.data)))


def _mistake(analysis: Analysis, error: Exception) -> KinregError | None:
    if analysis.strict and isinstance(error, KinregError):
        return KinregError(f"[{analysis.key}] {error}")
    return None


def _logged(analysis: Analysis, error: Exception) -> str:
    if isinstance(error, KinregError):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}"
        log.debug("The failure of %s:", analysis.key, exc_info=error)
    if not _mistake(analysis, error):
        log.error("[%s] failed. %s", analysis.key, message)
    return message
