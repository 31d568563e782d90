from .columns import find_column as find_column
from .reading import read_chunks as read_chunks
from .reading import read_table as read_table
from .safety import atomic_path as atomic_path
from .safety import refuse_overwrite as refuse_overwrite
from .writing import write_chunks as write_chunks
from .writing import write_table as write_table
