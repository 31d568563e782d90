from .candidates import Candidates as Candidates
from .contrast import Contrast as Contrast
from .estimate import Estimate as Estimate
from .files import Predicted as Predicted
from .files import predict_file as predict_file
from .files import predict_files as predict_files
from .fraction import Fraction as Fraction
from .transfer import Transfer as Transfer
