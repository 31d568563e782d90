from .layers import merge as merge
from .layers import parse_assignments as parse_assignments
from .schema import study_schema as study_schema
from .study_file import Settings as Settings
