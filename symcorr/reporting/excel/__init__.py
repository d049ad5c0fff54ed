"""A report as an Excel workbook, with a live calculator."""
