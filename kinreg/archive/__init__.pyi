from .folders import cache_folder as cache_folder
from .folders import fetch_folder as fetch_folder
from .folders import find_file as find_file
from .folders import survey_folder as survey_folder
from .transfer import download as download
from .transfer import fetch_skyserver as fetch_skyserver
from .transfer import fetch_tap_table as fetch_tap_table
