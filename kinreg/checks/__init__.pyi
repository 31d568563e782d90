from .agreement import Agreement as Agreement
from .agreement import Check as Check
from .agreement import Validation as Validation
from .observed import binned_fractions as binned_fractions
from .observed import binomial_interval as binomial_interval
from .skill import Skill as Skill
