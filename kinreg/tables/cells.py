"""From the text in a file's cells to numbers, truth values and text."""

MISSING = (
    *("", "-", "--", "---", "...", "…", "–", "—", "?", "nan", "NaN", "NAN", "-nan", "NA", "N/A"),
    *("n/a", "#N/A", "<NA>", "null", "NULL", "Null", "None", "\\N", "INDEF"),
    *("#NUM!", "#DIV/0!", "#VALUE!"),
)
