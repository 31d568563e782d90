from .answers import findings as findings
from .page import write_report as write_report
from .tables import write_tables as write_tables
