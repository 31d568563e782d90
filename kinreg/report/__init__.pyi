from .contents import coefficient_table as coefficient_table
from .contents import sheets as sheets
from .page import write_report as write_report
from .paragraphs import answers as answers
from .paragraphs import findings as findings
from .tables import write_tables as write_tables
