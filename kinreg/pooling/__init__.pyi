from .calibration import ENOUGH_MATCHES as ENOUGH_MATCHES
from .calibration import Calibration as Calibration
from .calibration import TooFewMatches as TooFewMatches
from .calibration import cross_calibrate as cross_calibrate
from .combining import combine as combine
from .matching import Matching as Matching
